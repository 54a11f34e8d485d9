-- What is due, by day.
WITH due AS (
  {{ due }}
),

everything AS (
  SELECT data_particao, 1 AS attempts, 0 AS offences, 0 AS hours
  FROM due
  UNION ALL
  SELECT data_particao, 0, 1, 0
  FROM {{ ctl('ocorrencias') }}
  JOIN due USING (execucao_id, data_particao)
  UNION ALL
  SELECT data_particao, 0, 0, 1
  FROM {{ ctl('execucao_resumo') }}
  WHERE grao = 'HORA' AND periodo_em < {{ hourly_since }}
)

SELECT data_particao, SUM(attempts) AS attempts, SUM(offences) AS offences, SUM(hours) AS hours
FROM everything
GROUP BY data_particao
ORDER BY data_particao
