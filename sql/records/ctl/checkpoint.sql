-- Each table's checkpoint, with the days that have been committed after it.
{% set asked %}{% if tables is not none %}AND {{ is_one_of(tables) }}{% endif %}{% endset %}
WITH since AS (
  SELECT
    camada,
    projeto,
    tabela,
    MAX(sequencia) AS commits,
    LOGICAL_OR(execucao_id = ultima_execucao_id) AS has_last_commit,
    STRING_AGG(
      DISTINCT IF(sequencia > ultima_sequencia, CAST(data_particao AS STRING), NULL), ' '
    ) AS tail
  FROM {{ ctl('execucao') }}
  JOIN {{ ctl('execucao_consolidada') }} USING (camada, projeto, tabela)
  WHERE sequencia >= ultima_sequencia {{ asked | sql }}
  GROUP BY camada, projeto, tabela
)

SELECT saved.*, since.tail, COALESCE(since.commits, 0) AS commits
FROM {{ ctl('execucao_consolidada') }} AS saved
LEFT JOIN since USING (camada, projeto, tabela)
-- If ctl.execucao was lost or put back from an old copy, its sequences may mean other commits.
WHERE (ultima_sequencia = 0 OR has_last_commit) {{ asked | sql }}
