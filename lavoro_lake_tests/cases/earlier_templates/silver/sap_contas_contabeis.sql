-- A client holds many charts, and they repeat account numbers. T001 says which is the company's.
WITH planos AS (
  SELECT DISTINCT brz_day AS dia, {{ text('KTOPL') }} AS plano
  FROM {{ bronze('t001', lookup=true) }}
  WHERE TRIM(WAERS) = 'BRL'
)

SELECT
  {{ id(sap_code('SAKNR')) }} AS conta_id,
  {{ company.name | upper }} AS empresa,
  brz_day AS data_referencia,
  {{ sap_code('SAKNR') }} AS codigo,
  {{ text('SKAT_TXT50') }} AS descricao,
  -- SAP's chart is flat, and gives an account no side.
  CAST(NULL AS STRING) AS conta_superior_id,
  TRUE AS analitica_flag,
  CAST(NULL AS STRING) AS natureza,
  {% if options.chart_of_accounts %}
  IF({{ text('KTOPL') }} != {{ options.chart_of_accounts }}, 'OUTRO_PLANO_DE_CONTAS', NULL) AS motivo_filtro,
  {% else %}
  IF(planos.plano IS NULL AND com_plano.dia IS NOT NULL, 'OUTRO_PLANO_DE_CONTAS', NULL) AS motivo_filtro,
  {% endif %}
  {{ origin() }}
FROM {{ bronze('ska1') }} AS ska1
LEFT JOIN planos ON planos.dia = brz_day AND planos.plano = {{ text('KTOPL') }}
LEFT JOIN (SELECT DISTINCT dia FROM planos) AS com_plano ON com_plano.dia = brz_day
