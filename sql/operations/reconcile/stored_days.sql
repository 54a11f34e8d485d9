SELECT {{ day | name }} AS dia, COUNT(*) AS total
FROM {{ relation }}
WHERE {{ day | name }} IN {{ days }}
GROUP BY 1
