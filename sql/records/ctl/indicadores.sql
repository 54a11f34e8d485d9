-- Reads only what retention keeps: each day's last attempt, its last published one, and totals.
{% set settings = home.settings %}
WITH kept AS (
  SELECT *
  FROM {{ ctl('execucao') }}
  WHERE TRUE
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY camada, projeto, tabela, data_particao, versao IS NULL ORDER BY sequencia DESC
  ) = 1
),

-- A held day was counted, though not published. A failed one was not, so its earlier count stands.
counted AS (
  SELECT *
  FROM kept
  WHERE versao IS NOT NULL OR linhas_origem > 0
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY camada, projeto, tabela, data_particao ORDER BY sequencia DESC
  ) = 1
),

standing AS (
  SELECT
    camada,
    projeto,
    tabela,
    data_particao,
    ANY_VALUE(situacao HAVING MAX sequencia) AS situacao,
    -- A published day balances, so all that it read is accounted for.
    SUM(IF(versao IS NULL, 0, linhas_origem)) AS linhas_recebidas,
    SUM(IF(versao IS NULL, 0, valor_origem)) AS valor_recebido,
    SUM(IF(versao IS NULL, NULL, linhas_validas)) AS linhas_publicadas,
    -- A day with no snapshot or no delivery is unknown, not zero, and stays out of the mean.
    SUM(IF(versao IS NULL OR extraction_timestamp IS NULL, NULL, valor_valido)) AS valor_publicado
  FROM kept
  GROUP BY camada, projeto, tabela, data_particao
),

-- Each branch's latest finding, where the source has moved since the day was loaded.
findings AS (
  SELECT *
  FROM {{ ctl('reconciliacao') }}
  WHERE recarregada_em IS NULL AND desfeita_em IS NULL
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY camada, projeto, tabela, data_particao, filial ORDER BY verificada_em DESC
  ) = 1
),

gaps AS (
  SELECT
    camada,
    projeto,
    tabela,
    data_particao,
    SUM(linhas_origem - linhas_lake) AS row_gap,
    SUM(valor_origem - valor_lake) AS amount_gap,
    SUM(linhas_alteradas) AS changed
  FROM findings
  GROUP BY camada, projeto, tabela, data_particao
),

effort AS (
  SELECT
    camada,
    projeto,
    tabela,
    data_particao,
    {{ end_of_day('data_particao', settings.timezone) }} AS ended_at,
    TIMESTAMP(
      DATETIME(DATE_ADD(data_particao, INTERVAL 1 DAY), {{ settings.load_time }}),
      {{ settings.timezone }}
    ) AS agendada_em,
    {{ summary_totals() }}
  FROM {{ ctl('execucao_diaria') }}
  GROUP BY camada, projeto, tabela, data_particao
)

SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  standing.situacao,

  agendada_em,
  primeira_publicacao_em,
  TIMESTAMP_DIFF(primeira_publicacao_em, ended_at, SECOND) / 3600 AS atraso_horas,
  GREATEST(TIMESTAMP_DIFF(primeira_publicacao_em, agendada_em, SECOND), 0) / 3600
    AS atraso_agendado_horas,
  agendada_em < MIN(primeira_tentativa_em) OVER (PARTITION BY camada, projeto, tabela)
    AS carga_historica_flag,
  MAX(IF(linhas_publicadas > 0, data_particao, NULL)) OVER (
    PARTITION BY camada, projeto, tabela ORDER BY data_particao
  ) AS data_ultimo_movimento,

  COALESCE(linhas_recebidas + row_gap, counted.linhas_origem) AS linhas_origem,
  linhas_recebidas,
  100 * linhas_recebidas / NULLIF(COALESCE(linhas_recebidas + row_gap, counted.linhas_origem), 0)
    AS completude_percentual,
  COALESCE(changed, 0) AS linhas_alteradas,
  COALESCE(valor_recebido + amount_gap, counted.valor_origem) AS valor_origem,
  valor_recebido,
  linhas_publicadas,
  valor_publicado,
  -- The same weekday in the four weeks before, never the day itself.
  AVG(valor_publicado) OVER four_weeks AS valor_media_4_semanas,
  100 * CAST(valor_publicado - AVG(valor_publicado) OVER four_weeks AS FLOAT64)
    / NULLIF(CAST(ABS(AVG(valor_publicado) OVER four_weeks) AS FLOAT64), 0)
    AS valor_desvio_percentual,

  counted.linhas_rejeitadas,
  counted.linhas_filtradas,
  counted.valor_rejeitado,
  100 * counted.linhas_rejeitadas / NULLIF(counted.linhas_origem - counted.linhas_filtradas, 0)
    AS rejeicao_percentual,
  (
    SELECT COALESCE(SUM(CAST(filled AS INT64)), 0)
    FROM UNNEST(REGEXP_EXTRACT_ALL(
      REGEXP_EXTRACT(counted.verificacoes, r'"defaults filled": \{([^}]+)\}'), r'": (\d+)'
    )) AS filled
  ) AS campos_sem_classificacao,

  tentativas,
  effort.duracao_segundos,
  effort.bytes_processados,
  {{ price_of('effort.bytes_processados', home) }} AS custo,
  counted.execucao_id
FROM standing
JOIN effort USING (camada, projeto, tabela, data_particao)
LEFT JOIN counted USING (camada, projeto, tabela, data_particao)
LEFT JOIN gaps USING (camada, projeto, tabela, data_particao)
WINDOW four_weeks AS (
  PARTITION BY camada, projeto, tabela, EXTRACT(DAYOFWEEK FROM data_particao)
  ORDER BY UNIX_DATE(data_particao) RANGE BETWEEN 28 PRECEDING AND 7 PRECEDING
)
