SELECT
  {{ id(text('pedido_id')) }} AS pedido_id,
  data_pedido,
  {{ text('uf') }} AS uf,
  {{ text('categoria') }} AS categoria,
  preco_unitario,
  quantidade,
  {{ text('status') }} AS status,
  preco_unitario * quantidade AS receita,
  {{ origin() }}
FROM {{ bronze('pedidos') }}
