-- The old attempts that nothing reads: neither their day's last, nor its last published, nor the
-- one that repaired a difference.
WITH superseded AS (
  SELECT execucao_id, camada, projeto, tabela, data_particao, concluida_em
  FROM {{ ctl('execucao') }}
  WHERE TRUE
    {% if days %}
    AND data_particao IN {{ days }}
    {% endif %}
  QUALIFY concluida_em < {{ detail_since }}
    AND sequencia < MAX(sequencia) OVER same_day
    AND (versao IS NULL OR sequencia < MAX(IF(versao IS NULL, 0, sequencia)) OVER same_day)
  WINDOW same_day AS (PARTITION BY camada, projeto, tabela, data_particao)
),

repairs AS (
  SELECT DISTINCT
    camada, projeto, tabela, data_particao, recarregada_em AS concluida_em, TRUE AS is_repair
  FROM {{ ctl('reconciliacao') }}
)

SELECT execucao_id, data_particao
FROM superseded
LEFT JOIN repairs USING (camada, projeto, tabela, data_particao, concluida_em)
WHERE is_repair IS NULL
