-- The rows whose key is repeated, judged again for that. Finding them first spares the rest a sort.
{% set is_valid %}(_filter IS NULL AND _reason IS NULL){% endset %}
{# Only valid rows compete for a key, so a broken row never displaces a good one. #}
{% set contest %}
(PARTITION BY {{ key | names }}, _day, {{ is_valid | sql }} ORDER BY {{ precedence }})
{% endset %}
WITH repeated AS (
  SELECT {{ scope | names }}
  FROM {{ judged }}
  WHERE {{ is_valid | sql }}
  GROUP BY {{ scope | names }}
  HAVING COUNT(*) > 1
),

ranked AS (
  SELECT
    *,
    ROW_NUMBER() OVER {{ contest | sql }} > 1 AND {{ is_valid | sql }} AS _loses,
    {% if amount %}
    ({{ amount | name }} IS DISTINCT FROM FIRST_VALUE({{ amount | name }}) OVER {{ contest | sql }})
    {% else %}
    FALSE
    {% endif %}
      AS _disagrees
  FROM {{ judged }} AS judged
  WHERE EXISTS (SELECT 1 FROM repeated WHERE {{ same(scope, 'repeated', 'judged') }})
)

SELECT * EXCEPT (_loses, _disagrees) REPLACE (
  IF(_loses AND _disagrees, LTRIM(CONCAT(COALESCE(_broken, ''), {{ ' ' ~ disagreeing }})), _broken)
    AS _broken,
  IF(_loses, {{ duplicate }}, _reason) AS _reason
)
FROM ranked
