-- How many stored rows depart from the conventions, column by column.
SELECT
  {% for column, kind in kinds.items() %}
  {% set value = column | name %}
  {% if kind == 'id' %}
  COUNTIF(NOT (
    {% for suffix in suffixes %}
    (ENDS_WITH({{ value }}, {{ suffix }}) AND LENGTH({{ value }}) >= {{ 18 + suffix | length }}) OR
    {% endfor %}
    {{ value }} IS NULL
  ))
  {% elif kind == 'email' %}
  COUNTIF({{ value }} != LOWER(TRIM({{ value }})))
  {% elif kind == 'text' %}
  COUNTIF({{ value }} != UPPER(TRIM({{ value }})))
  {% else %}
  COUNTIF({{ value }} IS NULL)
  {% endif %}
    AS {{ ('faults_' ~ loop.index) | name }},
  {% endfor %}
FROM {{ relation }}
