-- What the objectives judge in each load. The spine keeps a table that has stopped loading.
{% macro recent(name) %}
{% if name == 'indicadores' %}
indicators
{% else %}
(SELECT * FROM {{ ctl(name) }} WHERE data_particao >= {{ since }})
{% endif %}
{% endmacro %}
{# A view's own query, on these days alone. The windows in ctl.indicadores keep a filter from
   reaching the records, and no column that is used here looks at another day. #}
{% macro recent_view(name) %}
({% with ctl = recent %}{% include 'records/ctl/' ~ name ~ '.sql' %}{% endwith +%}
)
{% endmacro %}
WITH first_attempts AS (
  SELECT camada, projeto, tabela, MIN(iniciada_em) AS first_attempt
  FROM (
    SELECT camada, projeto, tabela, iniciada_em FROM {{ ctl('execucao') }}
    UNION ALL
    SELECT camada, projeto, tabela, primeira_tentativa_em FROM {{ ctl('execucao_resumo') }}
  ) AS attempts
  GROUP BY camada, projeto, tabela
),

indicators AS {{ recent_view('indicadores') }},

harmless AS (
  SELECT camada, projeto, tabela, data_particao, SUM(linhas) AS not_data
  FROM {{ recent_view('rejeicoes') }} AS rejections
  WHERE motivo IN {{ not_data }}
  GROUP BY camada, projeto, tabela, data_particao
),

strayed AS (
  SELECT camada, projeto, tabela, data_particao, TRUE AS strays
  FROM {{ ctl('volume') }}
  WHERE data_particao >= {{ since }} AND situacao IN ('QUEDA', 'ALTA') AND NOT aceito_flag
),

loads AS (
  SELECT
    camada,
    projeto,
    tabela,
    data_particao,
    atraso_agendado_horas AS delay,
    COALESCE(
      strays
        OR linhas_recebidas != linhas_origem
        OR valor_recebido != valor_origem
        OR linhas_alteradas > 0,
      FALSE
    ) AS incomplete,
    linhas_origem - linhas_filtradas - COALESCE(not_data, 0) AS in_scope,
    linhas_rejeitadas - COALESCE(not_data, 0) AS rejected
  FROM indicators
  LEFT JOIN harmless USING (camada, projeto, tabela, data_particao)
  LEFT JOIN strayed USING (camada, projeto, tabela, data_particao)
)

SELECT *
FROM first_attempts
LEFT JOIN loads USING (camada, projeto, tabela)
