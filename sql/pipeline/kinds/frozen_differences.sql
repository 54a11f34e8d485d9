-- What was frozen against what the table holds now, by day and company. Rows are compared, and
-- not only totals, because a sale that moves to another customer leaves the total as it was.
{% set day = table.day | name %}
WITH frozen AS (
  SELECT *, TRUE AS _present FROM ({{ frozen }}) AS kept
),

live AS (
  SELECT *, TRUE AS _present FROM ({{ live }}) AS returned
)

SELECT
  COALESCE(frozen.{{ day }}, live.{{ day }}) AS _day,
  COALESCE(frozen.empresa, live.empresa) AS company,
  COUNTIF(frozen._present IS NULL) AS added,
  COUNTIF(live._present IS NULL) AS removed,
  COUNTIF(frozen._present AND live._present AND (FALSE
    {% for column in compared %}
    OR (frozen.{{ column | name }} IS DISTINCT FROM live.{{ column | name }})
    {% endfor %}
  )) AS changed,
  {% for side in ['frozen', 'live'] %}
  COALESCE(SUM({% if table.amount %}{{ [table.amount] | names(side) }}{% else %}0{% endif %}), 0)
    AS {{ (side ~ '_amount') | name }},
  {% endfor %}
FROM frozen
FULL JOIN live
  ON frozen.{{ day }} = live.{{ day }}
  AND frozen.empresa = live.empresa
  {% for column in table.key %}
  AND frozen.{{ column | name }} = live.{{ column | name }}
  {% endfor %}
GROUP BY 1, 2
