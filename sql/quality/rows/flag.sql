-- Joins what the checks written in Python found back to the rows.
SELECT
  {% for flag in flags %}
  COALESCE(offender.{{ flag | name }}, FALSE) AS {{ flag | name }},
  {% endfor %}
  numbered.*
FROM {{ numbered }} AS numbered
LEFT JOIN {{ offenders }} AS offender ON offender._position = numbered._position
