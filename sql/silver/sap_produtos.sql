-- The NCM is kept for each plant. Plants should agree; if they do not, the lowest code is taken.
WITH ncms AS (
  SELECT
    brz_day AS dia,
    {{ sap_code('MATNR') }} AS produto,
    MIN({{ digits('STEUC') }}) AS ncm
  FROM {{ bronze('marc', lookup=true) }}
  GROUP BY dia, produto
)

SELECT
  {{ id(sap_code('MATNR')) }} AS produto_id,
  {{ company.name | upper }} AS empresa,
  brz_day AS data_referencia,
  {{ sap_code('MATNR') }} AS codigo,
  {{ text('MAKT_MAKTX') }} AS descricao,
  COALESCE({{ text('T023T_WGBEZ') }}, {{ text('MATKL') }}) AS grupo,
  {{ text('MEINS') }} AS unidade,
  ncm,
  NOT {{ sap_flag('LVORM') }} AS ativo_flag,
  {{ origin() }}
FROM {{ bronze('mara') }} AS mara
LEFT JOIN ncms ON ncms.dia = brz_day AND ncms.produto = {{ sap_code('MATNR') }}
