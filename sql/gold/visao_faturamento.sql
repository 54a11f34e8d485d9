WITH publicacao AS (
  SELECT data_particao, situacao, empresas_ausentes
  FROM {{ ctl('dias') }}
  WHERE camada = 'gold' AND projeto = 'operacoes' AND tabela = 'fato_faturamento'
)

SELECT
  fato.*,
  clientes.nome AS cliente,
  clientes.cliente_grupo_key,
  clientes.uf,
  clientes.municipio,
  produtos.descricao AS produto,
  produtos.grupo AS grupo_produto,
  produtos.unidade,
  estrutura.vendedor,
  estrutura.supervisor,
  estrutura.gerente,
  calendario.safra,
  publicacao.situacao AS situacao_publicacao,
  publicacao.empresas_ausentes
FROM {{ gold('fato_faturamento') }} AS fato
LEFT JOIN {{ gold('dim_clientes', optional=true) }} AS clientes
  ON clientes.cliente_id = fato.cliente_id
LEFT JOIN {{ gold('dim_produtos', optional=true) }} AS produtos
  ON produtos.produto_id = fato.produto_id
LEFT JOIN {{ gold('dim_estrutura_comercial', optional=true) }} AS estrutura
  ON estrutura.vendedor_id = fato.vendedor_id
  AND fato.data_emissao BETWEEN estrutura.data_inicio_vigencia AND estrutura.data_fim_vigencia
LEFT JOIN {{ gold('dim_calendario') }} AS calendario ON calendario.data = fato.data_emissao
LEFT JOIN publicacao ON publicacao.data_particao = fato.data_emissao
