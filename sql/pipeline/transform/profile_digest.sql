-- Hashing text is slow, so a large day is sampled first. The sample goes by a row's numbers and not
-- by its place, so that equal rows are either all in it or all out of it, on any day.
WITH placed AS (
  SELECT
    {{ (['_day', '_step'] + content) | names }},
    0.0{% for name in numbers %} + {{ 61.8033988749895 * loop.index ** 0.5 }} * COALESCE(CAST({{ name | name }} AS FLOAT64), 0){% endfor %} AS _place
  FROM ({{ rows }}) AS valid
),

contents AS (
  SELECT {{ (['_day'] + content) | names }}, COUNT(*) AS _copies
  FROM placed
  WHERE (_place - FLOOR(_place)) * _step < 1
  GROUP BY {{ (['_day'] + content) | names }}
),

hashed AS (
  SELECT
    _day,
    _copies,
    SUBSTR(TO_HEX(MD5(CONCAT(
      {% for name in content %}
      COALESCE(CAST({{ name | name }} AS STRING), ''), '|',
      {% endfor %}
      CAST(_copies AS STRING)
    ))), 1, 8) AS _hash
  FROM contents
)

SELECT
  _day,
  SUM(_copies) AS total,
  COUNT(*) AS kinds,
  COUNTIF(_copies = 1) AS single,
  STRING_AGG(_hash, ' ' ORDER BY _hash LIMIT {{ kept }}) AS hashes
FROM hashed
GROUP BY _day
