{# A table as it was when some of its days showed earlier versions. #}
(
  SELECT {{ columns | names }}
  FROM {{ relation }}
  WHERE {{ day | name }} NOT IN {{ days }}
  {% for rows in earlier %}
  UNION ALL
  SELECT {{ columns | names }} FROM ({{ rows }}) AS version
  {% endfor %}
) AS earlier
