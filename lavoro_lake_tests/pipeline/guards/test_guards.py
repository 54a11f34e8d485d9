"""An edit to the settings that would rewrite or erase published days stops before it does."""

import shutil
from datetime import date
from decimal import Decimal
from uuid import uuid4

import pytest

from lavoro_lake.lake import Run
from lavoro_lake.operations.accept.command import accept, plan_acceptance
from lavoro_lake.operations.doctor.command import diagnose
from lavoro_lake.operations.doctor.diagnosis import DiagnosisLevel
from lavoro_lake.operations.rebuild.command import rebuild
from lavoro_lake.operations.reconcile.sources import reconcile
from lavoro_lake.pipeline.guards.check import UnacceptedChangeError
from lavoro_lake.pipeline.guards.other_database import Overlap, _address, is_other_database
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze

slow = pytest.mark.slow
TABLES = """
    from datetime import date
    from decimal import Decimal

    from lavoro_lake.declare import *

    ORIGEM = SourceTable(
        system="erp", name="vendas", table="vendas", description="Vendas.", day="dia",
        amount="valor", columns={"numero": str, "dia": str, "situacao": str, "valor": Decimal},
    )

    class Venda(DataFrameModel):
        venda_id: str = column("Venda.")
        empresa: str = column("Empresa.")
        dia: date = column("Dia.")
        valor: Decimal = money("Valor.")

    SALES = dict(description="Vendas.", contract=Venda, key="venda_id", day="dia", amount="valor")
    VENDAS = Silver(system="erp", name="vendas", **SALES)
    FATO = Gold(name="fato", driving=["vendas"], **SALES)
"""
SILVER = """
    SELECT {{ id('numero') }} AS venda_id, {{ company.name | upper }} AS empresa, brz_day AS dia,
      valor, {{ origin() }}
    FROM {{ bronze('vendas') }}"""
DAYS = ("2026-01-01", "2026-01-03")
# Each company sells twice a day for three days: a at 10.50 each, and b at 200.00.
AS_LOADED = [("A", 6, Decimal(63)), ("B", 6, Decimal(1200))]
STAKE_OF_A = "a_erp_vendas: 3 days (2026-01-01 to 2026-01-03), 6 rows worth R$ 63.00"
STAKE_OF_B = "b_erp_vendas: 3 days (2026-01-01 to 2026-01-03), 6 rows worth R$ 1200.00"


def configure(lake, **changes):
    companies = {name: {"url": f"sqlite:///{name}.db"} for name in "ab"}
    companies |= {name: own and companies.get(name, {}) | own for name, own in changes.items()}
    lake.configure(companies={n: {"system": "erp", **own} for n, own in companies.items() if own})


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("loaded"))
    for name, price in (("a", 10.5), ("b", 200)):
        lake.database(
            name,
            "CREATE TABLE vendas (numero TEXT, dia TEXT, situacao TEXT, valor FLOAT)",
            *(
                f"INSERT INTO vendas VALUES ('{day}{n}', '2026010{day}', 'ABERTA', {price})"
                for day in (1, 2, 3)
                for n in (1, 2)
            ),
        )
    configure(lake)
    lake.write("tables/erp.py", TABLES)
    lake.write("sql/silver/erp_vendas.sql", SILVER)
    lake.write(
        "sql/gold/fato.sql", "SELECT venda_id, empresa, dia, valor FROM {{ silver('vendas') }}"
    )
    lake.load("fato", *DAYS)
    return lake


@pytest.fixture
def lake(loaded, tmp_path):
    return loaded.copy_into(tmp_path)


@pytest.fixture(params=["with a baseline", pytest.param("from before baselines", marks=slow)])
def any_lake(lake, request):
    if request.param == "from before baselines":
        shutil.rmtree(lake.path / "bronze/bronze_ctl_dev")
    return lake


def gold(lake):
    return lake.sql(
        "SELECT empresa, COUNT(*), SUM(valor) FROM gold_operacoes_dev.fato GROUP BY 1 ORDER BY 1"
    )


def suffixes(lake):
    query = "SELECT DISTINCT SUBSTR(venda_id, 20) FROM gold_operacoes_dev.fato ORDER BY 1"
    return [suffix for (suffix,) in lake.sql(query)]


def refusal(lake, work=lambda lake: lake.run("fato", *DAYS)):
    """Return why the work stopped. Every commit and load leaves a file, so none may appear."""
    before = set((lake.path / "bronze").rglob("*"))
    with pytest.raises(UnacceptedChangeError) as stopped:
        work(lake)
    assert set((lake.path / "bronze").rglob("*")) == before
    return str(stopped.value)


def accepting(lake, *names):
    run, decision = Run(lake.open(), uuid4().hex), {"by": "ana", "reason": "Venda da empresa."}
    return accept(run, plan_acceptance(run, names, **decision), **decision)


def rebuilding(lake):
    return list(rebuild(Run(lake.open(), "test")))


def test_another_companys_database_stops_a_run_and_a_reconciliation(any_lake):
    def reconciling(lake):
        opened = lake.open()
        reconcile(opened, {opened.catalog.named("bronze.a_erp_vendas")[0]: [date(2026, 1, 1)]})

    configure(any_lake, a={"url": "sqlite:///b.db"})
    message = refusal(any_lake)
    assert STAKE_OF_A in message
    assert "lavoro accept a --reason" in message
    assert refusal(any_lake, reconciling) == message
    assert gold(any_lake) == AS_LOADED


def test_a_removed_company_stops_a_run(any_lake):
    configure(any_lake, b=None)
    message = refusal(any_lake)
    assert STAKE_OF_B in message
    assert "last_day" in message
    assert "lavoro accept b --reason" in message


@slow
@pytest.mark.parametrize("edit", [{"last_day": "2026-01-02"}, {"first_day": "2026-01-02"}])
def test_leaving_out_a_published_day_stops_a_run_until_it_is_accepted(lake, edit):
    configure(lake, b=edit)
    assert "2 rows worth R$ 400.00" in refusal(lake)
    list(accepting(lake, "b"))
    assert gold(lake) == [AS_LOADED[0], ("B", 4, Decimal(800))]


@pytest.mark.parametrize("suffix", ["NOVO", pytest.param("ERP", marks=slow)])
def test_a_new_id_suffix_stops_a_run(any_lake, suffix):
    configure(any_lake, a={"id_suffix": suffix})
    message = refusal(any_lake)
    assert STAKE_OF_A in message
    assert "set id_suffix: A-ERP" in message


@slow
def test_an_unchanged_lake_goes_on_even_if_its_source_has_purged_the_days(any_lake):
    any_lake.database("a", "DELETE FROM vendas")
    any_lake.load("fato", "2026-01-04")
    assert gold(any_lake) == AS_LOADED


@slow
def test_a_moved_database_goes_on_though_every_status_has_changed_but_one(lake):
    shutil.copy(lake.path / "a.db", lake.path / "moved.db")
    url = lake.database("moved", "UPDATE vendas SET situacao = 'PAGA' WHERE numero != '11'")
    configure(lake, a={"url": url})
    lake.load("fato", *DAYS)
    assert gold(lake) == AS_LOADED


@slow
def test_mapping_one_more_column_or_one_less_is_no_other_database(tmp_path):
    lake = LakeFolder(tmp_path)
    url = lake.database(
        "erp",
        "CREATE TABLE notas (data_emissao TEXT, numero_documento TEXT, cliente_id TEXT, "
        "produto_id TEXT, quantidade INT, valor_total FLOAT, loja TEXT)",
        "INSERT INTO notas VALUES ('2026-01-01', '1', 'C', 'P', 1, 10.5, 'NORTE')",
    )
    query = "SELECT filial, valor_total FROM silver_operacoes_dev.a_erp_faturamento"
    for columns, branch in (({}, "SEM FILIAL"), ({"filial": "loja"}, "NORTE"), ({}, "SEM FILIAL")):
        billing = {"query": "SELECT * FROM notas", "columns": columns}
        lake.configure(companies={"a": {"system": "erp", "url": url, "faturamento": billing}})
        lake.run("silver.a_erp_faturamento", DAYS[0])
        assert lake.sql(query) == [(branch, Decimal("10.5"))]


@slow
def test_a_damaged_load_does_not_let_another_database_in(lake):
    older = {*lake.path.glob("bronze/*/a_erp_vendas/*/*.parquet")}
    lake.load("fato", DAYS[1])
    (newest,) = {*lake.path.glob("bronze/*/a_erp_vendas/*/*.parquet")} - older
    newest.unlink()
    configure(lake, a={"url": "sqlite:///b.db"})
    assert STAKE_OF_A in refusal(lake)


def test_doctor_names_a_url_that_would_stop_a_run(lake):
    shutil.copy(lake.path / "b.db", lake.path / "c.db")
    configure(lake, a={"url": "sqlite:///c.db"})
    (fault,) = (d.text for d in diagnose(lake.open()) if d.level is DiagnosisLevel.FAULT)
    assert STAKE_OF_A in fault
    assert "lavoro accept a" in fault


@slow
def test_a_retired_companys_url_is_not_looked_at(lake):
    configure(lake, a={"url": "sqlite:///b.db", "last_day": DAYS[1]})
    lake.load("fato", "2026-01-04")
    assert gold(lake) == AS_LOADED


@slow
def test_a_database_that_was_down_is_compared_once_it_answers(lake):
    configure(lake, a={"url": "sqlite:///late.db", "retries": 0})
    assert "is unreachable" in lake.run("a_erp", DAYS[0])["bronze", "a_erp_vendas", DAYS[0]].message
    shutil.copy(lake.path / "b.db", lake.path / "late.db")
    assert STAKE_OF_A in refusal(lake)


@slow
def test_the_password_is_no_part_of_the_baseline(tmp_path):
    def address(url):
        lake = LakeFolder(tmp_path).configure(companies={"a": {"system": "erp", "url": url}})
        lake.write("tables/erp.py", TABLES[: TABLES.index("    class Venda")])
        (table,) = lake.open().catalog.named("a_erp_vendas")
        return _address(table.owner, table)

    for url in (
        "postgresql://leitor:{secret}@127.0.0.1/{database}",
        "postgresql://127.0.0.1/?password={secret}&dbname={database}",
        "mssql+pyodbc:///?odbc_connect=Server%3D127.0.0.1;PWD%3D{secret};Database%3D{database}",
    ):
        first = address(url.format(secret="um", database="erp"))
        assert first == address(url.format(secret="dois", database="erp"))
        assert first != address(url.format(secret="um", database="outro"))


@slow
def test_another_database_is_loaded_once_it_is_accepted(lake):
    configure(lake, a={"url": "sqlite:///b.db"})
    assert not list(accepting(lake, "a"))
    lake.run("fato", *DAYS)
    query = "SELECT SUM(valor) FROM bronze_operacoes_dev.a_erp_vendas"
    assert lake.sql(query) == [(Decimal(1200),)]


@slow
def test_the_command_erases_a_removed_company_and_records_who_asked(lake):
    configure(lake, b=None)
    stopped = lake.call("run", "--from", DAYS[0])
    assert stopped.returncode == 1
    assert STAKE_OF_B in stopped.stderr
    status = lake.call("status")
    assert status.returncode == 1
    assert "lavoro accept b" in status.stdout
    assert lake.call("accept", "a", "--reason", "Vendida.").returncode == 2
    assert lake.call("accept", "b", "--reason", "Vendida.", "--by", "ana").returncode == 0
    assert gold(lake) == AS_LOADED[:1]
    records = [file.read_text() for file in lake.path.glob("bronze/bronze_ctl_dev/*/*")]
    assert any('"ana"' in text and "Vendida." in text for text in records)
    lake.load("fato", *DAYS)


@slow
def test_a_renamed_company_keeps_its_rows_until_the_new_name_is_loaded(lake):
    configure(lake, b=None, c={"url": "sqlite:///b.db"})
    assert STAKE_OF_B in refusal(lake)
    list(accepting(lake, "b"))
    assert gold(lake) == AS_LOADED
    lake.load("fato", *DAYS)
    assert gold(lake) == [AS_LOADED[0], ("C", 6, Decimal(1200))]


@slow
def test_a_table_moved_to_another_project_stops_a_run(lake):
    lake.write("tables/erp.py", TABLES.replace("Silver(", "Silver(project='outro', "))
    message = refusal(lake)
    assert STAKE_OF_A in message
    assert STAKE_OF_B in message


@slow
def test_a_stop_leaves_the_other_companys_own_job_alone(lake):
    configure(lake, a={"id_suffix": "NOVO"})
    lake.load("silver.b_erp_vendas", *DAYS)
    assert STAKE_OF_A in refusal(lake)


@slow
@pytest.mark.parametrize("edit", [{"b": None}, {"b": {"id_suffix": "NOVO"}}])
def test_a_lost_warehouse_is_not_rebuilt_under_an_unaccepted_change(lake, edit):
    lose_all_but_bronze(lake)
    configure(lake, **edit)
    assert STAKE_OF_B in refusal(lake, rebuilding)
    configure(lake)
    rebuilding(lake)
    assert gold(lake) == AS_LOADED


@slow
def test_accepting_a_suffix_changes_every_day_and_an_interruption_keeps_the_lake_stopped(lake):
    configure(lake, a={"id_suffix": "NOVO"})
    next(accepting(lake, "a"))
    configure(lake)
    assert "has not finished" in refusal(lake)
    configure(lake, a={"id_suffix": "NOVO"})
    list(accepting(lake, "a"))
    assert (suffixes(lake), gold(lake)) == (["B-ERP", "NOVO"], AS_LOADED)
    lake.load("fato", "2026-01-04")


@pytest.mark.parametrize(
    ("overlaps", "if_moved", "if_unknown"),
    [
        ([Overlap(100, 100, 97, 98)], False, False),  # A few corrections.
        ([Overlap(100, 300, 100, 100)], False, False),  # More branches.
        ([Overlap(100, 100, 10, 100)], False, False),  # Most orders were since paid.
        ([Overlap(100, 100, 0, 30)], True, True),  # Another shop with the same price list.
        ([Overlap(900, 900, 900, 900), Overlap(20, 20, 0, 0)], True, True),
        ([Overlap(900, 900, 900, 900), Overlap(2, 2, 0, 0)], False, False),
        ([Overlap(100, 0, 0, 0)], True, False),  # Empty, or purged.
        ([Overlap(1, 1, 0, 0)], True, False),
        ([], False, False),
    ],
)
def test_which_overlaps_mean_another_database(overlaps, if_moved, if_unknown):
    assert is_other_database(overlaps, has_moved=True) is if_moved
    assert is_other_database(overlaps, has_moved=False) is if_unknown
