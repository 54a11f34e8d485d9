-- One row for each change, however many loads showed it.
WITH first_loads AS (
  SELECT projeto, tabela AS table_name, MIN(primeira_publicacao_em) AS first_load
  FROM {{ ctl('execucao_diaria') }}
  WHERE camada = 'bronze'
  GROUP BY projeto, tabela
),

changes AS (
  SELECT
    projeto,
    table_name,
    issue_type,
    severity,
    column_name,
    ANY_VALUE(detail HAVING MAX detected_at) AS latest_detail,
    MAX(detected_at) AS last_seen,
    SUM(affected_rows) AS total_rows,
    -- An optional column that the first load already lacked never changed.
    LOGICAL_AND(
      severity = 'WARN'
      AND issue_type IN ('missing_column', 'missing_table')
      AND COALESCE(detected_at <= first_load, TRUE)
    ) AS from_the_start
  FROM {{ ctl('schema_audits') }}
  LEFT JOIN first_loads USING (projeto, table_name)
  WHERE detected_at >= {{ since }}
  GROUP BY projeto, table_name, issue_type, severity, column_name
)

SELECT *
FROM changes
ORDER BY
  severity = 'FAIL' DESC, issue_type = 'failed_cast', severity = 'WARN' DESC, last_seen DESC,
  table_name, projeto, column_name
