SELECT
  brz_day,
  COUNT(*) AS total,
  {% if amount %}
  SUM(IF(brz_anomaly IN {{ not_records }}, NULL, CAST({{ amount | name }} AS NUMERIC))) AS amount
  {% else %}
  0 AS amount
  {% endif %}
FROM ({{ rows }}) AS staged
GROUP BY brz_day
