-- One row per version. A member's versions cover all time, so a fact of any day finds exactly one.
{% set key = table.key | names %}
{% set day = table.day | name %}
WITH compared AS (
  SELECT
    *,
    {{ differs_from_previous(table.followed + ['ausente_flag'], table.key, table.day) }} AS _opens
  FROM {{ changes }}
),

dated AS (
  SELECT *, MAX(IF(_opens, {{ day }}, NULL)) OVER (PARTITION BY {{ key }} ORDER BY {{ day }}) AS _since
  FROM compared
),

-- A column that is not tracked takes the last value that it had within the version.
versions AS (
  SELECT *
  FROM dated
  WHERE TRUE
  QUALIFY ROW_NUMBER() OVER (PARTITION BY {{ key }}, _since ORDER BY {{ day }} DESC) = 1
),

chained AS (
  SELECT
    *,
    LAG(_since) OVER (PARTITION BY {{ key }} ORDER BY _since) AS _previous,
    LEAD(_since) OVER (PARTITION BY {{ key }} ORDER BY _since) AS _next
  FROM versions
)

SELECT {{ columns | names }}
FROM (
  SELECT
    *,
    CONCAT(
      {% for column in table.key %}CAST({{ column | name }} AS STRING), '@', {% endfor %}
      CAST(_since AS STRING)
    ) AS versao_key,
    IF(_previous IS NULL, DATE '1900-01-01', _since) AS data_inicio_vigencia,
    COALESCE(DATE_SUB(_next, INTERVAL 1 DAY), DATE '9999-12-31') AS data_fim_vigencia,
    _next IS NULL AS vigente_flag
  FROM chained
) AS shown
