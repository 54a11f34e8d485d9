-- A join that drops one row and doubles another leaves the total as it was; this does not.
SELECT _day, brz_load_id AS origin, COUNT(DISTINCT brz_row) AS total
FROM {{ judged }}
GROUP BY 1, 2
