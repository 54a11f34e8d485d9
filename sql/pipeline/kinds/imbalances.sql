SELECT _day, empresa, one, other
FROM (
  SELECT
    _day,
    empresa,
    COALESCE(SUM({{ balance.left | sql }}), 0) AS one,
    COALESCE(SUM({{ balance.right | sql }}), 0) AS other
  FROM {{ judged }}
  GROUP BY _day, empresa
) AS sums
WHERE one != other
ORDER BY empresa
