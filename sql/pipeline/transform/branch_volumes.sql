SELECT
  _day,
  CAST({{ branch | name }} AS STRING) AS branch,
  COUNT(*) AS total,
  SUM({% if amount %}{{ amount | name }}{% else %}0{% endif %}) AS amount
FROM {{ judged }}
WHERE _filter IS NULL AND _reason IS NULL
GROUP BY 1, 2
