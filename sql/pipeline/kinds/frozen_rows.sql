-- The rows that some closes froze. A column declared after a close is empty in it.
{% for part in parts %}
SELECT
  {% for column, type in types.items() %}
  {% if part.close.columns.get(column) == type %}
  {{ column | name }},
  {% else %}
  CAST(
    {% if column in part.close.columns %}{{ column | name }}{% else %}NULL{% endif +%}
    AS {{ ('NUMERIC' if type.startswith('NUMERIC') else type) | sql }}
  ) AS {{ column | name }},
  {% endif %}
  {% endfor %}
  {{ part.close.month }} AS mes_fechamento,
  {{ part.close.closed_at }} AS fechado_em
FROM {{ files[part.close.file] }}
WHERE {{ day | name }} IN {{ part.days | sort }}
  AND empresa IN {{ part.companies | map('upper') | sort }}
{% if not loop.last %}UNION ALL{% endif +%}
{% endfor %}
