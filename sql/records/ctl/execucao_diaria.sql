-- Retention moves attempts from the first branch to the second, so their totals never change.
{% set timezone = home.settings.timezone %}
WITH attempts AS (
  SELECT {{ as_summary(timezone) }}
  FROM {{ ctl('execucao') }}
  UNION ALL
  SELECT
    camada, projeto, tabela, data_particao, periodo_em, tentativas, publicacoes, retencoes, falhas,
    duracao_segundos, bytes_processados, primeira_tentativa_em, primeira_publicacao_em
  FROM {{ ctl('execucao_resumo') }}
)

SELECT
  camada,
  projeto,
  tabela,
  data_particao,
  DATE(periodo_em, {{ timezone }}) AS data_execucao,
  {{ summary_totals() }}
FROM attempts
GROUP BY camada, projeto, tabela, data_particao, data_execucao
