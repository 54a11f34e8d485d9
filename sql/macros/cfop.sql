{#
  A CFOP's first digit is only the direction and the distance: 5102, 6102 and 7102 are one sale.
  7504 alone has no twins: it exports a lot, which 5504 and 6504 only send to be formed.
#}
{% macro cfop_in(cfop, codes) %}
{% set twins = [] %}
{% for code in codes %}
{% for first in ('123' if code[0] < '5' else '567') if (first ~ code[1:] == '7504') == (code == '7504') %}
{% set _ = twins.append(first ~ code[1:]) %}
{% endfor %}
{% endfor %}
COALESCE({{ cfop | sql }} IN {{ twins | unique | list }}, FALSE)
{% endmacro %}

{#
  False if the CFOP is malformed, or if the official table calls it a sale, a service or the return
  of one and the company has it in no list. Such a row is rejected, so that somebody decides.
  NULL if there is no CFOP, which a rule lets pass.
#}
{% macro cfop_is_classified(cfop) %}
(
  {{ cfop_in(cfop, options.counted_cfops + options.uncounted_cfops) }}
  OR (
    REGEXP_CONTAINS({{ cfop | sql }}, r'^[1-35-7][0-9]{3}$')
    AND NOT REGEXP_CONTAINS(
      {{ cfop | sql }},
      r'^([567](1[0-3].|159|160|25.|30.|35.|360|40[1-5]|50[12]|65[1-6]|667|93[23])|7504)$'
    )
    AND NOT REGEXP_CONTAINS({{ cfop | sql }}, r'^[123](20[1-7]|21[1-6]|41[01]|50[34]|66[0-2])$')
  )
)
{% endmacro %}

{# A transfer, free goods or the like, or a sale in `ignored_cfops`, which wins over other lists. #}
{% macro cfop_is_no_revenue(cfop) %}
(
  {{ cfop_in(cfop, options.uncounted_cfops) }}
  OR ({{ cfop_is_classified(cfop) }} AND NOT {{ cfop_in(cfop, options.counted_cfops) }})
)
{% endmacro %}
