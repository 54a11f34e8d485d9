WITH spent AS (
  SELECT camada, projeto, tabela, data_execucao, {{ summary_totals() }}
  FROM {{ ctl('execucao_diaria') }}
  GROUP BY camada, projeto, tabela, data_execucao
)

SELECT
  camada,
  projeto,
  tabela,
  data_execucao,
  tentativas,
  publicacoes,
  duracao_segundos,
  bytes_processados,
  {{ price_of('bytes_processados', home) }} AS custo,
  {{ price_of('bytes_processados', home) }} / NULLIF(publicacoes, 0) AS custo_por_publicacao
FROM spent
