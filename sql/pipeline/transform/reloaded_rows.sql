-- Staged days against their published rows, key by key. Filling in a blank changes nothing.
WITH published AS (
  SELECT *, {{ table.day | name }} AS _day FROM {{ target }} WHERE {{ among(table.day, days) }}
),

staged AS (
  SELECT * FROM {{ judged }} WHERE {{ among('_day', days) }} AND _filter IS NULL AND _reason IS NULL
),

compared AS (
  SELECT
    {% for column in columns %}
    {% set before, after = [column.name] | names('published'), [column.name] | names('staged') %}
    staged._day IS NOT NULL AND {{ before }} IS NOT NULL AND ({{ before }} IS DISTINCT FROM {{ after }})
      {% if column.type == 'STRING' and column.default %}AND {{ before }} != {{ column.default }}{% endif +%}
      AS _changed_{{ loop.index }},
    {% endfor %}
    COALESCE(published._day, staged._day) AS _day,
    staged._day IS NULL AS is_removed
  FROM published
  FULL JOIN staged ON published._day = staged._day AND {{ same(table.key, 'published', 'staged') }}
)

SELECT
  _day,
  {% for column in columns %}
  COUNTIF(_changed_{{ loop.index }}) AS _changed_{{ loop.index }},
  {% endfor %}
  COUNTIF(FALSE{% for column in columns %} OR _changed_{{ loop.index }}{% endfor %}) AS changed,
  COUNTIF(is_removed) AS removed
FROM compared
GROUP BY _day
