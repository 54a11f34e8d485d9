-- A template's rows in the contract's types, with what was lost or filled on the way.
SELECT
  {% for column in columns %}
  {{ column.value }} AS {{ column.name | name }},
  {% if column.lost %}
  {{ column.lost }} AS {{ column.lost_flag | name }},
  {{ column.name | name }} AS {{ column.original | name }},
  {% endif %}
  {% endfor %}
  {% for other in others %}
  {{ other | name }},
  {% endfor %}
  {% if day %}CAST({{ day | name }} AS DATE){% else %}CAST(NULL AS DATE){% endif %} AS _day,
  {% set is_record %}
  {% if not_records %}COALESCE(brz_anomaly NOT IN {{ not_records }}, TRUE){% else %}TRUE{% endif %}
  {% endset %}
  {{ is_record | sql }} AS _is_record,
  {% if filter %}
  -- A row with shifted cells must be rejected, not filtered on another column's value.
  IF({{ is_record | sql }}, CAST({{ filter | name }} AS STRING), NULL) AS _filter,
  {% else %}
  CAST(NULL AS STRING) AS _filter,
  {% endif %}
  CONCAT(
    {% for column in columns if column.defaulted %}
    IF({{ column.defaulted }}, {{ column.name ~ ' ' }}, ''),
    {% endfor %}
    ''
  ) AS _defaulted
FROM ({{ query }}) AS returned
