-- Unlike ctl.rejeitados this counts held days too, whose rejections are often why they are held.
SELECT camada, projeto, tabela, data_particao, motivo, COUNT(*) AS linhas, SUM(valor) AS valor
FROM {{ ctl('ocorrencias') }}
JOIN (SELECT execucao_id, data_particao FROM {{ ctl('indicadores') }}) AS counted
  USING (execucao_id, data_particao)
WHERE motivo IS NOT NULL
GROUP BY camada, projeto, tabela, data_particao, motivo
