SELECT {{ columns | names }}
FROM {{ relation }}
WHERE FALSE
