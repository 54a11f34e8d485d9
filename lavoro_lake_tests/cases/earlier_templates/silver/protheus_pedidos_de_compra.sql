WITH pedidos AS (
  SELECT
    *,
    {{ protheus_part('C7_FILIAL') }} AS filial,
    {{ protheus_partner('C7_FORNECE', 'C7_LOJA') }} AS fornecedor,
    {{ text('C7_PRODUTO') }} AS produto,
    {{ protheus_date('C7_EMISSAO') }} AS data_emissao,
    -- What an eliminated or closed item lacks will never arrive. More may arrive than was ordered.
    IF(TRIM(C7_RESIDUO) = 'S' OR TRIM(C7_ENCER) = 'E', 0, GREATEST(C7_QUANT - C7_QUJE, 0))
      AS quantidade_em_aberto,
    C7_TOTAL - COALESCE(C7_VLDESC, 0) AS valor_na_moeda,
    -- An order with no rate of its own takes that of its day. With neither, a rule rejects it.
    IF(
      C7_MOEDA <= 1,
      1,
      COALESCE(NULLIF(C7_TXMOEDA, 0), CASE C7_MOEDA
        WHEN 2 THEN M2_MOEDA2 WHEN 3 THEN M2_MOEDA3 WHEN 4 THEN M2_MOEDA4 WHEN 5 THEN M2_MOEDA5
      END, 0)
    ) AS taxa
  FROM {{ bronze('sc7') }}
)

SELECT
  {{ id(
    'filial', text('C7_NUM'), protheus_part('C7_ITEM'), protheus_part('C7_SEQUEN'),
    protheus_part('C7_ITEMGRD')
  ) }} AS pedido_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_referencia,
  data_emissao,
  {{ protheus_date('C7_DATPRF') }} AS data_entrega,
  {{ text('C7_NUM') }} AS numero_pedido,
  {{ id('fornecedores.chave') }} AS fornecedor_id,
  {{ id('produtos.chave') }} AS produto_id,
  CASE
    WHEN quantidade_em_aberto = 0 THEN 'ENCERRADO'
    WHEN TRIM(C7_CONAPRO) IN ('B', 'R') THEN 'BLOQUEADO'
    ELSE 'ABERTO'
  END AS situacao,
  CASE
    WHEN C7_MOEDA <= 1 THEN 'BRL'
    {% for number, name in options.currencies.items() %}
    WHEN C7_MOEDA = {{ number }} THEN {{ name }}
    {% endfor %}
    ELSE CONCAT('MOEDA ', CAST(C7_MOEDA AS STRING))
  END AS moeda,
  C7_QUANT AS quantidade,
  quantidade_em_aberto,
  valor_na_moeda * taxa AS valor_total,
  IF(quantidade_em_aberto = 0, 0, SAFE_DIVIDE(valor_na_moeda * taxa * quantidade_em_aberto, C7_QUANT))
    AS valor_em_aberto,
  CASE
    WHEN {{ protheus_deleted() }} THEN 'EXCLUIDO_NO_ERP'
    WHEN data_emissao < brz_day AND quantidade_em_aberto = 0 THEN 'ENCERRADO_ANTES_DO_LAKE'
  END AS motivo_filtro,
  taxa,
  {{ origin() }}
FROM pedidos
{{ protheus_lookup('fornecedores', 'pedidos', 'fornecedor', 'sa2') }}
{{ protheus_lookup('produtos', 'pedidos', 'produto', 'sb1') }}
