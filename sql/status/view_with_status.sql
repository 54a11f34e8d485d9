-- A view's rows, with the status of their day. A day that its checks have not seen is stale.
SELECT
  {{ columns | names('returned') }},
  COALESCE(status.confiavel_flag, FALSE) AS confiavel_flag,
  IF(status.data_particao IS NULL, 'DESATUALIZADA', status.ressalvas) AS ressalvas
FROM ({{ query }}) AS returned
LEFT JOIN (
  SELECT data_particao, confiavel_flag, ressalvas
  FROM {{ ctl('publicacao') }}
  WHERE {{ is_one_of([table.id]) }}
) AS status ON status.data_particao = {{ [table.day_column] | names('returned') }}
