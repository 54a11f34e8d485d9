-- Gives a row if publishing these days might move a key from one day to another. Only a key that
-- they have, or had, can move. Each join has the table itself on one side only, so that the other,
-- smaller side is the one kept in memory.
WITH staged AS (
  SELECT {{ table.key | names }}, _day FROM {{ judged }} WHERE _filter IS NULL AND _reason IS NULL
)

SELECT 1 AS found
FROM {{ winners }} AS winners
JOIN staged ON {{ same(table.key, 'winners', 'staged') }}
WHERE NOT {{ among(table.day, days) }}
UNION ALL
SELECT 1 AS found
FROM {{ losers }} AS losers
JOIN staged ON {{ same(table.key, 'losers', 'staged') }}
UNION ALL
SELECT 1 AS found
FROM (SELECT {{ table.key | names }} FROM {{ winners }} WHERE {{ among(table.day, days) }}) AS had
JOIN {{ losers }} AS losers ON {{ same(table.key, 'had', 'losers') }}
UNION ALL
-- These days' earlier duplicates must be removed.
SELECT 1 AS found
FROM {{ losers }}
WHERE {{ among(table.day, days) }}
{% if several_days %}
UNION ALL
SELECT 1 AS found FROM staged GROUP BY {{ table.key | names }} HAVING MIN(_day) < MAX(_day)
{% endif %}
LIMIT 1
