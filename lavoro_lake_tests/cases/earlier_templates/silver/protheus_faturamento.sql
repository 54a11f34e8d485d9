WITH itens AS (
  SELECT
    'S' AS sentido,
    {{ protheus_part('D2_FILIAL') }} AS filial,
    {{ text('D2_DOC') }} AS documento,
    CONCAT({{ protheus_part('D2_SERIE') }}, '/', {{ protheus_part('D2_ITEM') }}) AS serie_e_item,
    {{ protheus_partner('D2_CLIENTE', 'D2_LOJA') }} AS cliente,
    {{ text('D2_COD') }} AS produto,
    {{ text('F2_VEND1') }} AS vendedor,
    {{ protheus_part('D2_TIPO') }} AS tipo,
    {{ text('D2_TES') }} AS tes,
    {{ text('D2_CF') }} AS cfop,
    D2_QUANT AS quantidade,
    D2_TOTAL AS valor,  -- Already net of D2_DESCON.
    COALESCE(D2_VALICM, 0) + COALESCE(D2_VALIMP5, 0) + COALESCE(D2_VALIMP6, 0) AS impostos,
    F2_DOC IS NOT NULL AS tem_cabecalho,
    {{ protheus_deleted() }} AS excluido,
    {{ origin() }}
  FROM {{ bronze('sd2') }}

  UNION ALL

  SELECT
    'E',
    {{ protheus_part('D1_FILIAL') }},
    {{ text('D1_DOC') }},
    CONCAT(
      {{ protheus_part('D1_SERIE') }}, '/', {{ protheus_part('D1_ITEM') }}, '/',
      {{ protheus_part('D1_FORMUL') }}, '/', {{ protheus_part('D1_ITEMGRD') }}
    ),
    {{ protheus_partner('D1_FORNECE', 'D1_LOJA') }},  -- In a return, this is the customer.
    {{ text('D1_COD') }},
    {{ text('F2_VEND1') }},
    {{ protheus_part('D1_TIPO') }},
    {{ text('D1_TES') }},
    {{ text('D1_CF') }},
    -D1_QUANT,
    -(D1_TOTAL - COALESCE(D1_VALDESC, 0)),  -- Unlike D2_TOTAL, gross of its discount.
    -(COALESCE(D1_VALICM, 0) + COALESCE(D1_VALIMP5, 0) + COALESCE(D1_VALIMP6, 0)),
    TRUE,
    {{ protheus_deleted() }},
    {{ origin() }}
  FROM {{ bronze('sd1') }}
)

SELECT
  {{ id('sentido', 'filial', 'documento', 'serie_e_item', "COALESCE(cliente, '')") }} AS faturamento_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_emissao,
  CASE WHEN sentido = 'E' THEN 'DEVOLUCAO' WHEN tipo = 'C' THEN 'COMPLEMENTO' ELSE 'VENDA' END
    AS tipo_operacao,
  documento AS numero_documento,
  cfop,
  {{ id('clientes.chave') }} AS cliente_id,
  {{ id('produtos.chave') }} AS produto_id,
  {{ id('vendedores.chave') }} AS vendedor_id,
  quantidade,
  valor AS valor_total,
  valor - impostos AS valor_liquido,
  -- A1_FILTRF marks the customer that stands for one of the company's own branches.
  {{ in_group(document('clientes.A1_CGC')) }} OR {{ text('clientes.A1_FILTRF') }} IS NOT NULL
    AS intragrupo_flag,
  CASE
    WHEN excluido THEN 'EXCLUIDO_NO_ERP'
    -- I and P complement taxes only. In D and B, the other party is a supplier.
    WHEN sentido = 'S' AND tipo IN ('I', 'P', 'D', 'B') THEN 'TIPO_SEM_RECEITA'
    WHEN sentido = 'E' AND tipo IN ('N', 'C', 'I', 'P', 'B') THEN 'ENTRADA_SEM_DEVOLUCAO'
    WHEN sentido = 'E' AND tes IS NULL THEN 'PRE_NOTA'
    WHEN {{ cfop_is_no_revenue('cfop') }} THEN 'CFOP_SEM_RECEITA'
    -- Either note of a sale for future delivery may carry its receivable: the options choose.
    WHEN TRIM(operacoes.F4_DUPLIC) != 'S' AND NOT {{ cfop_in('cfop', ['5922', '5116', '5117']) }}
      THEN 'TES_SEM_DUPLICATA'
  END AS motivo_filtro,
  tipo,
  tes,
  COALESCE(operacoes.encontrado, FALSE) AS tes_conhecida,
  COALESCE({{ cfop_is_classified('cfop') }}, FALSE) AS cfop_classificado,
  tem_cabecalho,
  {{ origin() }}
FROM itens
{{ protheus_lookup('operacoes', 'itens', 'tes', 'sf4', ['F4_DUPLIC']) }}
{{ protheus_lookup('clientes', 'itens', 'cliente', 'sa1', ['A1_CGC', 'A1_FILTRF']) }}
{{ protheus_lookup('produtos', 'itens', 'produto', 'sb1') }}
{{ protheus_lookup('vendedores', 'itens', 'vendedor', 'sa3') }}
