-- Each member as it was last seen, with what each tracked column held before it last changed.
{% set key = table.key | names %}
{% set day = table.day | name %}
WITH paired AS (
  SELECT
    *,
    {% for column in table.followed %}
    LAG({{ column | name }}) OVER (PARTITION BY {{ key }} ORDER BY {{ day }}) AS _was_{{ loop.index }},
    {% endfor %}
    ROW_NUMBER() OVER (PARTITION BY {{ key }} ORDER BY {{ day }}) AS _position
  FROM {{ changes }}
),

dated AS (
  SELECT
    *,
    {% for column in table.followed %}
    MAX(IF(_position > 1 AND ({{ column | name }} IS DISTINCT FROM _was_{{ loop.index }}), {{ day }}, NULL))
      OVER (PARTITION BY {{ key }}) AS {{ ('data_mudanca_' ~ column) | name }},
    {% endfor %}
  FROM paired
),

remembered AS (
  SELECT
    *,
    {% for column in table.followed %}
    MAX(IF({{ day }} = {{ ('data_mudanca_' ~ column) | name }}, _was_{{ loop.index }}, NULL))
      OVER (PARTITION BY {{ key }}) AS {{ (column ~ '_anterior') | name }},
    {% endfor %}
  FROM dated
)

SELECT {{ columns | names }}
FROM remembered
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (PARTITION BY {{ key }} ORDER BY {{ day }} DESC) = 1
