SELECT tabela, motivo, SUM(linhas) AS total, SUM(valor) AS amount, MAX(data_particao) AS last_day
FROM {{ ctl('rejeicoes') }}
WHERE data_particao BETWEEN {{ first }} AND {{ last }}
GROUP BY camada, projeto, tabela, motivo
ORDER BY total DESC, tabela, motivo
