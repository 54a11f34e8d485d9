SELECT
  {{ id('CAST(SlpCode AS STRING)') }} AS vendedor_id,
  {{ company.name | upper }} AS empresa,
  brz_day AS data_referencia,
  CAST(SlpCode AS STRING) AS codigo,
  {{ text('SlpName') }} AS vendedor,
  CAST(NULL AS STRING) AS supervisor,
  CAST(NULL AS STRING) AS gerente,
  COALESCE(Active, 'Y') != 'N' AS ativo_flag,
  IF(SlpCode = -1, 'SEM_VENDEDOR', NULL) AS motivo_filtro,
  {{ origin() }}
FROM {{ bronze('oslp') }}
