-- Some columns, in a given order, of a table or of a query.
SELECT {{ columns | names }}
FROM {% if query is defined %}({{ query }}) AS returned{% else %}{{ source }}{% endif %}
