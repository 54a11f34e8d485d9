WITH produtos AS (
  SELECT
    *,
    {{ protheus_part('B1_FILIAL') }} AS filial,
    {{ text('B1_COD') }} AS codigo,
    {{ text('B1_GRUPO') }} AS codigo_grupo
  FROM {{ bronze('sb1') }}
)

SELECT
  {{ id(protheus_key('filial', 'codigo')) }} AS produto_id,
  {{ company.name | upper }} AS empresa,
  brz_day AS data_referencia,
  codigo,
  {{ text('B1_DESC') }} AS descricao,
  COALESCE({{ text('grupos.BM_DESC') }}, codigo_grupo) AS grupo,
  {{ text('B1_UM') }} AS unidade,
  {{ digits('B1_POSIPI') }} AS ncm,
  {{ protheus_active('B1_MSBLQL') }} AS ativo_flag,
  IF({{ protheus_deleted() }}, 'EXCLUIDO_NO_ERP', NULL) AS motivo_filtro,
  {{ origin() }}
FROM produtos
{{ protheus_join(
  'grupos', 'produtos', 'codigo_grupo',
  bronze('sbm', lookup=true), 'BM_FILIAL', text('BM_GRUPO'), ['BM_DESC']
) }}
