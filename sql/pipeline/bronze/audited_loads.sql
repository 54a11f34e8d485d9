SELECT DISTINCT brz_load_id
FROM {{ ctl('schema_audits') }}
WHERE table_name = {{ table.name }} AND projeto = {{ table.project }}
