SELECT
  {{ table.day | name }} AS _day,
  empresa AS company,
  COUNT(*) AS total,
  COALESCE(SUM({% if table.amount %}{{ table.amount | name }}{% else %}0{% endif %}), 0) AS amount
FROM ({{ rows }}) AS frozen
GROUP BY 1, 2
