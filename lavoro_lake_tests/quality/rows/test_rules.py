from datetime import date, timedelta
from decimal import Decimal

import pytest

from lavoro_lake.model.anomalies import WHOLE_ROW
from lavoro_lake.model.errors import UsageError
from lavoro_lake.quality.days.checks import checks_of
from lavoro_lake.quality.days.expected_rows import expects_rows
from lavoro_lake.sources.files import cells
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.quality.declared import (
    VENDAS,
    broken,
    check,
    declare,
    declare_gold,
    drop,
    rules,
)

HEADER = "id;dia;valor;uf;email;peso;caixas;visto;cor"
CONTRACT = """
valor: Decimal = money("Valor.", gt=0, outliers=3)
uf: str = column("UF.", valid="uf", on_failure="reject")
email: str = column("E-mail.", valid="email", sparse=True)
peso: Decimal = column("Peso.", default=0)
caixas: int = column("Caixas.", sparse=True)
visto: datetime = column("Visto.", sparse=True, fresh_within=timedelta(hours=24))
cor: str = column("Cor.", nullable=True)
"""


def sales(lake, contract=CONTRACT, silver="exact=True"):
    return declare(
        lake,
        '"uf": str, "email": str, "peso": float, "caixas": str, "visto": datetime, "cor": str',
        contract,
        "uf, email, peso, caixas, visto, cor, IF(cor = 'brinde', 'BRINDE', NULL) AS motivo_filtro",
        source='optional=["peso"]',
        silver=silver,
    )


def row(id, day, **changed):
    values = {"valor": "10,00", "uf": "SP", "email": "a@b.com", "peso": "1,5", "caixas": "2"}
    values |= {"visto": f"2026-03-{day:02} 12:00", "cor": "azul"} | changed
    return ";".join([id, f"2026-03-{day:02}", *values.values()])


@pytest.fixture(scope="module")
def march(tmp_path_factory):
    """One kind of dirt a day, from Monday the 2nd. Nothing is sold on Thursday the 12th."""
    lake = sales(LakeFolder(tmp_path_factory.mktemp("rules")))
    declare_gold(lake, 'valor: Decimal = money("Valor.", lt=500)', "valor", 'driving=["vendas"]')
    drop(
        lake,
        "a.csv",
        HEADER,
        *(row("a1", 2, email="sem-arroba"), row("a2", 2)),
        *(row(f"b{n}", 3, uf=f"X{n % 7}") for n in range(9)),
        *(row("b9", 3), row("b9", 3)),
        *(row("c1", 4, peso="pesado"), row("c2", 4, peso=""), row("c3", 4, caixas="duas")),
        *(row("d1", 5, cor=""), row("d2", 5, visto="2026-03-01 12:00")),
        row("e1", 6, visto="2026-03-04 12:00"),
        *(row(f"f{n}", 9, valor=f"{10 + n},00") for n in range(12)),
        row("f12", 9, valor="999,00"),
        *(row("g1", 10), row("g2", 10, cor="brinde", valor="70,00") + ";sobra"),
        *(row("h1", 11), row("h2", 11, peso="pesado", visto="ontem")),
        row("i1", 13),
    )
    drop(lake, "b.csv", HEADER, row("j1", 14), row("j2", 14), "TOTAL;;20,00;;;;;;")
    attempts = lake.run("fato_balcao", "2026-03-02", "2026-03-14")
    return lake, lambda day, layer="silver": next(
        a for (at, _, on), a in attempts.items() if (at, on) == (layer, f"2026-03-{day:02}")
    )


def test_a_bad_email_warns_and_keeps_the_sale(march):
    _, on = march
    assert (on(2).state, on(2).ledger.valid.rows) == ("PUBLICADA", 2)
    assert not check(on(2), "rules").passed and not check(on(2), "rules").blocking
    assert broken(on(2))["EMAIL_INVALIDO"].examples == ("sem-arroba",)


def test_a_broken_rule_gives_its_count_five_values_and_a_query_for_every_row(march):
    lake, on = march
    result = broken(on(3))["UF_INVALIDO"]
    assert (result.action, result.rows) == ("reject", 9)
    assert result.examples == ("X0", "X1", "X2", "X3", "X4")
    listed = lake.sql(result.query)
    assert [(key, line) for key, *_, line in listed] == [(f"b{n}", n + 4) for n in range(9)]
    assert listed[6][2] == '{"UF_INVALIDO": "X6"}'


def test_a_rejected_amount_but_no_duplicate_is_missing_through_gold(march):
    lake, on = march
    assert [key for key, *_ in lake.sql(broken(on(3))["DUPLICATA"].query)] == ["b9"]
    for layer in ("silver", "gold"):
        assert (on(3, layer).state, on(3, layer).missing_amount) == ("PARCIAL", Decimal(90))


def test_defaults_and_failed_casts_are_counted(march):
    details = rules(march[1](4))
    assert details.defaults_filled == {"peso": 2}
    assert details.failed_casts == {"CAIXAS_INCOMPATIVEL": 1, "PESO_ILEGIVEL": 1}
    assert broken(march[1](4))["CAIXAS_INCOMPATIVEL"].examples == ("duas",)


def test_an_unreadable_optional_value_does_not_cost_the_row(march):
    lake, on = march
    assert lake.sql(f"SELECT peso FROM silver_operacoes_dev.{VENDAS} WHERE id = 'c1'") == [(0,)]
    result = broken(on(4))["PESO_ILEGIVEL"]
    assert (result.action, result.examples) == ("warn", ("pesado",))


def test_an_unreadable_optional_value_does_not_cover_for_a_required_one(march):
    assert rules(march[1](11)).rejected == {"VISTO_ILEGIVEL": 1}


def test_a_half_empty_column_warns_unless_it_is_sparse(march):
    assert check(march[1](5), "rules").summary == (
        "cor is empty in 1 of 2 rows, and is not declared sparse."
    )


def test_a_column_is_as_fresh_as_its_newest_value(march):
    _, on = march
    assert "VISTO_DESATUALIZADO" in broken(on(6))
    assert "VISTO_DESATUALIZADO" in rules(on(5)).rules_passed


def test_an_outlier_is_kept_in_silver_and_listed_when_it_holds_gold(march):
    lake, on = march
    assert on(9).ledger.valid.rows == 13
    assert broken(on(9))["VALOR_ATIPICO"].examples == ("999",)
    assert on(9, "gold").state == "RETIDA"
    result = broken(on(9, "gold"))["VALOR_FORA_DA_FAIXA"]
    assert [(key, values) for key, _, values, *_ in lake.sql(result.query)] == [
        ("f12", '{"VALOR_FORA_DA_FAIXA": "999"}')
    ]


def test_a_row_with_shifted_cells_is_neither_filtered_nor_summed(march):
    _, on = march
    assert on(10, "bronze").ledger.source.amount == on(10).ledger.source.amount == 10
    assert (on(10).state, on(10).missing_amount, on(10).ledger.filtered.rows) == ("PARCIAL", 0, 0)
    assert "The amount of 1 of them could not be read" in on(10).message


def test_a_totals_row_is_rejected_and_nothing_is_missing(march):
    lake, on = march
    assert on(14, "bronze").ledger.source.amount == on(14).ledger.source.amount == 20
    assert on(14).state == "PUBLICADA" and check(on(14), "rules").passed
    assert broken(on(14))["LINHA_DE_TOTAL"].examples == ("line 4 of b.csv",)
    assert lake.sql("SELECT valor FROM ctl_dev.rejeitados WHERE motivo = 'LINHA_DE_TOTAL'") == [
        (None,)
    ]


def test_every_fault_of_a_whole_row_is_known_as_one():
    assert set(WHOLE_ROW) == {value for name, value in vars(cells).items() if name.isupper()}


def test_an_empty_weekday_warns_in_every_layer_and_an_empty_weekend_does_not(march):
    _, on = march
    for layer, name in (("bronze", "delivery"), ("silver", "rules"), ("gold", "rules")):
        assert [day for day in (7, 8, 12) if not check(on(day, layer), name).passed] == [12]
        assert on(12, layer).state == "PUBLICADA"


@pytest.mark.parametrize(
    ("day", "open_on", "expected"),
    [
        (date(2026, 5, 17), range(6), False),  # A Sunday.
        (date(2026, 5, 17), range(7), True),
        (date(2026, 5, 13), range(5), True),  # A Wednesday.
        (date(2026, 5, 13), [0, 1, 3, 4], False),
        (date(2026, 4, 21), range(5), False),  # Tiradentes, on a Tuesday.
        (date(2026, 4, 21), range(7), True),
    ],
)
def test_what_is_normally_empty_comes_from_the_tables_own_history(day, open_on, expected):
    earlier = [day - timedelta(n) for n in range(1, 57)]
    assert expects_rows(day, {d: int(d.weekday() in open_on) for d in earlier}) is expected
    assert not expects_rows(day, {})


def test_actions_differ_by_environment_and_a_rerun_from_bronze_recovers_rows(lake, monkeypatch):
    settings = 'on_failure={"COLUNA_VAZIA": "ignore", "EMAIL_INVALIDO": {"prd": "hold"}}'

    def configure(contract):
        sales(lake, contract, settings)
        companies = {"loja": {"system": "balcao"}}
        lake.configure(companies=companies, environments={"prd": {"warehouse": "duckdb"}})

    configure(CONTRACT)
    monkeypatch.setenv("LAVORO_ENV", "prd")
    at_limit = [row("a", 2, uf="EX"), *(row(f"a{n}", 2, cor="") for n in range(19))]
    over = [row("b", 3, uf="EX"), *(row(f"b{n}", 3) for n in range(18))]
    drop(lake, "a.csv", HEADER, *at_limit, *over, row("c", 4, email="x"))
    silver = [a for k, a in lake.run(VENDAS, "2026-03-02", "2026-03-04").items() if "silver" in k]
    assert [a.state for a in silver] == ["PUBLICADA", "RETIDA", "RETIDA"]
    assert check(silver[0], "rules").passed
    assert "5.3% of the rows were rejected" in silver[1].message
    assert len(lake.sql(broken(silver[1])["UF_INVALIDO"].query)) == 1

    (lake.path / f"entrada/{VENDAS}/a.csv").unlink()
    configure(CONTRACT.replace('valid="uf"', 'valid="uf_ex"'))
    lake.load(VENDAS, "2026-03-02", "2026-03-03", only=True)
    assert lake.sql(f"SELECT COUNT(*) FROM silver_operacoes.{VENDAS}") == [(39,)]
    assert lake.sql("SELECT * FROM ctl.rejeitados") == []


@pytest.mark.parametrize(
    ("contract", "silver", "said"),
    [
        (CONTRACT, 'on_failure={"UF_ERRADA": "warn"}', "its rules are: .*UF_INVALIDO"),
        (CONTRACT, 'on_failure={"SEM_LINHAS": {"prod": "hold"}}', "each of dev, qa and prd"),
        (CONTRACT, "rejection_limit=5", "such as 0.05"),
        (CONTRACT.replace('"email"', '"mail"'), "", "one of cpf, cnpj"),
        (CONTRACT.replace("gt=0", "pii=True"), "", "cannot be pii"),
    ],
    ids=["rule", "environment", "limit", "format", "amount"],
)
def test_a_wrongly_declared_rule_is_explained_before_any_run(lake, contract, silver, said):
    sales(lake, contract, silver)
    with pytest.raises(UsageError, match=said):
        [checks_of(table) for table in lake.open().catalog.tables.values()]
