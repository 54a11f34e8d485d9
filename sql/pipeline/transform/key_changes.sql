-- The rows whose outcome changes when these days are published: those that lose their key to
-- another day, and those that regain it. Also those that lose to these days, or to another amount.
{% macro candidates(relation, day, won) %}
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
WITH incoming AS (
  {{ candidates(judged, '_day', true) }}
  WHERE {{ among('_day', days) }} AND _filter IS NULL AND _reason IS NULL
  UNION ALL
  {{ candidates(losers, table.day, false) }}
  WHERE NOT {{ among(table.day, days) }}
),

all_days AS (
  SELECT * FROM incoming
  UNION ALL
  {{ candidates(winners, table.day, true) }} AS holder
  WHERE NOT {{ among(table.day, days) }}
    AND EXISTS (SELECT 1 FROM incoming WHERE {{ same(table.key, 'incoming', 'holder') }})
),

repeated AS (
  SELECT {{ table.key | names }}
  FROM all_days
  GROUP BY {{ table.key | names }}
  HAVING COUNT(*) > 1 OR NOT LOGICAL_AND(_won)
),

ranked AS (
  SELECT
    all_days.*,
    ROW_NUMBER() OVER same_key = 1 AS _wins,
    FIRST_VALUE(_day) OVER same_key AS _winning_day,
    (_amount IS DISTINCT FROM FIRST_VALUE(_amount) OVER same_key) AS _disagrees
  FROM all_days
  JOIN repeated ON {{ same(table.key, 'all_days', 'repeated') }}
  WINDOW same_key AS (PARTITION BY {{ table.key | names('all_days') }} ORDER BY _mark DESC, _day DESC)
)

SELECT _day, _amount, brz_load_id, brz_row, _wins, _won, _winning_day, _disagrees
FROM ranked
WHERE _wins != _won OR _disagrees OR NOT _wins AND {{ among('_winning_day', days) }}
