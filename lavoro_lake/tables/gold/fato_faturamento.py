from lavoro_lake.declare import Frozen, Gold, Link, View, column, unchanged
from lavoro_lake.tables.contracts.faturamento import Faturamento
from lavoro_lake.tables.descriptions import from_the_erps

FATO_FATURAMENTO = Gold(
    name="fato_faturamento",
    description=from_the_erps(
        "Faturamento do grupo: uma linha por item de nota, com as devoluções negativas.",
        "silver *_faturamento",
    ),
    contract=Faturamento,
    origins=unchanged(Faturamento, "silver *_faturamento"),
    key="faturamento_id",
    day="data_emissao",
    amount="valor_total",
    branch="filial",
    driving=["faturamento"],
    links=[
        Link("cliente_id", "dim_clientes"),
        Link("produto_id", "dim_produtos"),
        Link("vendedor_id", "dim_estrutura_comercial"),
    ],
)

FATO_FATURAMENTO_HISTORICO = Frozen(
    name="fato_faturamento_historico",
    job="fato_faturamento",
    description=from_the_erps(
        "O faturamento de cada mês fechado, como estava no fechamento.",
        "gold fato_faturamento",
        "incremental, por fechamento de mês",
    ),
    contract=Faturamento,
    origins=unchanged(Faturamento, "fato_faturamento"),
    key="faturamento_id",
    day="data_emissao",
    amount="valor_total",
    branch="filial",
    driving=["fato_faturamento"],
)


def _joined(origin: str, pii: bool = False) -> str:
    text: str = column(f"Campo origem: {origin}. Nulo se desconhecido.", sparse=True, pii=pii)
    return text


class VisaoFaturamento(Faturamento):
    cliente: str = _joined("dim_clientes.nome", pii=True)
    cliente_grupo_key: str = _joined("dim_clientes.cliente_grupo_key", pii=True)
    uf: str = _joined("dim_clientes.uf")
    municipio: str = _joined("dim_clientes.municipio")
    produto: str = _joined("dim_produtos.descricao")
    grupo_produto: str = _joined("dim_produtos.grupo")
    unidade: str = _joined("dim_produtos.unidade")
    vendedor: str = _joined("dim_estrutura_comercial.vendedor no dia da venda", pii=True)
    supervisor: str = _joined("dim_estrutura_comercial.supervisor no dia da venda", pii=True)
    gerente: str = _joined("dim_estrutura_comercial.gerente no dia da venda", pii=True)
    safra: str = _joined("dim_calendario.safra")
    situacao_publicacao: str = column(
        "Campo origem: ctl.publicacao.situacao. RETIDA e FALHA mostram a última versão boa do dia."
    )
    empresas_ausentes: str = column(
        "Campo origem: ctl.publicacao.empresas_ausentes. Sem alteração.", sparse=True
    )


VISAO_FATURAMENTO = View(
    name="visao_faturamento",
    job="fato_faturamento",
    description=from_the_erps(
        "O faturamento com as suas dimensões e a situação de cada dia, para o BI.",
        "gold fato_faturamento, dim_clientes, dim_produtos, dim_estrutura_comercial e "
        "dim_calendario; ctl.publicacao",
    ),
    contract=VisaoFaturamento,
    origins=unchanged(Faturamento, "fato_faturamento"),
    key="faturamento_id",
    day="data_emissao",
    amount="valor_total",
    driving=["fato_faturamento"],
    show_status=True,
)
