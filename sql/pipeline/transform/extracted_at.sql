{# A gold row sums many, so it carries the latest extraction behind its day. #}
CASE _day
  {% for day, instant in instants.items() %}
  WHEN {{ day }} THEN {{ instant or default }}
  {% endfor %}
END
