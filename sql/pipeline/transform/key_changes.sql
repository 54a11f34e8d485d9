-- The rows whose standing changes when these days are published: those that lose their key to
-- another day, and those that regain it. Also those that lose to a row of another amount.
{% macro contenders(relation, day, won) %}
SELECT
  {{ table.key | names }},
  {{ day | name }} AS _day,
  {% if table.change_mark %}{{ table.change_mark | name }}{% else %}0{% endif %} AS _mark,
  {% if table.amount %}{{ table.amount | name }}{% else %}0{% endif %} AS _amount,
  brz_load_id,
  brz_row,
  {{ won }} AS _won
FROM {{ relation }}
{% endmacro %}
WITH challengers AS (
  {{ contenders(judged, '_day', true) }}
  WHERE {{ among('_day', days) }} AND _filter IS NULL AND _reason IS NULL
  UNION ALL
  {{ contenders(losers, table.day, false) }}
  WHERE NOT {{ among(table.day, days) }}
),

everyone AS (
  SELECT * FROM challengers
  UNION ALL
  {{ contenders(winners, table.day, true) }} AS holder
  WHERE NOT {{ among(table.day, days) }}
    AND EXISTS (SELECT 1 FROM challengers WHERE {{ same(table.key, 'challengers', 'holder') }})
),

disputed AS (
  SELECT {{ table.key | names }}
  FROM everyone
  GROUP BY {{ table.key | names }}
  HAVING COUNT(*) > 1 OR NOT LOGICAL_AND(_won)
),

ranked AS (
  SELECT
    everyone.*,
    ROW_NUMBER() OVER contest = 1 AS _wins,
    FIRST_VALUE(_day) OVER contest AS _winning_day,
    (_amount IS DISTINCT FROM FIRST_VALUE(_amount) OVER contest) AS _disagrees
  FROM everyone
  JOIN disputed ON {{ same(table.key, 'everyone', 'disputed') }}
  WINDOW contest AS (PARTITION BY {{ table.key | names('everyone') }} ORDER BY _mark DESC, _day DESC)
)

SELECT _day, _amount, brz_load_id, brz_row, _wins, _won, _winning_day, _disagrees
FROM ranked
WHERE _wins != _won OR _disagrees
