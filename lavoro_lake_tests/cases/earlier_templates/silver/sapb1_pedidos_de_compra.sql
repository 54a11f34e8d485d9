WITH linhas AS (
  SELECT
    *,
    -- LineTotal is in reais, whatever the currency of Price.
    LineTotal - {{ b1_discount_share('LineTotal', 'DocEntry') }} AS valor,
    -- A line closed by hand may keep its OpenQty.
    COALESCE(LineStatus = 'C' OR Header_DocStatus = 'C', FALSE) AS encerrado,
    COALESCE({{ text('Header_DocCur') }}, {{ text('Currency') }}, 'R$') AS codigo_moeda
  FROM {{ bronze('por1') }}
)

SELECT
  {{ id('CAST(DocEntry AS STRING)', 'CAST(LineNum AS STRING)') }} AS pedido_id,
  {{ company.name | upper }} AS empresa,
  {{ b1_branch('Header_BPLId') }} AS filial,
  brz_day AS data_referencia,
  Header_DocDate AS data_emissao,
  ShipDate AS data_entrega,
  CAST(COALESCE(Header_DocNum, DocEntry) AS STRING) AS numero_pedido,
  {{ id(text('Header_CardCode')) }} AS fornecedor_id,
  {{ id(text('ItemCode')) }} AS produto_id,
  CASE
    WHEN encerrado THEN 'ENCERRADO'
    WHEN Header_Confirmed = 'N' THEN 'BLOQUEADO'
    ELSE 'ABERTO'
  END AS situacao,
  CASE codigo_moeda
    {% for code, iso in options.currency_codes.items() %}
    WHEN {{ code }} THEN {{ iso }}
    {% endfor %}
    ELSE codigo_moeda
  END AS moeda,
  {{ b1_stock_units('Quantity') }} AS quantidade,
  IF(encerrado, 0, {{ b1_stock_units('OpenQty') }}) AS quantidade_em_aberto,
  valor AS valor_total,
  CASE
    WHEN encerrado THEN 0
    WHEN Quantity != 0 THEN valor * OpenQty / Quantity
    -- A service has no quantity.
    ELSE COALESCE(SAFE_DIVIDE(valor * OpenSum, LineTotal), valor)
  END AS valor_em_aberto,
  CASE
    WHEN Header_CANCELED IN ('Y', 'C') THEN 'CANCELADO'
    WHEN encerrado AND Header_DocDate < brz_day THEN 'ENCERRADO_ANTES_DO_LAKE'
  END AS motivo_filtro,
  {{ origin() }}
FROM linhas
