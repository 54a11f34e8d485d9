-- The staged days and the restated ones, once each key is on one day only.
WITH candidate AS (
  SELECT {{ columns | names }}, _day, _filter, _reason, _broken, _values, FALSE AS _lost
  FROM {{ judged }}
  {% for relation, lost in [(winners, false), (losers, true)] if others %}
  UNION ALL
  SELECT
    {{ columns | names }},
    {{ table.day | name }} AS _day,
    CAST(NULL AS STRING) AS _filter,
    CAST(NULL AS STRING) AS _reason,
    CAST(NULL AS STRING) AS _broken,
    CAST(NULL AS STRING) AS _values,
    {{ lost }} AS _lost
  FROM {{ relation }}
  WHERE {{ table.day | name }} IN {{ others }}
  {% endfor %}
)

SELECT
  candidate.* EXCEPT (_reason, _lost),
  IF(COALESCE(NOT flip._wins, _lost), {{ duplicate }}, _reason) AS _reason,
  COALESCE(NOT flip._wins, _lost) AS _across_days
FROM candidate
LEFT JOIN {{ flips }} AS flip
  ON flip._day = candidate._day
  AND flip.brz_load_id = candidate.brz_load_id
  AND flip.brz_row = candidate.brz_row
