WITH found AS (
  SELECT
    *,
    MIN(IF(tipo = 'DESFEITA', verificada_em, NULL)) OVER (
      PARTITION BY projeto, tabela, data_particao, filial, extraida_em
      ORDER BY verificada_em
      ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
    ) AS desfeita_em
  FROM {{ ctl('diferencas') }}
),

days AS (
  SELECT DISTINCT
    comparacao_id, verificada_em, extraida_em, camada, projeto, tabela, data_particao,
    STRPOS(dias_a_recarregar, CAST(data_particao AS STRING)) > 0 AS needs_new_load
  FROM {{ ctl('diferencas') }} AS differences
  LEFT JOIN (
    SELECT comparacao_id, dias_a_recarregar FROM {{ ctl('comparacoes') }}
  ) AS comparisons USING (comparacao_id)
),

reloads AS (
  SELECT comparacao_id, data_particao, MIN(loads.concluida_em) AS recarregada_em
  FROM days
  JOIN {{ ctl('execucao') }} AS loads USING (camada, projeto, tabela, data_particao)
  WHERE loads.versao IS NOT NULL
    AND loads.concluida_em >= days.verificada_em
    -- Publishing the same load again repairs nothing.
    AND loads.extraction_timestamp IS DISTINCT FROM days.extraida_em
    -- Nor does releasing a held load, if the source was already known to differ from that one too.
    AND NOT COALESCE(needs_new_load AND loads.extraction_timestamp < days.verificada_em, FALSE)
  GROUP BY comparacao_id, data_particao
)

SELECT found.* EXCEPT (desfeita_em), reloads.recarregada_em, found.desfeita_em
FROM found
LEFT JOIN reloads
  ON reloads.comparacao_id = found.comparacao_id AND reloads.data_particao = found.data_particao
WHERE found.tipo != 'DESFEITA'
