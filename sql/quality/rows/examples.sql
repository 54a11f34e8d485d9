-- A few rows for each day and each set of broken rules, with different values where there are any.
WITH failing AS (
  SELECT
    _day,
    _reason,
    _broken,
    _values,
    {{ key }} AS row_key,
    {% if silver %}brz_source_file{% else %}''{% endif %} AS file,
    {% if silver %}brz_row{% else %}0{% endif %} AS line
  FROM {{ judged }}
  WHERE _reason IS NOT NULL OR _broken IS NOT NULL
),

numbered AS (
  SELECT
    *,
    ROW_NUMBER() OVER (
      PARTITION BY _day, _reason, _broken, _values ORDER BY file, line, row_key
    ) AS repetition
  FROM failing
)

SELECT *
FROM numbered
WHERE repetition <= {{ limit }}
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY _day, _reason, _broken ORDER BY repetition, file, line, row_key
) <= {{ limit }}
ORDER BY file, line, row_key
