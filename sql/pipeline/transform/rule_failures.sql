-- The rows that broke a rule, for ctl.ocorrencias.
SELECT {{ columns | names }}
FROM (
  SELECT
    {{ execution_id }} AS execucao_id,
    {{ table.layer.value }} AS camada,
    {{ table.project }} AS projeto,
    {{ table.name }} AS tabela,
    _day AS data_particao,
    _reason AS motivo,
    IF(_reason = {{ duplicate }}, RTRIM(CONCAT(_reason, ' ', COALESCE(_broken, ''))), _broken)
      AS regras,
    IF(_reason IN {{ not_records }}, NULL, {{ key }}) AS chave,
    NULLIF(_values, '{}') AS valores,
    {% if amount %}
    IF(_reason IN {{ not_records }}, NULL, CAST({{ amount | name }} AS NUMERIC)) AS valor,
    {% else %}
    CAST(NULL AS NUMERIC) AS valor,
    {% endif %}
    _across_days AS entre_dias_flag,
    {% if table.layer.value == 'silver' %}
    brz_source_file,
    brz_load_id,
    brz_row
    {% else %}
    CAST(NULL AS STRING) AS brz_source_file,
    CAST(NULL AS STRING) AS brz_load_id,
    CAST(NULL AS INT64) AS brz_row
    {% endif %}
  FROM {{ judged }}
  WHERE {{ among('_day', days) }} AND (_reason IS NOT NULL OR _broken IS NOT NULL)
) AS found
{% if restated %}
UNION ALL
-- A restated day was not judged again, so its other rule failures carry over.
SELECT {{ columns | names }}
FROM (
  SELECT * REPLACE ({{ execution_id }} AS execucao_id)
  FROM {{ ctl('ocorrencias') }}
  WHERE NOT entre_dias_flag AND data_particao IN {{ restated | list }} AND (FALSE
    {% for day, attempt in restated.items() %}
    OR (data_particao = {{ day }} AND execucao_id = {{ attempt.execution_id }})
    {% endfor %}
  )
) AS carried
{% endif %}
