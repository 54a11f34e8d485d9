-- Whether any key might change hands when these days are published. Only one that they have, or
-- had, can; and since documents are numbered in order, the span of those keys usually rules out
-- the table's other days without a join.
WITH at_stake AS (
  SELECT {{ table.key | names }} FROM {{ judged }} WHERE _filter IS NULL AND _reason IS NULL
  UNION ALL
  SELECT {{ table.key | names }} FROM {{ winners }} WHERE {{ among(table.day, days) }}
),

bounds AS (
  SELECT
    {% for column in table.key %}
    MIN({{ column | name }}) AS _low_{{ loop.index }},
    MAX({{ column | name }}) AS _high_{{ loop.index }},
    {% endfor %}
  FROM at_stake
)

{% for relation in (winners, losers) %}
SELECT 1 AS found
FROM {{ relation }}
CROSS JOIN bounds
WHERE NOT {{ among(table.day, days) }}
  {% for column in table.key %}
  AND {{ column | name }} BETWEEN _low_{{ loop.index }} AND _high_{{ loop.index }}
  {% endfor %}
UNION ALL
{% endfor %}
SELECT 1 AS found
FROM {{ rivals }}
GROUP BY {{ table.key | names }}
HAVING MIN(_day) < MAX(_day)
LIMIT 1
