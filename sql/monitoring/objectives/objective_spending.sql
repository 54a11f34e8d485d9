SELECT
  projeto,
  data_execucao,
  SUM(publicacoes) AS publicacoes,
  SUM(duracao_segundos) AS duracao_segundos,
  SUM(bytes_processados) AS bytes_processados,
  SUM(custo) AS custo
FROM {{ ctl('custos') }}
WHERE data_execucao >= {{ since }}
GROUP BY projeto, data_execucao
ORDER BY projeto, data_execucao
