-- The current rows of some days, from bronze files grouped by the columns that they have.
{% for part in parts %}
SELECT *
FROM (
  SELECT
    {% for column, value in part['values'].items() %}
    {% if column == 'brz_day' and part.fallbacks %}
    -- A row whose date is unreadable is counted under its file's earliest day.
    COALESCE(brz_day, CASE brz_load_id
      {% for load, day in part.fallbacks.items() %}
      WHEN {{ load }} THEN {{ day }}
      {% endfor %}
    END) AS brz_day,
    {% else %}
    {{ value }} AS {{ column | name }},
    {% endif %}
    {% endfor %}
  FROM {{ part.files }}
) AS files
WHERE {{ among('brz_day', days) }}
  {% for load, current in part.limits.items() %}
  AND (brz_load_id != {{ load }} OR brz_day IN {{ current }})
  {% endfor %}
{% if not loop.last %}UNION ALL{% endif +%}
{% else %}
SELECT * FROM {{ target }} WHERE FALSE
{% endfor %}
