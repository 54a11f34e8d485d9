-- An item has many schedule lines, so they are summed before the join.
WITH remessas AS (
  SELECT
    brz_day AS dia,
    {{ sap_code('EBELN') }} AS pedido,
    {{ sap_code('EBELP') }} AS item,
    SUM(WEMNG) AS recebido,
    COALESCE(MIN(IF(WEMNG < MENGE, {{ sap_date('EINDT') }}, NULL)), MAX({{ sap_date('EINDT') }}))
      AS data_entrega,
    LOGICAL_AND(brz_anomaly IS NULL) AS detalhes_legiveis
  FROM {{ bronze('eket') }}
  GROUP BY dia, pedido, item
),

itens AS (
  SELECT
    ekpo.*,
    {{ sap_code('EBELN') }} AS numero_pedido,
    {{ sap_code('EKKO_LIFNR') }} AS fornecedor,
    {{ sap_code('MATNR') }} AS produto,
    {{ sap_date('EKKO_BEDAT') }} AS data_emissao,
    data_entrega,
    detalhes_legiveis,
    IF({{ sap_flag('RETPO') }}, -1, 1) AS sinal,
    IF({{ sap_flag('ELIKZ') }}, 0, GREATEST(MENGE - COALESCE(recebido, 0), 0)) AS por_receber,
    -- From the order's unit to the stock's.
    COALESCE(NULLIF(UMREZ, 0), 1) AS numerador,
    COALESCE(NULLIF(UMREN, 0), 1) AS denominador,
    -- NETWR, and not NETPR, which is the price of PEINH units.
    {{ sap_reais('NETWR', 'EKKO_WAERS', 'EKKO_WKURS') }} AS reais
  FROM {{ bronze('ekpo') }} AS ekpo
  LEFT JOIN remessas
    ON remessas.dia = brz_day
    AND remessas.pedido = {{ sap_code('EBELN') }}
    AND remessas.item = {{ sap_code('EBELP') }}
)

SELECT
  {{ id('numero_pedido', sap_code('EBELP')) }} AS pedido_id,
  {{ company.name | upper }} AS empresa,
  COALESCE({{ text('WERKS') }}, {{ text('EKKO_BUKRS') }}) AS filial,
  brz_day AS data_referencia,
  data_emissao,
  data_entrega,
  numero_pedido,
  {{ id('fornecedor') }} AS fornecedor_id,
  {{ id('produto') }} AS produto_id,
  CASE
    WHEN por_receber = 0 THEN 'ENCERRADO'
    WHEN TRIM(LOEKZ) = 'S' OR {{ sap_flag('EKKO_FRGRL') }} THEN 'BLOQUEADO'
    ELSE 'ABERTO'
  END AS situacao,
  {{ text('EKKO_WAERS') }} AS moeda,
  sinal * MENGE * numerador / denominador AS quantidade,
  sinal * por_receber * numerador / denominador AS quantidade_em_aberto,
  sinal * reais AS valor_total,
  IF(por_receber = 0, 0, SAFE_DIVIDE(sinal * reais * por_receber, MENGE)) AS valor_em_aberto,
  CASE
    -- The same tables hold contracts, scheduling agreements and requests for quotation.
    WHEN {{ text('EKKO_BSTYP') }} != 'F' THEN 'NAO_E_PEDIDO'
    WHEN TRIM(LOEKZ) = 'L' OR TRIM(EKKO_LOEKZ) = 'L' THEN 'EXCLUIDO_NO_ERP'
    -- Its sub-items carry the same value.
    WHEN {{ sap_flag('STAPO') }} THEN 'ITEM_ESTATISTICO'
    WHEN fornecedor IS NULL AND (TRIM(EKKO_BSART) = 'UB' OR {{ text('EKKO_RESWK') }} IS NOT NULL)
      THEN 'TRANSFERENCIA'
    WHEN data_emissao < brz_day AND por_receber = 0 THEN 'ENCERRADO_ANTES_DO_LAKE'
  END AS motivo_filtro,
  {{ sap_has_rate('EKKO_WAERS', 'EKKO_WKURS') }} AS tem_taxa,
  {{ text('EKKO_BSTYP') }} AS tipo,
  detalhes_legiveis,
  {{ origin() }}
FROM itens
