-- For each column of ids, a suffix that is not the expected one.
{% set any_has_it %}
LOGICAL_OR({% for column in columns %}ENDS_WITH({{ column | name }}, {{ '-' ~ suffix }}) OR {% endfor %}FALSE)
{% endset %}
SELECT
  {% for column in columns %}
  {% set id = column | name %}
  COALESCE(
    -- A padded code has exactly 18 characters.
    MAX(IF(STARTS_WITH({{ id }}, '#'), NULLIF(REGEXP_EXTRACT({{ id }}, '^.{18}-(.+)$'), {{ suffix }}), NULL)),
    -- A longer value may be the source's own id, so it counts only if no id has the suffix.
    IF({{ any_has_it | sql }}, NULL, MAX(REGEXP_EXTRACT({{ id }}, '^.{18}[^-]*-(.+)$')))
  ) AS {{ ('suffix_' ~ loop.index) | name }},
  {% endfor %}
FROM {{ relation }}
