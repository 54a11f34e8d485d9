-- The valid rows of some days, staged or published. One row in `_step` makes a sample.
SELECT
  {{ columns | names }},
  brz_row,
  {{ day | name }} AS _day,
  CASE {% for step, own in steps.items() %}WHEN {{ among(day, own) }} THEN {{ step }} {% endfor %}END AS _step
FROM {{ relation }}
WHERE {{ among(day, days) }}{% if day == '_day' %} AND _filter IS NULL AND _reason IS NULL{% endif %}
