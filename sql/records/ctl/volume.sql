SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  linhas,
  valor,
  referencia,
  limite_inferior,
  limite_superior,
  desvio_percentual,
  situacao,
  aceito_flag
FROM {{ ctl('medicoes') }}
WHERE TRUE
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY camada, projeto, tabela, data_particao ORDER BY sequencia DESC
) = 1
