-- Every column's profile, in one reading of the table.
WITH records AS (
  SELECT *, {% if anomalies %}COALESCE(brz_anomaly NOT IN {{ not_records }}, TRUE){% else %}TRUE{% endif %} AS _is_record
  FROM {{ source }}
  {% if between %}
  WHERE {{ day | name }} BETWEEN {{ between[0] }} AND {{ between[1] }}
  {% endif %}
),

cells AS (
  SELECT
    {% for column in columns %}
    {# The cells of a row that is not a record may be under the wrong columns. #}
    IF(_is_record, {{ column.name | name }}, NULL) AS value_{{ loop.index }},
    {% endfor %}
    {% if anomalies %}brz_anomaly,{% endif %}
    _is_record
  FROM records
)

SELECT
  {% for column in columns %}
  {% set n = loop.index %}
  COUNTIF(value_{{ n }} IS NOT NULL) AS filled_{{ n }},
  {% if anomalies %}
  COUNTIF(brz_anomaly = {{ column.anomaly }}) AS unreadable_{{ n }},
  {% endif %}
  {% if column.type == 'STRING' %}
  {% for type, pattern in spellings.items() %}
  COUNTIF(REGEXP_CONTAINS(value_{{ n }}, {{ pattern }})) AS {{ (type ~ '_' ~ n) | name }},
  {% endfor %}
  {% endif %}
  {% if column.is_shown %}
  COUNTIF(REGEXP_CONTAINS(CAST(value_{{ n }} AS STRING), {{ personal }})) AS personal_{{ n }},
  COUNT(DISTINCT value_{{ n }}) AS distinct_{{ n }},
  CAST(MIN(value_{{ n }}) AS STRING) AS minimum_{{ n }},
  CAST(MAX(value_{{ n }}) AS STRING) AS maximum_{{ n }},
  ARRAY_AGG(
    DISTINCT CAST(value_{{ n }} AS STRING) IGNORE NULLS
    ORDER BY CAST(value_{{ n }} AS STRING) LIMIT {{ limit }}
  ) AS examples_{{ n }},
  {% endif %}
  {% endfor %}
  COUNTIF(_is_record) AS total,
  COUNTIF(NOT _is_record) AS not_records
FROM cells
