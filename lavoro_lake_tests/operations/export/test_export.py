"""`lavoro export`, read back by libraries other than those that wrote it."""

import json
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest
import time_machine

from lavoro_lake.operations.export import spool, workbook
from lavoro_lake_tests.lakes import ORDERS, LakeFolder

TABLE = "fato_pedidos_com_um_nome_bem_comprido"
DECLARATION = f"""
    from datetime import date, datetime
    from decimal import Decimal
    from lavoro_lake.declare import DataFrameModel, Gold, column, money

    class Pedido(DataFrameModel):
        pedido_id: str = column("O pedido.")
        data_pedido: date = column("O dia.")
        texto: str = column("A categoria.")
        receita: Decimal = money("A receita.", ge=1)
        comissao: Decimal = money("A comissão.", hidden=True)
        pago_em: datetime = column("Um instante.")
        data_antiga: date = column("Um dia que o Excel não tem.")

    PEDIDOS = Gold(
        name="{TABLE}", description="Pedidos d'água.", contract=Pedido, key="pedido_id",
        day="data_pedido",
    )
"""
TEMPLATE = """
    SELECT pedido_id, data_pedido, LOWER(categoria) AS texto, receita, receita AS comissao,
      TIMESTAMP '2026-01-02 01:30:00+00' AS pago_em, DATE '1899-12-31' AS data_antiga
    FROM {{ silver('pedidos') }}
"""
COLUMNS = ["pedido_id", "data_pedido", "texto", "receita", "pago_em", "data_antiga"]
COLUMNS += ["extraction_timestamp"]
TEXTS = ["=1+1", "{=sum(a1)}", "http://lavoro.test", "<r><f>1+1</f></r>", "007"]
AMOUNTS = ["9.95", "9999999999999.99", "12345678901234.56", "1.07", "2.00"]
FIRST_DAY = [
    f"P-{n};2026-01-01;SP;{text};{amount};1;PAGO"
    for n, (text, amount) in enumerate(zip(TEXTS, AMOUNTS, strict=True))
]
SECOND_DAY = "P-8;2026-01-02;SP;Bebidas;10.00;1;PAGO"
ONE_DAY = ["--from", "2026-01-01", "--to", "2026-01-01"]


@pytest.fixture(scope="module", autouse=True)
def _it_is_the_fourth():
    with time_machine.travel(datetime(2026, 1, 4, 15, tzinfo=UTC)):
        yield


def loaded(path):
    lake = LakeFolder(path).configure()
    lake.write("tables/pedidos.py", DECLARATION)
    lake.write(f"sql/gold/{TABLE}.sql", TEMPLATE)
    lake.drop_orders("1.csv", *FIRST_DAY)
    lake.drop_orders("2.csv", SECOND_DAY)
    lake.load(TABLE, "2026-01-01", "2026-01-02")
    return lake


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The 1st is published, the 2nd is held over a good version, and the 3rd was never loaded."""
    lake = loaded(tmp_path_factory.mktemp("export"))
    lake.drop_orders("2.csv", SECOND_DAY.replace("10.00", "0.50"))
    assert lake.run(TABLE, "2026-01-02")["gold", TABLE, "2026-01-02"].state == "RETIDA"
    return lake


def states(file):
    return [(row["data_particao"].day, row["situacao"]) for row in pq.read_table(file).to_pylist()]


def test_parquet_is_exact_and_has_only_the_days_and_columns_that_it_should(lake, tmp_path):
    done = lake.call("export", TABLE, "--out", tmp_path / "p.parquet", *ONE_DAY)

    assert done.returncode == 0
    assert "Warning" not in done.stderr
    rows = pq.read_table(tmp_path / "p.parquet").sort_by("pedido_id")
    assert rows.column_names == COLUMNS
    assert list(map(str, rows["receita"].to_pylist())) == AMOUNTS
    assert {file.name for file in tmp_path.iterdir()} == {"p.parquet", "p.publicacao.parquet"}


def test_a_held_or_missing_day_is_said_in_the_terminal_and_in_the_files(lake, tmp_path):
    done = lake.call("export", "--out", tmp_path / "gold")

    assert done.returncode == 1
    assert f"{TABLE} 2026-01-02: held" in done.stderr
    assert f"{TABLE} 2026-01-03: not loaded" in done.stderr
    assert "fato_vendas_diarias: never loaded, so left out" in done.stdout
    assert states(tmp_path / f"gold/{TABLE}.publicacao.parquet") == [
        (1, "PUBLICADA"),
        (2, "RETIDA"),
        (3, "NAO_CARREGADA"),
    ]
    rows = pq.read_table(tmp_path / f"gold/{TABLE}.parquet")
    assert rows.sort_by("pedido_id")["receita"][-1].as_py() == Decimal(10)
    assert "2026-01-02: RETIDA" in json.loads(rows.schema.metadata[b"lavoro.avisos"])[0]


def test_in_excel_text_stays_text_and_no_centavo_is_rounded(lake, tmp_path):
    done = lake.call("export", TABLE, "--out", tmp_path / "p.xlsx")

    book = openpyxl.load_workbook(tmp_path / "p.xlsx")
    assert book.sheetnames == [TABLE[:31], "publicacao", "avisos"]
    header, *rows = book.worksheets[0].iter_rows(max_row=6)
    assert [cell.value for cell in header] == COLUMNS
    assert [(row[2].value, row[2].data_type, row[2].hyperlink) for row in rows] == [
        (text, "s", None) for text in TEXTS
    ]
    assert [row[3].value for row in rows] == [9.95, 9999999999999.99, "12345678901234.56", 1.07, 2]
    assert rows[0][1].value.date() == date(2026, 1, 1)
    assert [str(cell.value) for cell in rows[0][4:6]] == ["2026-01-01 22:30:00", "1899-12-31"]
    with zipfile.ZipFile(tmp_path / "p.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"<v>9.95</v>" in sheet
    assert "receita: 1 of its values have more than Excel's 15 digits" in done.stderr
    notices = " ".join(cell.value for cell in book.active["A"])
    assert book.active.title == "avisos"
    assert "2026-01-02: RETIDA" in notices
    assert "mais de 15 dígitos" in notices


def test_more_rows_than_a_sheet_holds_are_refused_and_the_old_file_stays(
    lake, tmp_path, monkeypatch
):
    out = tmp_path / "p.xlsx"
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    assert lake.call("export", TABLE, "--out", out, *ONE_DAY).returncode == 0
    before = out.read_bytes()

    done = lake.call("export", TABLE, "--out", out)

    assert done.returncode == 2
    assert "more than the 5 rows that a sheet holds" in done.stderr
    assert out.read_bytes() == before
    assert list(tmp_path.iterdir()) == [out]


BI_TOOL = f"""
import duckdb, sys
connection = duckdb.connect(sys.argv[1])
connection.execute("CREATE TABLE rascunho AS SELECT 1")
for _ in sys.stdin:
    print(connection.sql("SELECT COUNT(*) FROM {TABLE}").fetchall()[0][0], flush=True)
"""


def test_a_duckdb_file_is_replaced_while_a_tool_has_it_open(lake, tmp_path):
    out = tmp_path / "bi.duckdb"
    lake.call("export", TABLE, "--out", out, *ONE_DAY)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BI_TOOL, out], **pipes) as tool:
        print(file=tool.stdin, flush=True)
        assert tool.stdout.readline() == "5\n"

        lake.call("export", TABLE, "--out", out)

        with duckdb.connect(out, read_only=True) as new:
            assert new.sql("SHOW TABLES").fetchall() == [(TABLE,), ("publicacao",)]
        assert tool.communicate("\n")[0] == "5\n"
    with duckdb.connect(out, read_only=True) as new:
        total = sum(map(Decimal, AMOUNTS)) + 10
        assert new.sql(f"SELECT SUM(receita) FROM {TABLE}").fetchall() == [(total,)]
        assert new.table(TABLE).columns == COLUMNS
        held = new.sql("SELECT data_particao FROM publicacao WHERE situacao = 'RETIDA'")
        assert held.fetchall() == [(date(2026, 1, 2),)]
        assert ("Pedidos d'água.",) in new.sql("SELECT comment FROM duckdb_tables()").fetchall()


def test_where_an_open_file_cannot_be_replaced_the_new_one_is_left_beside_it(
    lake, tmp_path, monkeypatch
):
    out, rename = tmp_path / "p.xlsx", Path.replace
    out.write_text("aberto")

    def as_on_windows(source, target):
        if target == out:
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    done = lake.call("export", TABLE, "--out", out, *ONE_DAY)

    assert done.returncode == 1
    assert "is open in another program" in done.stderr
    assert out.read_text() == "aberto"
    assert openpyxl.load_workbook(tmp_path / "p.novo.xlsx").worksheets[0].max_row == 6


def test_stale_and_unfinished_days_are_said_too(tmp_path):
    lake = loaded(tmp_path / "lake")
    lake.drop_orders("4.csv", "P-9;2026-01-04;SP;Bebidas;10.00;1;PAGO")
    lake.load(TABLE, "2026-01-04")
    lake.drop_orders("2.csv", SECOND_DAY.replace("10.00", "11.00"))
    lake.load(f"bronze.{ORDERS}", "2026-01-02")

    lake.call("export", TABLE, "--out", tmp_path / "p.parquet", "--from", "2026-01-02")

    assert states(tmp_path / "p.publicacao.parquet") == [
        (2, "DESATUALIZADA"),
        (3, "NAO_CARREGADA"),
        (4, "EM_ANDAMENTO"),
    ]


def test_a_table_published_while_it_is_read_is_read_again(lake, tmp_path, monkeypatch):
    read, calls = spool._Copier._read_states, []

    def first_before_any_run(self, tables):
        calls.append(tables)
        return {} if len(calls) == 1 else read(self, tables)

    monkeypatch.setattr(spool._Copier, "_read_states", first_before_any_run)
    lake.call("export", TABLE, "--out", tmp_path / "p.parquet", *ONE_DAY)

    assert states(tmp_path / "p.publicacao.parquet") == [(1, "PUBLICADA")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "{lake}/lake.duckdb"], "is the lake's own"),
        (["--out", "{lake}/entrada/copia.xlsx"], "is the lake's own"),
        (["--out", "{out}/p.csv"], "names no format"),
        (["--out", "{out}/p.parquet"], "holds one table"),
        ([ORDERS, "--out", "{out}/p.xlsx"], "only gold is exported"),
        (["fato_vendas_diarias", "--out", "{out}/p.xlsx"], "nothing to export yet"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(lake, tmp_path, arguments, message):
    def files():
        # The holder file names the last process to lock the warehouse, even if it only read.
        found = (file for file in lake.path.rglob("*") if file.name != "lake.duckdb.holder")
        return {file: file.read_bytes() for file in found if file.is_file()}

    before = files()
    done = lake.call("export", *(text.format(lake=lake.path, out=tmp_path) for text in arguments))

    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
    assert lake.path / "lake.duckdb" in before and files() == before
