SELECT
  {{ day | name }} AS _day,
  COUNT(*) AS total,
  COALESCE(SUM({% if amount %}{{ amount | name }}{% else %}0{% endif %}), 0) AS amount
FROM {{ relation }}
GROUP BY 1
