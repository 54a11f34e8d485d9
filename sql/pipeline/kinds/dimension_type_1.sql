-- Each member as it was last seen.
SELECT {{ columns | names }}
FROM {{ changes }}
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY {{ table.key | names }} ORDER BY {{ table.day | name }} DESC
) = 1
