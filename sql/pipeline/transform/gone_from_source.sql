-- How many of each day's earlier bronze rows are no longer there with the same values.
WITH compared AS (
  SELECT brz_day, SUM(weight) AS gone
  FROM (
    SELECT brz_day, TO_JSON_STRING(STRUCT({{ columns | names }})) AS content, 1 AS weight
    FROM ({{ earlier }}) AS staged
    UNION ALL
    SELECT brz_day, TO_JSON_STRING(STRUCT({{ columns | names }})), -1
    FROM {{ target }}
    WHERE {{ among('brz_day', days) }}
  ) AS versions
  GROUP BY brz_day, content
)

SELECT brz_day, SUM(GREATEST(gone, 0)) AS total FROM compared GROUP BY brz_day
