-- These days' whole summary: what it had, and the attempts that are due.
WITH attempts AS (
  SELECT {{ as_summary(timezone) }}, FALSE AS is_daily
  FROM {{ ctl('execucao') }}
  JOIN {{ due }} AS due USING (execucao_id, data_particao)
  WHERE data_particao IN {{ days }}
  UNION ALL
  SELECT
    camada, projeto, tabela, data_particao, periodo_em, tentativas, publicacoes, retencoes, falhas,
    duracao_segundos, bytes_processados, primeira_tentativa_em, primeira_publicacao_em, grao = 'DIA'
  FROM {{ ctl('execucao_resumo') }}
  WHERE data_particao IN {{ days }}
),

grained AS (
  SELECT * REPLACE (is_daily OR periodo_em < {{ hourly_since }} AS is_daily)
  FROM attempts
),

placed AS (
  SELECT * REPLACE (
    IF(
      is_daily,
      TIMESTAMP_TRUNC(periodo_em, DAY, {{ timezone }}),
      TIMESTAMP_TRUNC(periodo_em, HOUR, {{ timezone }})
    ) AS periodo_em
  )
  FROM grained
)

SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  IF(is_daily, 'DIA', 'HORA') AS grao,
  periodo_em,
  {{ summary_totals() }}
FROM placed
GROUP BY camada, projeto, tabela, data_particao, is_daily, periodo_em
