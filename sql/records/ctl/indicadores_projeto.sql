-- By layer too: a row passes through three of them, and must not be counted thrice.
-- For the same reason a gold table counts rows only if it reads a lower layer: those of a view
-- are its fact's over again, and a calendar's come from no source.
WITH fed AS (
  SELECT execucao_id, data_particao, TRUE AS is_fed
  FROM {{ ctl('execucao') }}
  WHERE camada != 'gold' OR REGEXP_CONTAINS(entradas, r'"(bronze|silver)_')
),

totals AS (
  SELECT
    camada,
    projeto,
    data_particao,
    COUNT(*) AS tabelas,
    COUNTIF(situacao = 'PUBLICADA') AS tabelas_publicadas,
    COUNTIF(primeira_publicacao_em IS NULL) AS waiting,
    MAX(atraso_horas) AS atraso_horas,
    MAX(atraso_agendado_horas) AS atraso_agendado_horas,
    SUM(IF(is_fed, linhas_origem, NULL)) AS linhas_origem,
    SUM(IF(is_fed, linhas_recebidas, NULL)) AS linhas_recebidas,
    SUM(IF(is_fed, linhas_rejeitadas, NULL)) AS linhas_rejeitadas,
    SUM(IF(is_fed, linhas_filtradas, NULL)) AS linhas_filtradas,
    SUM(campos_sem_classificacao) AS campos_sem_classificacao,
    SUM(duracao_segundos) AS duracao_segundos,
    SUM(bytes_processados) AS bytes_processados
  FROM {{ ctl('indicadores') }}
  LEFT JOIN fed USING (execucao_id, data_particao)
  GROUP BY camada, projeto, data_particao
)

SELECT
  camada,
  projeto,
  data_particao,
  tabelas,
  tabelas_publicadas,
  IF(waiting = 0, atraso_horas, NULL) AS atraso_horas,
  IF(waiting = 0, atraso_agendado_horas, NULL) AS atraso_agendado_horas,
  linhas_origem,
  linhas_recebidas,
  100 * linhas_recebidas / NULLIF(linhas_origem, 0) AS completude_percentual,
  linhas_rejeitadas,
  100 * linhas_rejeitadas / NULLIF(linhas_origem - linhas_filtradas, 0) AS rejeicao_percentual,
  campos_sem_classificacao,
  duracao_segundos,
  bytes_processados,
  {{ price_of('bytes_processados', home) }} AS custo
FROM totals
