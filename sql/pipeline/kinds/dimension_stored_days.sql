-- The days, from one on, that have rows in a dimension's snapshots or in its changes.
{% for name, relation in relations.items() %}
SELECT DISTINCT {{ name }} AS part, {{ day | name }} AS _day
FROM {{ relation }}
WHERE {{ day | name }} >= {{ first }}
{% if not loop.last %}UNION ALL{% endif +%}
{% endfor %}
