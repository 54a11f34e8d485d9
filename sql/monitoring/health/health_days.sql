SELECT *
FROM {{ ctl(view) }}
WHERE data_particao BETWEEN {{ first }} AND {{ last }}
ORDER BY data_particao
