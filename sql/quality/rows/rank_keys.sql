-- Marks as duplicates the rows that lose their key to another row of the same day.
{# Only valid rows compete for a key, so a broken row never displaces a good one. #}
{% set competes %}
(_filter IS NULL AND _reason IS NULL {% for column in key %} AND {{ column | name }} IS NOT NULL{% endfor %})
{% endset %}
{% set same_key %}
(PARTITION BY {{ key | names }}, _day, {{ competes | sql }} ORDER BY {{ precedence }})
{% endset %}
WITH ranked AS (
  SELECT
    *,
    ROW_NUMBER() OVER {{ same_key | sql }} > 1 AND {{ competes | sql }} AS _loses,
    {% if amount %}
    ({{ amount | name }} IS DISTINCT FROM FIRST_VALUE({{ amount | name }}) OVER {{ same_key | sql }})
    {% else %}
    FALSE
    {% endif %}
      AS _disagrees
  FROM ({{ judged }}) AS judged
)

SELECT * EXCEPT (_loses, _disagrees) REPLACE (
  IF(_loses AND _disagrees, LTRIM(CONCAT(COALESCE(_broken, ''), {{ ' ' ~ disagreeing }})), _broken)
    AS _broken,
  IF(_loses, {{ duplicate }}, _reason) AS _reason
)
FROM ranked
