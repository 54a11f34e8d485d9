SELECT *
FROM {{ ctl('indicadores') }}
WHERE data_particao BETWEEN {{ first }} AND {{ last }}
ORDER BY data_particao
