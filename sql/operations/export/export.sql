SELECT {{ columns | names }}
FROM {{ relation }}
{% if day %}
WHERE {{ day | name }} BETWEEN {{ first }} AND {{ last }}
{% endif %}
{% if order %}
ORDER BY {{ order | names }}
{% endif %}
