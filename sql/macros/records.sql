{# For the ctl tables: the record is about one of these tables. #}
{% macro is_one_of(tables) %}
tabela IN {{ tables | map(attribute='name') | unique | list }}
AND CONCAT(camada, '_', projeto, '.', tabela) IN {{ tables | map('string') | list }}
{% endmacro %}

{# Whether two rows, named by their aliases, agree in these columns. #}
{% macro same(columns, one, other) %}
{% for column in columns %}
{{ [column] | names(one) }} = {{ [column] | names(other) }}{% if not loop.last %} AND {% endif %}
{% endfor %}
{% endmacro %}

{# Whether a column is one of some days. A run of days is a range, which is cheaper to test. #}
{% macro among(column, days) %}
{% if days | length > 2 and ((days | max) - (days | min)).days + 1 == days | unique | list | length %}
({{ column | name }} BETWEEN {{ days | min }} AND {{ days | max }})
{% else %}
({{ column | name }} IN {{ days }})
{% endif %}
{% endmacro %}
