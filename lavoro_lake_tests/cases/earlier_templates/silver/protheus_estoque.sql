WITH saldos AS (
  SELECT
    *,
    {{ protheus_part('B2_FILIAL') }} AS filial,
    {{ text('B2_COD') }} AS produto
  FROM {{ bronze('sb2') }}
)

SELECT
  {{ id('filial', protheus_part('B2_LOCAL'), 'produto') }} AS estoque_id,
  {{ company.name | upper }} AS empresa,
  filial,
  brz_day AS data_referencia,
  {{ text('B2_LOCAL') }} AS armazem,
  {{ id('produtos.chave') }} AS produto_id,
  B2_QATU AS quantidade,  -- Reserved goods are still in stock.
  B2_VATU1 AS valor_total,  -- Not quantity times B2_CM1, which is rounded.
  CASE
    WHEN {{ protheus_deleted() }} THEN 'EXCLUIDO_NO_ERP'
    WHEN B2_QATU = 0 AND B2_VATU1 = 0 THEN 'SEM_SALDO'
  END AS motivo_filtro,
  {{ origin() }}
FROM saldos
{{ protheus_lookup('produtos', 'saldos', 'produto', 'sb1') }}
