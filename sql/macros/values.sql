{# Macros for silver and gold templates. Their arguments are SQL expressions, in quotes. #}

{# Upper case without padding. Blank text is no value. #}
{% macro text(value) %}
NULLIF(UPPER(TRIM({{ value | sql }})), '')
{% endmacro %}

{#
  An id from the parts of a key: padded to 18 characters, then the company's suffix. LPAD
  would cut a longer code, and so make two products one. NULL if any part is.
#}
{% macro id() %}
{% set code %}
CONCAT({% for part in varargs %}{{ part | sql }}{% if not loop.last %}, '/', {% endif %}{% endfor %})
{%- endset %}
CONCAT(
  REPEAT('#', GREATEST(0, 18 - LENGTH({{ code | sql }}))), {{ code | sql }}, {{ '-' ~ company.id_suffix }}
)
{% endmacro %}

{# Ties a silver row to the bronze row that it came from. #}
{% macro origin(alias=none) %}
{{ ['extraction_timestamp', 'brz_source_file', 'brz_load_id', 'brz_row', 'brz_day', 'brz_anomaly']
  | names(alias) }}
{% endmacro %}

{# A CPF or CNPJ without punctuation. Letters stay: CNPJs have had them since July 2026. #}
{% macro document(value) %}
NULLIF(REGEXP_REPLACE(UPPER({{ value | sql }}), r'[^0-9A-Z]', ''), '')
{% endmacro %}

{# A code that is written with or without punctuation, as a CFOP or an NCM is. #}
{% macro digits(value) %}
NULLIF(REGEXP_REPLACE({{ value | sql }}, r'[^0-9]', ''), '')
{% endmacro %}

{% macro email(value) %}
NULLIF(LOWER(TRIM({{ value | sql }})), '')
{% endmacro %}

{# Whether a cleaned CPF or CNPJ is that of a company of the group. #}
{% macro in_group(document) %}
{% set roots = companies | map(attribute='cnpj') | sum(start=()) %}
{% if roots %}
COALESCE(LENGTH({{ document | sql }}) = 14 AND SUBSTR({{ document | sql }}, 1, 8) IN {{ roots }}, FALSE)
{% else %}
FALSE
{% endif %}
{% endmacro %}
