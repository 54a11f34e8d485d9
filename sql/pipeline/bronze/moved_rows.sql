-- How many of each day's published rows a file sent again now gives to another day.
WITH published AS (
  SELECT brz_day, TO_JSON_STRING(STRUCT({{ identity | names }})) AS identity
  FROM {{ target }}
  WHERE brz_day IN {{ days }}
),

sent AS (
  SELECT brz_day, TO_JSON_STRING(STRUCT({{ identity | names }})) AS identity
  FROM ({{ rows }}) AS staged
),

-- What comes on several days, like a store's code, does not tell one row from another.
placed AS (
  SELECT identity, MIN(brz_day) AS new_day
  FROM sent
  GROUP BY identity
  HAVING COUNT(DISTINCT brz_day) = 1
)

SELECT brz_day, COUNT(*) AS total
FROM published
JOIN placed USING (identity)
WHERE new_day != brz_day
GROUP BY brz_day
