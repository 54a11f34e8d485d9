{# Rows that no table holds yet. One long text is far quicker to parse than a literal for each. #}
(
  SELECT
    {% for name, type in types.items() %}
    CAST(NULLIF(cells[OFFSET({{ loop.index0 }})], '') AS {{ type | sql }}) AS {{ name | name }},
    {% endfor %}
  FROM (
    SELECT SPLIT(line, '|') AS cells FROM UNNEST(SPLIT({{ text }}, ';')) AS line WHERE line != ''
  ) AS lines
)
