-- Each member's first sighting and every change since, once some days are replaced. The changes
-- before the first of those days stand, so only the snapshots from that day on are read.
{% set kept = table.key | list + table.attributes + ['extraction_timestamp'] %}
{% set day = table.day | name %}
{% set owner = "COALESCE(empresa, '')" if 'empresa' in kept else "''" %}
WITH standing AS (
  SELECT {{ kept | names }}, {{ day }} AS _day, ausente_flag
  FROM {{ changes }}
  WHERE {{ day }} <= {{ eve }}
),

sightings AS (
  SELECT {{ kept | names }}, {{ eve }} AS _day, ausente_flag
  FROM standing
  WHERE TRUE
  QUALIFY ROW_NUMBER() OVER (PARTITION BY {{ table.key | names }} ORDER BY standing._day DESC) = 1
  UNION ALL
  SELECT {{ kept | names }}, {{ day }}, FALSE
  FROM ({{ staged }}) AS staged
  UNION ALL
  SELECT {{ kept | names }}, {{ day }}, FALSE
  FROM {{ daily }}
  WHERE {{ day }} > {{ eve }} AND {{ day }} NOT IN {{ days }}
),

-- Each company has snapshots of its own: a day without one says nothing of its members.
snapshots AS (
  SELECT _owner, _taken_on, LEAD(_taken_on) OVER (PARTITION BY _owner ORDER BY _taken_on) AS _next
  FROM (SELECT DISTINCT {{ owner | sql }} AS _owner, _day AS _taken_on FROM sightings) AS taken
),

followed AS (
  SELECT
    sightings.*,
    _next,
    LEAD(_day) OVER (PARTITION BY {{ table.key | names }} ORDER BY _day) AS _seen_again
  FROM sightings
  JOIN snapshots ON _owner = {{ owner | sql }} AND _taken_on = _day
),

states AS (
  SELECT {{ kept | names }}, _day, ausente_flag
  FROM followed
  {% if from_snapshots %}
  UNION ALL
  SELECT {{ kept | names }}, _next, TRUE
  FROM followed
  WHERE _next < COALESCE(_seen_again, DATE '9999-12-31')
  {% endif %}
),

compared AS (
  SELECT
    *,
    {{ differs_from_previous(table.attributes + ['ausente_flag'], table.key, '_day') }} AS _changed
  FROM states
)

SELECT {{ kept | names }}, _day AS {{ day }}, ausente_flag
FROM standing
UNION ALL
SELECT {{ kept | names }}, _day, ausente_flag
FROM compared
WHERE _changed AND _day > {{ eve }}
