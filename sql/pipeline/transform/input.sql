{# What bronze(), silver() and gold() stand for: the rows of each table that the days may read. #}
(
{% for part in parts %}
  SELECT
    {% for column, value in part['values'].items() if not (as_of and column == 'brz_day') %}
    {{ value }} AS {{ column | name }},
    {% endfor %}
    {% if as_of %}
    _for_day AS brz_day,
    _taken_on AS brz_snapshot_day,
    {% endif %}
  FROM {{ part.relation }}
  {% if as_of %}
  JOIN (
    {% for day, snapshot in part.snapshots %}
    SELECT {{ day }} AS _for_day, {{ snapshot }} AS _taken_on {% if not loop.last %}UNION ALL{% endif +%}
    {% else %}
    SELECT CAST(NULL AS DATE) AS _for_day, CAST(NULL AS DATE) AS _taken_on
    {% endfor %}
  ) AS in_force ON _taken_on = {{ part.day | name }}
  {% endif %}
  {% if part.days is defined %}
  WHERE {{ among(part.day, part.days) }}
  {% elif part.between is defined %}
  WHERE {{ part.day | name }} BETWEEN {{ part.between[0] }} AND {{ part.between[1] }}
  {% endif %}
  {% if not loop.last %}UNION ALL{% endif +%}
{% else %}
  SELECT
    {% for column, type in types.items() if not (as_of and column == 'brz_day') %}
    CAST(NULL AS {{ ('NUMERIC' if type.startswith('NUMERIC') else type) | sql }}) AS {{ column | name }},
    {% endfor %}
    {% if as_of %}
    CAST(NULL AS DATE) AS brz_day,
    CAST(NULL AS DATE) AS brz_snapshot_day,
    {% endif %}
  FROM (SELECT 1 AS one) AS nothing
  WHERE FALSE
{% endfor %}
)
