"""Quotes, backticks, braces and ../ stay text wherever a user or a source can put them."""

import csv
import io
import json
import os
import sqlite3
from contextlib import closing

import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake_tests.faults.sight import digests
from lavoro_lake_tests.lakes import ORDERS, LakeFolder

DAY = "2026-01-05"
TEXTS = [
    "O'BRIEN",
    "'); DROP TABLE X; --",
    'A "B" C',
    '"""',
    "`X`",
    "{{ 7 * 7 }}",
    "{% RAISE %}{# X",
    "../../FORA",
    "FIM\\",
    "\\'",
    "%(X)S %S {0} :NOME @NOME $1 ?",
    "${HOME}",
    "/* [A-Z]*",
    "AÇÃO ☃ 🌾",
]
EVERYTHING = 'o\'a "b" `c` {{ 7 * 7 }} {% x %} [d]* %s :e \\ ção'
FOLDER = EVERYTHING.replace("\\", "")
TABLES = """
    from datetime import date
    from lavoro_lake.declare import (
        DataFrameModel, Section, Silver, SourceTable, System, column,
    )

    class Options(Section):
        sufixo: str
        rotulo: str

    class Nota(DataFrameModel):
        id: int = column(%(text)r)
        dia: date = column("Dia.")
        texto: str = column("Texto.", notin=[%(text)r])
        rotulo: str = column("Rótulo.")

    LOJA = System(name="loja", technology="SQLite", options=Options)
    NOTAS = SourceTable(
        system="loja", name="notas", table="notas{sufixo}", description=%(text)r, day="dia",
        columns={"id": int, "dia": date, "texto": str},
    )
    SILVER = Silver(
        system="loja", name="notas", description=%(text)r, contract=Nota, key="id", day="dia"
    )
"""
TEMPLATE = """
    SELECT id, dia, texto, {{ options.rotulo }} AS rotulo, {{ origin() }} FROM {{ bronze('notas') }}
"""


def file_name(number, text):
    return f"{number} {text.replace('/', '|')}.csv"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Every text is a value, a header and a file's name; the lake's folder has most of them."""
    lake = LakeFolder(tmp_path_factory.mktemp("parent") / FOLDER)
    options = {"sufixo": "_010", "rotulo": f"../{EVERYTHING}"}
    companies = {
        "exemplo": {"system": "arquivo"},
        "nova": {"system": "loja", "url": "sqlite:///erp.db", **options},
    }
    lake.configure(companies=companies)
    lake.write("tables/loja.py", TABLES % {"text": EVERYTHING})
    lake.write("sql/silver/loja_notas.sql", TEMPLATE)
    declared = ["pedido_id", "data_pedido", "uf", "categoria", "preco_unitario", "quantidade"]
    for number, text in enumerate(TEXTS):
        content = io.StringIO()
        rows = [[*declared, "status", *TEXTS], [text, DAY, "SP", text, 10, 1, "pago", *TEXTS]]
        csv.writer(content, delimiter=";").writerows(rows)
        lake.write(f"entrada/{ORDERS}/{file_name(number, text)}", content.getvalue().encode())
    with closing(sqlite3.connect(lake.path / "erp.db")) as erp, erp:
        erp.execute(f"CREATE TABLE notas_010 (id, dia, texto, {', '.join(map(quoted, TEXTS))})")
        rows = [(number, DAY, text, *TEXTS) for number, text in enumerate(TEXTS)]
        erp.executemany(f"INSERT INTO notas_010 VALUES (?, ?, ?{', ?' * len(TEXTS)})", rows)
    lake.load(["fato_vendas_diarias", "nova_loja_notas"], DAY)
    return lake


def test_values_reach_gold_as_they_were_written(lake):
    gold = lake.sql("SELECT categoria, receita FROM gold_operacoes_dev.fato_vendas_diarias")
    assert sorted(gold) == sorted((text, 10) for text in TEXTS)
    silver = lake.sql("SELECT texto FROM silver_operacoes_dev.nova_loja_notas ORDER BY id")
    assert silver == [(text,) for text in TEXTS]


def test_a_files_name_is_recorded_as_it_is(lake):
    names = lake.sql(f"SELECT categoria, brz_source_file FROM silver_operacoes_dev.{ORDERS}")
    assert dict(names) == {text: file_name(number, text) for number, text in enumerate(TEXTS)}


@pytest.mark.parametrize(("table", "declared"), [(ORDERS, 2), ("nova_loja_notas_010", 1)])
def test_each_header_gets_a_column_of_its_own(lake, table, declared):
    """Each text heads a column that holds it, and the first row has one in declared columns too."""
    (row, *_) = lake.sql(f"SELECT * FROM bronze_operacoes_dev.{table}")
    assert sorted(row.count(text) for text in TEXTS) == [1] * (len(TEXTS) - 1) + [1 + declared]


def test_a_setting_reaches_a_template_as_a_value(lake):
    labels = lake.sql("SELECT DISTINCT rotulo FROM silver_operacoes_dev.nova_loja_notas")
    assert labels == [(f"../{EVERYTHING}",)]


def test_nothing_is_written_outside_the_lake(lake):
    assert os.listdir(lake.path.parent) == [FOLDER]  # noqa: PTH208
    assert not [name for name in digests(lake.path / "bronze") if "FORA" in name]


def test_lavoro_sql_prints_them_unchanged(lake):
    query = "SELECT texto FROM silver_operacoes_dev.nova_loja_notas ORDER BY id"
    as_json = json.loads(lake.call("sql", query, "--format", "json").stdout)
    as_csv = csv.DictReader(io.StringIO(lake.call("sql", query, "--format", "csv").stdout))
    assert as_json == list(as_csv) == [{"texto": text} for text in TEXTS]


@pytest.mark.parametrize("text", ["../fora", "a'b", "a`b", "{{ x }}"])
def test_a_setting_that_becomes_a_name_takes_none_of_them(tmp_path, text):
    for company in ({text: {}}, {"a": {"system": text}}, {"a": {"id_suffix": text}}):
        companies = {name: {"system": "arquivo", **keys} for name, keys in company.items()}
        result = LakeFolder(tmp_path).configure(companies=companies).call("sql", "SELECT 1")
        assert (result.returncode, "needs correcting" in result.stderr) == (2, True), company


def test_nor_does_one_that_ends_a_tables_name(tmp_path):
    lake = LakeFolder(tmp_path)
    url = lake.database("erp", "CREATE TABLE notas (id, dia, texto)")
    options = {"sufixo": '"; DROP TABLE notas; --', "rotulo": "x"}
    lake.configure(companies={"nova": {"system": "loja", "url": url, **options}})
    lake.write("tables/loja.py", TABLES % {"text": "Texto."})
    lake.write("sql/silver/loja_notas.sql", TEMPLATE)
    with pytest.raises(UsageError, match="may hold only lower-case letters"):
        lake.run("nova_loja_notas", DAY)


def test_a_folder_that_duckdb_would_take_for_another_is_refused(tmp_path):
    result = LakeFolder(tmp_path / "a\\b").configure().call("sql", "SELECT 1")
    assert (result.returncode, "has a backslash" in result.stderr) == (2, True)


GOLD = "gold_operacoes_dev.fato_vendas_diarias"
WRITES = [
    f"DELETE FROM {GOLD} WHERE TRUE",
    f"UPDATE {GOLD} SET receita = 0 WHERE TRUE",
    f"INSERT INTO {GOLD} SELECT * FROM {GOLD}",
    f"MERGE {GOLD} USING {GOLD} AS o ON TRUE WHEN MATCHED THEN DELETE",
    f"TRUNCATE TABLE {GOLD}",
    f"DROP TABLE {GOLD}",
    f"ALTER TABLE {GOLD} DROP COLUMN uf",
    "CREATE TABLE ctl_dev.nova AS SELECT 1 AS a",
    "SELECT 1 AS a INTO ctl_dev.nova",
    f"WITH gone AS (DELETE FROM {GOLD} WHERE TRUE RETURNING *) SELECT * FROM gone",
    f"WITH one AS (SELECT 1) DELETE FROM {GOLD} WHERE TRUE",
    f"SELECT 1; DROP TABLE {GOLD}",
    f"SELECT 1 /* */; -- \n DROP TABLE {GOLD}",
    f"EXECUTE IMMEDIATE 'DROP TABLE {GOLD}'",
    f"EXPLAIN ANALYZE DELETE FROM {GOLD}",
    "COPY (SELECT 1) TO 'out.csv'",
    "EXPORT DATABASE 'out'",
    "EXPORT DATA OPTIONS (uri = 'out*.csv', format = 'CSV') AS SELECT 1",
    "ATTACH 'other.duckdb' AS other",
    "LOAD 'missing.duckdb_extension'",
    "INSTALL 'missing.duckdb_extension'",
    "SET enable_external_access = true",
    "PRAGMA profiling_output = 'out.json'",
    "CHECKPOINT",
    "CALL checkpoint()",
    "SELECT * FROM checkpoint()",
    "SELECT * FROM enable_logging(storage_path => 'out')",
    f"SELECT * FROM query('DROP TABLE {GOLD}')",
    "SELECT * FROM read_text('secret.csv')",
    "SELECT * FROM read_csv('secret.csv')",
    "SELECT * FROM glob('*')",
    "SELECT * FROM `secret.csv`",
    "SELECT * FROM 'secret.csv'",
    "SELECT (SELECT content FROM read_text('secret.csv'))",
    f"SELECT * FROM {GOLD}, LATERAL read_text('secret.csv')",
    "SELECT getenv('SECRET')",
    "SELECT `1); COPY (SELECT 1) TO 'out.csv'; SELECT (abs`(1)",
]


@pytest.mark.parametrize("statement", WRITES)
def test_lavoro_sql_neither_writes_nor_reads_files(lake, statement, tmp_path, monkeypatch):
    def everything():
        files = digests(lake.path) | digests(tmp_path)
        return {
            name: file for name, file in files.items() if not name.endswith((".holder", ".lock"))
        }

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SECRET", "hidden")
    (tmp_path / "secret.csv").write_text("a\nhidden\n")
    before = everything()
    result = lake.call("sql", statement)
    assert (result.returncode in (1, 2), result.stdout) == (True, ""), result
    assert "hidden" not in result.stderr
    assert everything() == before


def test_a_quote_in_a_querys_names_and_values_ends_nothing(lake):
    alias, value = 'a"; COPY (SELECT 1) TO out; --', "\\'; COPY (SELECT 1) TO out; --"
    result = lake.call("sql", f'SELECT r"{value}" AS `{alias}`', "--format", "json")
    assert json.loads(result.stdout) == [{alias: value}]
