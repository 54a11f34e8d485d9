-- The codes of each day's doubts. A day that has none has no row.
SELECT camada, projeto, tabela, data_particao, STRING_AGG(codigo, ',' ORDER BY codigo) AS ressalvas
FROM (
  SELECT DISTINCT camada, projeto, tabela, data_particao, codigo
  FROM {{ ctl('ressalvas') }}
  WHERE NOT repetida_flag
) AS distinct_codes
GROUP BY camada, projeto, tabela, data_particao
