-- Hashes by which some days' published rows can be recognised if they come back. `_is_gone` tells
-- those that the staged rows lack. With `known`, it lists which of these hashes are staged.
{% set hash %}
{# As FLOAT64, a number is spelled the same whatever its column's scale. #}
SUBSTR(TO_HEX(MD5(TO_JSON_STRING(STRUCT(
  {% for column in columns %}
  {% if column.base_type == 'NUMERIC' %}CAST({{ column.name | name }} AS FLOAT64){% else %}{{ column.name | name }}{% endif %} AS {{ column.name | name }}{% if not loop.last %},{% endif +%}
  {% endfor %}
)))), 1, 10)
{% endset %}
WITH staged AS (
  SELECT DISTINCT _day, {{ hash | sql }} AS _hash
  FROM {{ judged }}
  WHERE {{ among('_day', days) }} AND _filter IS NULL AND _reason IS NULL
)

{% if known %}
SELECT _day, _hash, FALSE AS _is_gone FROM staged WHERE _hash IN {{ known }}
{% else %}
SELECT published._day, published._hash, staged._day IS NULL AS _is_gone
FROM (
  SELECT {{ day | name }} AS _day, {{ hash | sql }} AS _hash FROM {{ target }} WHERE {{ among(day, days) }}
) AS published
LEFT JOIN staged ON staged._day = published._day AND staged._hash = published._hash
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY published._day, staged._day IS NULL ORDER BY published._hash
) <= {{ kept }}
{% endif %}
