-- The staged days and the restated ones, after the election.
WITH standing AS (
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
  standing.* EXCEPT (_reason, _lost),
  IF(COALESCE(NOT flip._wins, _lost), {{ duplicate }}, _reason) AS _reason,
  COALESCE(NOT flip._wins, _lost) AS _across_days
FROM standing
LEFT JOIN {{ flips }} AS flip
  ON flip._day = standing._day
  AND flip.brz_load_id = standing.brz_load_id
  AND flip.brz_row = standing.brz_row
