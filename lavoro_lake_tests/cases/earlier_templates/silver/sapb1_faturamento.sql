{% set on_delivery = options.future_delivery == 'delivery' %}
-- Each kind of document numbers its own DocEntry, so the kind is part of every key.
WITH linhas AS (
  {% for kind in ['inv', 'rin', 'dln'] %}
  SELECT {{ kind | upper }} AS documento, * FROM {{ bronze(kind ~ '1') }}
  {% if not loop.last %}UNION ALL{% endif +%}
  {% endfor %}
),

impostos AS (
  SELECT
    brz_day,
    documento,
    DocEntry,
    LineNum,
    SUM(IF(sobre_a_venda, TaxSum, 0)) AS sobre_a_venda,
    SUM(IF(sobre_a_venda AND TaxInPrice = 'N', TaxSum, 0)) AS fora_do_preco,
    LOGICAL_AND(TaxSum = 0 OR conhecido) AS impostos_conhecidos,
    LOGICAL_AND(brz_anomaly IS NULL) AS detalhes_legiveis
  FROM (
    {% for kind in ['inv', 'rin', 'dln'] if on_delivery or kind != 'dln' %}
    SELECT
      {{ kind | upper }} AS documento,
      {{ text('NfTaxCode') }} IN {{ options.price_taxes }} AS sobre_a_venda,
      COALESCE({{ text('NfTaxCode') }} IN {{ options.price_taxes + options.other_taxes }}, FALSE)
        AS conhecido,
      *
    FROM {{ bronze(kind ~ '4') }}
    {% if not loop.last %}UNION ALL{% endif +%}
    {% endfor %}
  ) AS por_imposto
  WHERE COALESCE(RelateType, 1) = 1  -- The others tax freight, which has line numbers of its own.
  GROUP BY brz_day, documento, DocEntry, LineNum
),

-- A customer newer than the day's snapshot is taken from the newest one.
clientes AS (
  SELECT brz_day, cliente_id, cpf_cnpj
  FROM {{ silver('clientes', lookup=true, or_newer=true) }}
  WHERE cpf_cnpj IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (PARTITION BY brz_day, cliente_id ORDER BY brz_snapshot_day) = 1
),

classificadas AS (
  SELECT
    *,
    IF(documento = 'RIN', -1, 1) AS sinal,
    {{ digits('CFOPCode') }} AS cfop,
    {{ id(text('Header_CardCode')) }} AS cliente_id,
    -- The customer pays only the tax on such a line, except that a delivery was paid in advance.
    COALESCE(TaxOnly = 'Y' AND documento != 'DLN', FALSE) AS so_imposto,
    COALESCE(documento = 'INV' AND Header_isIns = 'Y', FALSE) AS reserva,
    COALESCE(BaseType = 13 AND Base_isIns = 'Y', FALSE) AS baseada_em_reserva
  FROM linhas
),

descontadas AS (
  SELECT
    *,
    LineTotal - IF(
      documento = 'DLN',
      -- Only some of a delivery's lines are read, so its DiscSum is not theirs alone.
      ROUND(LineTotal * COALESCE(Header_DiscPrcnt, 0) / 100, 2),
      {{ b1_discount_share('IF(so_imposto, 0, LineTotal)', 'documento, DocEntry') }}
    ) AS valor
  FROM classificadas
)

SELECT
  {{ id('documento', 'CAST(DocEntry AS STRING)', 'CAST(LineNum AS STRING)') }} AS faturamento_id,
  {{ company.name | upper }} AS empresa,
  {{ b1_branch('Header_BPLId') }} AS filial,
  brz_day AS data_emissao,
  IF(documento = 'RIN', 'DEVOLUCAO', 'VENDA') AS tipo_operacao,
  CAST(COALESCE(NULLIF(Header_Serial, 0), Header_DocNum) AS STRING) AS numero_documento,
  cfop,
  cliente_id,
  {{ id(text('ItemCode')) }} AS produto_id,
  {{ id('CAST(NULLIF(Header_SlpCode, -1) AS STRING)') }} AS vendedor_id,
  -- A credit without a stock movement corrects a price, and nothing comes back.
  IF(documento = 'RIN' AND NoInvtryMv = 'Y', 0, sinal * {{ b1_stock_units('Quantity') }})
    AS quantidade,
  sinal * (valor + COALESCE(fora_do_preco, 0)) AS valor_total,
  sinal * (valor + COALESCE(fora_do_preco, 0) - COALESCE(sobre_a_venda, VatSum, 0)) AS valor_liquido,
  {{ in_group('cpf_cnpj') }} AS intragrupo_flag,
  CASE
    -- C is the twin that cancels a Y, with the same positive total.
    WHEN Header_CANCELED = 'Y' THEN 'CANCELADO'
    WHEN Header_CANCELED = 'C' THEN 'DOCUMENTO_DE_CANCELAMENTO'
    WHEN documento = 'RIN' AND BaseType = 203 THEN 'ESTORNO_DE_ADIANTAMENTO'
    WHEN so_imposto THEN 'SO_IMPOSTO'
    {% if on_delivery %}
    WHEN reserva THEN 'FATURAMENTO_ANTECIPADO'
    {% else %}
    WHEN documento = 'DLN' THEN 'ENTREGA_JA_FATURADA'
    {% endif %}
    {% if options.lines_without_cfop == 'ignore' %}
    WHEN cfop IS NULL THEN 'SEM_CFOP'
    {% endif %}
    WHEN {{ cfop_is_no_revenue('cfop') }} THEN 'CFOP_SEM_RECEITA'
  END AS motivo_filtro,
  {{ cfop_is_classified('cfop') }} AS cfop_classificado,
  Header_CANCELED AS cancelado,
  sobre_a_venda IS NOT NULL OR COALESCE(VatSum, 0) = 0 AS impostos_detalhados,
  impostos_conhecidos,
  detalhes_legiveis,
  {{ on_delivery }} AND documento = 'RIN' AND baseada_em_reserva AS devolve_faturamento_antecipado,
  {{ origin() }}
FROM descontadas
LEFT JOIN impostos USING (brz_day, documento, DocEntry, LineNum)
LEFT JOIN clientes USING (brz_day, cliente_id)
