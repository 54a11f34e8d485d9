-- For each day: a row for all its amounts, and for each column a row, or one for each of its few
-- values. Text and flags are counted in full. Other types have many values, so a sample will do.
{% macro log_of(name) %}
{% if name %}LN(NULLIF(ABS(CAST({{ name | name }} AS FLOAT64)), 0)){% else %}CAST(NULL AS FLOAT64){% endif %}
{% endmacro %}
{% macro combined(names, source) %}
SELECT
  {{ (['_day'] + names) | names }},
  COUNT(*) AS _rows,
  CAST(SUM({% if amount %}{{ amount | name }}{% else %}0{% endif %}) AS NUMERIC) AS _amount,
  COUNT(_log) AS _sized,
  SUM(_log) AS _logs,
  SUM(_log * _log) AS _squares,
  COUNTIF({% if amount %}{{ amount | name }} < 0{% else %}FALSE{% endif %}) AS _negative,
  EXP(MAX(_log)) AS _largest
FROM (SELECT *, {{ log_of(amount) }} AS _log FROM {{ source }}) AS sized
GROUP BY {{ (['_day'] + names) | names }}
{% endmacro %}
{% set sums %}
SUM(_rows) AS total, SUM(_amount) AS amount, SUM(_sized) AS sized, SUM(_logs) AS logs,
SUM(_squares) AS squares, SUM(_negative) AS negative, MAX(_largest) AS largest
{% endset %}
{% set rows_only %}COUNT(*), CAST(NULL AS NUMERIC), 0, 0.0, 0.0, 0, 0.0{% endset %}
{% set valid %}({{ rows }}) AS valid{% endset %}
WITH combinations AS ({{ combined(counted, valid | sql) }}),

{% if sampled %}
sample AS (
  SELECT {{ (['_day'] + sampled + ([amount] if amount and amount not in sampled else [])) | names }}
  FROM {{ valid | sql }}
  WHERE MOD(brz_row, _step) = 0
),
{% endif %}

{% if sources %}
-- A row for each source row and each of its columns that the template compares with fixed codes.
codes AS (
  {% for relation, columns in sources.items() %}
  SELECT source.brz_day, cell.name, UPPER(TRIM(cell.code)) AS code
  FROM {{ relation }} AS source
  CROSS JOIN UNNEST([
    {% for name, column in columns.items() %}
    STRUCT({{ name }} AS name, CAST(source.{{ column | name }} AS STRING) AS code){{ (',' if not loop.last else '') | sql }}
    {% endfor %}
  ]) AS cell
  WHERE {{ among('brz_day', days) }} AND brz_anomaly IS NULL
  {% if not loop.last %}UNION ALL{% endif +%}
  {% endfor %}
),
{% endif %}

counts AS (
  SELECT _day, '' AS name, '' AS value, FALSE AS is_blank, {{ log_of(none) }} AS own_log, {{ sums | sql }}
  FROM combinations
  GROUP BY _day
  {% for name in counted + sampled %}
  UNION ALL
  SELECT
    _day,
    {{ name }},
    {% if name in counted + integers %}CAST({{ name | name }} AS STRING){% else %}''{% endif %},
    {{ name | name }} IS NULL{% for blank in blanks[name] %} OR {{ name | name }} = {{ blank }}{% endfor %},
    {{ log_of(name if name in sized else none) }},
    {% if name in counted %}
    {{ sums | sql }} FROM combinations
    {% elif name in integers %}
    {{ sums | sql }} FROM ({{ combined([name], 'sample' | sql) }}) AS by_value
    {% else %}
    {{ rows_only | sql }} FROM sample
    {% endif %}
  GROUP BY _day, {{ name | name }}
  {% endfor %}
  {% if sources %}
  UNION ALL
  SELECT brz_day, name, code, COALESCE(code, '') = '', {{ log_of(none) }}, {{ rows_only | sql }}
  FROM codes
  GROUP BY brz_day, name, code
  {% endif %}
),

summaries AS (
  SELECT
    _day,
    name,
    SUM(total) AS column_rows,
    SUM(IF(is_blank, total, 0)) AS blank,
    COUNTIF(NOT is_blank) AS kinds,
    MAX(IF(is_blank, 0, total)) AS commonest,
    SUM(IF(value != '' AND REGEXP_CONTAINS(value, {{ garbled }}), total, 0)) AS garbled,
    SUM(IF(own_log IS NULL, 0, total)) AS column_sized,
    SUM(total * own_log) AS column_logs,
    SUM(total * own_log * own_log) AS column_squares
  FROM counts
  GROUP BY _day, name
),

-- A column whose values hardly repeat holds names or numbers of documents, not categories.
kept AS (
  SELECT counts.*
  FROM counts
  JOIN summaries USING (_day, name)
  WHERE NOT is_blank AND (
    name = ''
    OR name IN {{ shown }} AND kinds <= {{ 8 * kept }} AND column_rows >= IF(kinds <= {{ kept }}, 2, 10) * kinds
  )
  QUALIFY ROW_NUMBER() OVER (PARTITION BY _day, name ORDER BY total DESC, value) <= {{ kept }}
)

SELECT * FROM summaries LEFT JOIN kept USING (_day, name)
