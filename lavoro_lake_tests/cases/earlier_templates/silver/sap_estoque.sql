-- Quantities are kept by storage location and values by plant. Each location gets its share of
-- the value, and the valuation row keeps the rest (goods in transit, or with third parties), so
-- that the day adds up to SALK3.
WITH avaliacoes AS (
  SELECT
    *,
    {{ sap_code('MATNR') }} AS produto,
    {{ text('BWKEY') }} AS area,
    -- Under split valuation, the row with no type already totals the others.
    {{ text('BWTAR') }} IS NULL AS total
  FROM {{ bronze('mbew') }}
),

depositos AS (
  SELECT
    {{ sap_code('MATNR') }} AS produto,
    {{ text('WERKS') }} AS filial,
    COALESCE({{ text('T001W_BWKEY') }}, {{ text('WERKS') }}) AS area,
    {{ text('LGORT') }} AS armazem,
    LABST + INSME + SPEME AS quantidade,
    {{ origin() }}
  FROM {{ bronze('mard') }}
),

acumulados AS (
  SELECT
    depositos.*,
    avaliacoes.SALK3,
    avaliacoes.LBKUM,
    avaliacoes.T001_WAERS,
    SUM(quantidade) OVER (
      PARTITION BY depositos.brz_day, depositos.produto, depositos.area ORDER BY filial, armazem
    ) AS acumulado
  FROM depositos
  LEFT JOIN avaliacoes
    ON avaliacoes.brz_day = depositos.brz_day
    AND avaliacoes.produto = depositos.produto
    AND avaliacoes.area = depositos.area
    AND avaliacoes.total
),

-- Rounding the running total, and not each share, loses no centavo.
rateados AS (
  SELECT
    *,
    COALESCE(
      ROUND(SAFE_DIVIDE(SALK3 * acumulado, LBKUM), 2)
      - ROUND(SAFE_DIVIDE(SALK3 * (acumulado - quantidade), LBKUM), 2),
      0
    ) AS valor
  FROM acumulados
),

distribuido AS (
  SELECT brz_day AS dia, produto, area, SUM(quantidade) AS quantidade, SUM(valor) AS valor
  FROM rateados
  GROUP BY dia, produto, area
),

saldos AS (
  SELECT
    filial, armazem, produto, quantidade, valor, SALK3, T001_WAERS,
    IF(quantidade = 0, 'SEM_SALDO', NULL) AS motivo_filtro,
    {{ origin() }}
  FROM rateados

  UNION ALL

  SELECT
    avaliacoes.area,
    CAST(NULL AS STRING),
    avaliacoes.produto,
    LBKUM - COALESCE(quantidade, 0),
    SALK3 - COALESCE(valor, 0),
    SALK3,
    T001_WAERS,
    CASE
      WHEN NOT total THEN 'TIPO_DE_AVALIACAO'
      WHEN LBKUM = COALESCE(quantidade, 0) AND SALK3 = COALESCE(valor, 0) THEN 'RATEADO_NOS_DEPOSITOS'
      -- Goods that SAP counts and does not value have a valuation row of zeros.
      WHEN LBKUM = 0 AND SALK3 = 0 THEN 'SEM_SALDO'
    END,
    {{ origin() }}
  FROM avaliacoes
  LEFT JOIN distribuido
    ON distribuido.dia = brz_day
    AND distribuido.produto = avaliacoes.produto
    AND distribuido.area = avaliacoes.area
    AND total
)

SELECT
  {{ id('filial', "COALESCE(armazem, '')", 'produto') }} AS estoque_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_referencia,
  armazem,
  {{ id('produto') }} AS produto_id,
  quantidade,
  valor AS valor_total,
  motivo_filtro,
  TRIM(T001_WAERS) AS moeda,
  COALESCE(SALK3, 0) != 0 AS tem_custo,
  {{ origin() }}
FROM saldos
