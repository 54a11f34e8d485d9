-- One row if the run failed or held some day.
SELECT run_id
FROM {{ ctl('execucao') }}
WHERE run_id = {{ run_id }} AND situacao IN ('RETIDA', 'FALHA')
LIMIT 1
