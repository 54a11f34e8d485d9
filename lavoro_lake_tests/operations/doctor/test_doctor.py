import pytest
from typer.testing import CliRunner

from lavoro_lake.cli import app
from lavoro_lake_tests.buckets import running_bucket
from lavoro_lake_tests.lakes import ORDERS

TABLES = """
    from datetime import date
    from decimal import Decimal
    from lavoro_lake.declare import Join, SourceTable

    ITENS = SourceTable(
        system="loja", name="itens", table="ITENS", description="Itens.", day="DIA",
        columns={"NOTA": str, "DIA": date, "VALOR": Decimal, "FILIAL": str, "LOTE": str},
        optional=["LOTE"],
        joins=[
            Join(
                table="NOTAS", on={"NUMERO": "NOTA"}, columns={"VENDEDOR": str},
                where=lambda row, options: [row["APAGADA"] != "*"],
            )
        ],
    )
    CLIENTES = SourceTable(
        system="loja", name="clientes", table="CLIENTES", description="C.", columns={"NOME": str}
    )
    METAS = SourceTable(
        system="loja", name="metas", table="METAS", description="M.", columns={"META": Decimal},
        required=False,
    )
"""
WHOLE = """
    CREATE TABLE ITENS (NOTA TEXT, DIA TEXT, VALOR FLOAT, FILIAL TEXT, LOTE TEXT);
    CREATE TABLE NOTAS (NUMERO TEXT, VENDEDOR TEXT, APAGADA TEXT);
    CREATE TABLE CLIENTES (NOME TEXT);
    CREATE TABLE METAS (META FLOAT);
"""


def doctor(lake, *arguments):
    result = CliRunner().invoke(
        app, ["doctor", *arguments], env={"LAVORO_HOME": str(lake.path)}, catch_exceptions=False
    )
    return result.exit_code, result.stdout


def shop(lake, *scripts, **others):
    lake.write("tables/loja.py", TABLES)
    company = {"system": "loja", "url": lake.database("loja", *scripts)}
    return lake.configure(companies={**others, "nova": company})


def test_a_sound_lake_passes_and_is_left_untouched(lake):
    shop(lake, WHOLE, exemplo={"system": "arquivo"})
    lake.drop_orders("a.csv", "P-1001;2026-01-02;SP;Sementes;10.00;2;pago")
    status, said = doctor(lake)
    assert (status, said.splitlines()[-1]) == (0, "0 faults, 0 notes.")
    assert "The newest, a.csv, reads as 1 row." in said
    assert not {"bronze", "lake.duckdb", "dagster"} & {file.name for file in lake.path.iterdir()}


def test_every_lacking_table_and_column_is_listed_at_once(lake):
    shop(lake, "CREATE TABLE ITENS (NOTA TEXT, DIA TEXT); CREATE TABLE NOTAS (OUTRA TEXT);")
    status, said = doctor(lake)
    assert status == 1
    assert (
        "FAULT  nova_loja_itens: The database lacks ITENS.VALOR, ITENS.FILIAL, NOTAS.NUMERO, "
        "NOTAS.APAGADA, NOTAS.VENDEDOR. Check"
    ) in said
    assert "FAULT  nova_loja_clientes: The database lacks the table CLIENTES." in said
    assert "note   nova_loja_itens: Optional, and read as empty: ITENS.LOTE." in said
    assert "note   nova_loja_metas: Optional, and read as empty: the table METAS." in said


def test_a_lacking_header_is_listed_with_its_lacking_items(lake):
    assert "lacks the table ITENS, the table NOTAS." in doctor(shop(lake, "CREATE TABLE X (Y);"))[1]


def test_rows_that_belong_to_no_day_are_counted_by_what_their_date_holds(lake):
    days = ["'20260102'", *["'        '"] * 4, *["'20260230'"] * 3, "NULL", "NULL", "'29991231'"]
    rows = f"INSERT INTO ITENS (DIA) VALUES ({'), ('.join(days)});"
    status, said = doctor(shop(lake, WHOLE, rows))
    assert status == 0
    assert "has 11 rows" in said
    assert "10 rows belong to no day" in said
    assert "DIA is blank (4), 20260230 (3), NULL (2) and 1 more." in said


def test_a_date_column_with_two_spellings_is_a_fault(lake):
    rows = "INSERT INTO ITENS (DIA) VALUES ('20260102'), ('2026-01-03');"
    status, said = doctor(shop(lake, WHOLE, rows))
    assert status == 1
    assert "ITENS.DIA spells its dates in two ways" in said


def test_a_company_that_is_down_is_one_line_and_hides_no_other(lake):
    down = {"system": "loja", "url": "sqlite:///nada.db"}
    shop(lake, WHOLE, fora=down, sem_senha={"system": "loja", "url": "${SENHA_AUSENTE}"})
    status, said = doctor(lake)
    assert (status, said.count("FAULT")) == (1, 2)
    assert "FAULT  fora: The database of fora is unreachable" in said
    assert "${SENHA_AUSENTE}, which is not set" in said
    assert "ok     nova_loja_itens" in said
    assert doctor(lake, "nova")[0] == 0


def test_a_dropped_file_that_would_not_load_is_a_fault(lake):
    lake.write(f"entrada/{ORDERS}/a.csv", "pedido_id;data_pedido;uf\nP-1;2026-01-02;SP\n")
    status, said = doctor(lake)
    assert status == 1
    assert "preco_unitario" in said


def test_folders_that_cannot_be_used_are_faults(lake, tmp_path):
    lake.write("arquivo", "")
    places = {"bronze": "arquivo/bronze", "drop_folder": str(tmp_path / "rede/entrada")}
    status, said = doctor(lake.configure(environments={"dev": places}))
    assert (status, said.count("FAULT")) == (1, 2)
    assert "arquivo is not a folder" in said
    assert "Create or mount it" in said


def test_a_damaged_warehouse_is_a_fault(lake):
    lake.write("lake.duckdb", b"damaged" * 2000)
    status, said = doctor(lake)
    assert status == 1
    assert "FAULT  warehouse:" in said


def test_a_bucket_that_cannot_be_written_is_a_fault(lake):
    pytest.importorskip("gcsfs")
    with running_bucket() as bucket:
        lake.configure(environments=bucket.settings())
        assert doctor(lake)[0] == 0
        bucket.withheld = {"create"}
        status, said = doctor(lake)
    assert status == 1
    assert "lacks storage.objects.create on gs://lago/bronze" in said
    assert not bucket.objects


@pytest.mark.parametrize("setting", [{"bronze": "gs://"}, {"dagster_postgres_url": "sqlite://"}])
def test_a_wrong_address_exits_with_2(lake, setting):
    status, said = doctor(lake.configure(environments={"dev": setting}))
    assert (status, said.count("WRONG")) == (2, 1)


def test_wrong_settings_exit_with_2(lake):
    result = lake.configure(timezone="Marte").cli("doctor")
    assert result.returncode == 2
    assert "timezone: not a time zone" in result.stderr


def test_two_companies_that_read_the_same_rows_are_a_fault(lake):
    erp = {"system": "protheus", "url": lake.database("erp", "CREATE TABLE t (a)")}
    lake.configure(companies={"a": erp, "b": erp, "c": erp | {"table_suffix": "020"}})
    printed = " ".join(lake.call("doctor", "c").stdout.split())
    assert printed.count("read the same rows") == 1
    assert "a and b read the same rows" in printed


def test_a_misspelt_owner_and_a_misspelt_dashboard_table_are_both_wrong_settings(lake):
    def examined(company, table):
        owners, dashboards = {"companies": {company: "vendas"}}, {"painel": {"reads": [table]}}
        companies = {"exemplo": {"system": "arquivo"}}
        status, said = doctor(
            lake.configure(companies=companies, owners=owners, dashboards=dashboards)
        )
        return status, [line for line in said.splitlines() if line.startswith("WRONG")]

    assert examined("exemplo", "fato_vendas_diarias")[1] == []
    status, (owner, dashboard) = examined("exenplo", "fato_vendas_diaria")
    assert status == 2
    assert "owners.companies names exenplo" in owner
    assert "dashboards.painel.reads" in dashboard
