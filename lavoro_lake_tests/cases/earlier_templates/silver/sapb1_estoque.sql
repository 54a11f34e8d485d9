WITH saldos AS (
  SELECT
    *,
    COALESCE(
      {% if options.stock_cost == 'warehouse' %}
      -- The ERP's own total comes first: FIFO and batch valuation leave AvgPrice at zero.
      NULLIF(StockValue, 0),
      OnHand * NULLIF(AvgPrice, 0),
      {% endif %}
      OnHand * NULLIF(Item_AvgPrice, 0)
    ) AS valor
  FROM {{ bronze('oitw') }}
)

SELECT
  {{ id(text('WhsCode'), text('ItemCode')) }} AS estoque_id,
  {{ company.name | upper }} AS empresa,
  {{ b1_branch('BPLid') }} AS filial,
  brz_day AS data_referencia,
  {{ text('WhsCode') }} AS armazem,
  {{ id(text('ItemCode')) }} AS produto_id,
  COALESCE(OnHand, 0) AS quantidade,
  COALESCE(valor, 0) AS valor_total,
  CASE
    WHEN brz_anomaly IS NOT NULL THEN NULL
    WHEN InvntItem = 'N' THEN 'ITEM_SEM_ESTOQUE'
    -- OITW has a row for every item in every warehouse.
    WHEN COALESCE(OnHand, 0) = 0 AND COALESCE(valor, 0) = 0 THEN 'SEM_SALDO'
  END AS motivo_filtro,
  valor IS NOT NULL AS tem_custo,
  {{ origin() }}
FROM saldos
