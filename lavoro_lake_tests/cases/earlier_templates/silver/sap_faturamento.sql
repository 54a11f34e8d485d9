{% macro reais(amount) %}{{ sap_reais(amount, 'VBRK_WAERK', 'VBRK_KURRF') }}{% endmacro %}
-- A cancellation takes the notas of what it cancels, so that it undoes exactly that.
WITH linhas_das_notas AS (
  SELECT
    FALSE AS do_estornado, REFKEY, REFITM, DOCNUM, CFOP,
    J_1BNFDOC_CANCEL, J_1BNFSTX_TAXVAL, J_1BNFSTX_STATTX, brz_day, brz_anomaly
  FROM {{ bronze('j_1bnflin') }}

  UNION ALL

  SELECT
    TRUE, VBELN, J_1BNFLIN_REFITM, J_1BNFLIN_DOCNUM, J_1BNFLIN_CFOP,
    J_1BNFDOC_CANCEL, J_1BNFSTX_TAXVAL, J_1BNFSTX_STATTX, brz_day, brz_anomaly
  FROM {{ bronze('estornos') }}
),

-- An item whose nota fiscal was issued again has two: the live one, or else the last, decides.
notas AS (
  SELECT
    brz_day AS dia,
    {{ sap_code('REFKEY') }} AS documento,
    {{ sap_code('REFITM') }} AS item,
    do_estornado,
    SAFE_CAST(TRIM(DOCNUM) AS INT64) AS nota,
    MAX(CFOP) AS codigo_fiscal,
    LOGICAL_OR({{ sap_flag('J_1BNFDOC_CANCEL') }}) AS cancelada,
    -- A statistical tax is shown on the nota, and not charged.
    SUM(IF({{ sap_flag('J_1BNFSTX_STATTX') }}, 0, J_1BNFSTX_TAXVAL)) AS impostos_somados,
    LOGICAL_AND(brz_anomaly IS NULL) AS detalhes_legiveis
  FROM linhas_das_notas
  GROUP BY dia, documento, item, do_estornado, nota
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY dia, documento, item ORDER BY do_estornado DESC, cancelada, nota DESC
  ) = 1
),

-- A customer newer than the day's snapshot is taken from the newest one.
clientes AS (
  SELECT
    brz_day AS dia,
    {{ sap_code('KUNNR') }} AS cliente,
    {{ text('VBUND') }} IS NOT NULL OR {{ in_group(document('STCD1')) }} AS do_grupo
  FROM {{ bronze('kna1', lookup=true, or_newer=true) }}
  QUALIFY ROW_NUMBER() OVER (PARTITION BY dia, cliente ORDER BY brz_snapshot_day, brz_row) = 1
),

itens AS (
  SELECT
    vbrp.*,
    {{ sap_code('VBELN') }} AS numero_documento,
    {{ sap_code('VBRK_KUNAG') }} AS cliente,
    {{ sap_code('MATNR') }} AS produto,
    -- An item may name a seller of its own, in place of the document's.
    COALESCE(
      NULLIF({{ sap_code('VBPA_ITEM_' ~ options.seller_column) }}, '0'),
      NULLIF({{ sap_code('VBPA_' ~ options.seller_column) }}, '0')
    ) AS vendedor,
    {{ text('VBRK_VBTYP') }} AS tipo,
    {{ text('VBRK_SFAKN') }} IS NOT NULL OR TRIM(VBRK_VBTYP) IN ('N', 'S') AS estorno,
    -- An invoice may take goods back in one of its items.
    CASE TRIM(VBRK_VBTYP)
      WHEN 'M' THEN {{ sap_flag('SHKZG') }}
      WHEN 'N' THEN {{ sap_flag('ESTORNADO_SHKZG') }}
      ELSE FALSE
    END AS item_devolvido,
    -- SAP adds two letters to a CFOP.
    SUBSTR(REPLACE({{ text('codigo_fiscal') }}, '.', ''), 1, 4) AS cfop,
    notas.dia IS NOT NULL AS tem_nota,
    COALESCE(notas.cancelada, FALSE) AS nota_cancelada,
    detalhes_legiveis,
    -- MWSBP also holds IPI and ICMS-ST, which are no part of the price. The nota has them in reais.
    COALESCE(impostos_somados, 0) AS fora_do_preco
  FROM {{ bronze('vbrp') }} AS vbrp
  LEFT JOIN notas
    ON notas.dia = brz_day
    AND notas.documento = {{ sap_code('VBELN') }}
    AND notas.item = {{ sap_code('POSNR') }}
),

-- Amounts are positive on every document. A cancelled invoice and its cancellation both stay.
assinados AS (
  SELECT
    *,
    IF(tipo IN ('N', 'O', '6'), -1, 1) * IF(item_devolvido, -1, 1) AS sinal,
    {% if options.netwr_includes_taxes %}
    {{ reais('NETWR') }} AS bruto,
    {{ reais('NETWR - COALESCE(MWSBP, 0)') }} + fora_do_preco AS liquido
    {% else %}
    {{ reais('NETWR + COALESCE(MWSBP, 0)') }} - fora_do_preco AS bruto,
    {{ reais('NETWR') }} AS liquido
    {% endif %}
  FROM itens
)

SELECT
  {{ id('numero_documento', sap_code('POSNR')) }} AS faturamento_id,
  {{ company.name | upper }} AS empresa,
  COALESCE({{ text('WERKS') }}, {{ text('VBRK_BUKRS') }}) AS filial,
  brz_day AS data_emissao,
  CASE
    WHEN estorno THEN 'ESTORNO'
    WHEN sinal < 0 THEN 'DEVOLUCAO'
    WHEN tipo = 'P' THEN 'COMPLEMENTO'
    ELSE 'VENDA'
  END AS tipo_operacao,
  numero_documento,
  cfop,
  {{ id('assinados.cliente') }} AS cliente_id,
  {{ id('produto') }} AS produto_id,
  {{ id('vendedor') }} AS vendedor_id,
  sinal * COALESCE(FKLMG, FKIMG) AS quantidade,
  sinal * bruto AS valor_total,
  sinal * liquido AS valor_liquido,
  tipo IN ('5', '6') OR COALESCE(do_grupo, FALSE) AS intragrupo_flag,
  CASE
    WHEN tipo = 'U' THEN 'PRO_FORMA'
    WHEN tipo IN ('3', '4') THEN 'LISTA_DE_FATURAS'
    WHEN {{ sap_flag('VBRK_DRAFT') }} THEN 'RASCUNHO'
    WHEN TRIM(VBRK_FKTYP) = 'P' THEN 'ADIANTAMENTO'
    -- Such an item, as a kit's component, is not in the document's total.
    WHEN {{ text('KOWRR') }} IS NOT NULL THEN 'ITEM_ESTATISTICO'
    -- With no nota fiscal, as on a credit memo for a rebate, the document's type alone decides.
    WHEN {{ cfop_is_no_revenue('cfop') }} THEN 'CFOP_SEM_RECEITA'
  END AS motivo_filtro,
  COALESCE(tipo, '') AS tipo,
  {{ cfop_is_classified('cfop') }} AS cfop_classificado,
  detalhes_legiveis,
  -- To the real, since a rate's rounding may leave a few centavos.
  fora_do_preco = 0 OR ROUND(bruto - liquido) >= 0 AS impostos_coerentes,
  NOT tem_nota AND (tipo = 'M' OR MWSBP != 0) AS falta_nota,
  {{ sap_has_rate('VBRK_WAERK', 'VBRK_KURRF') }} AS tem_taxa,
  nota_cancelada AND NOT estorno AND NOT {{ sap_flag('VBRK_FKSTO') }} AS falta_estorno,
  TRIM(VBRK_RFBSK) AS contabilizacao,
  {{ origin() }}
FROM assinados
LEFT JOIN clientes ON clientes.dia = brz_day AND clientes.cliente = assinados.cliente
