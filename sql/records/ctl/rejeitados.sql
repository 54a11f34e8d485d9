SELECT ocorrencia.*
FROM {{ ctl('ocorrencias') }} AS ocorrencia
JOIN {{ ctl('dias') }} AS publicacao
  ON publicacao.execucao_id = ocorrencia.execucao_id
  AND publicacao.data_particao = ocorrencia.data_particao
WHERE ocorrencia.motivo IS NOT NULL
