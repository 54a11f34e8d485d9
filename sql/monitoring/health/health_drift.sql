-- One row for each change, however many loads showed it.
WITH changes AS (
  SELECT
    projeto,
    table_name,
    issue_type,
    severity,
    column_name,
    ANY_VALUE(detail HAVING MAX detected_at) AS latest_detail,
    MAX(detected_at) AS last_seen,
    SUM(affected_rows) AS total_rows
  FROM {{ ctl('schema_audits') }}
  WHERE detected_at >= {{ since }}
  GROUP BY projeto, table_name, issue_type, severity, column_name
)

SELECT *
FROM changes
ORDER BY
  severity = 'FAIL' DESC, issue_type = 'failed_cast', severity = 'WARN' DESC, last_seen DESC,
  table_name, projeto, column_name
