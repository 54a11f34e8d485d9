"""The commands, their output and their exit status."""

import json

import pytest

from lavoro_lake_tests.lakes import CASES, ORDERS, LakeFolder


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("cli") / "a lake [novo]")
    assert lake.call("init", "--start-date", "2026-01-03").returncode == 0
    assert (lake.path / "entrada" / ORDERS).is_dir()
    lake.write(f"entrada/{ORDERS}/pedidos.csv", (CASES / "orders/pedidos.csv").read_bytes())
    result = lake.cli("run", "--from", "2026-01-03", "--to", "2026-01-06")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"FAILED  bronze_operacoes.{ORDERS}  2026-01-06\n  No file covers this" in result.stderr
    assert "Move the lake to a folder with no brackets" in result.stderr
    return lake


def test_sql_prints_a_table_csv_or_json(started):
    query = (
        "SELECT SUM(receita) AS receita, 'a,b' AS nota FROM gold_operacoes_dev.fato_vendas_diarias"
    )
    assert started.call("sql", query).stdout.split()[-2:] == ["64.50", "a,b"]
    assert started.call("sql", query, "--format", "csv").stdout == 'receita,nota\n64.50,"a,b"\n'
    printed = started.call("sql", query, "--format", "json").stdout
    assert json.loads(printed) == [{"receita": "64.50", "nota": "a,b"}]
    assert started.call("sql", "SELECT b'SP' AS b", "--format", "csv").stdout == "b\nU1A=\n"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("DELETE FROM ctl_dev.execucao WHERE TRUE", "only a query"),
        ("SELECT 1; DROP TABLE ctl_dev.execucao", "2 statements"),
        ("CREATE TABLE ctl_dev.nova AS SELECT 1 AS a", "only a query"),
        ("SELECT * FROM read_text('lake.yaml')", "read_text"),
    ],
)
def test_sql_only_reads_tables(started, statement, cause):
    result = started.call("sql", statement)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert started.sql("SELECT COUNT(*) > 0 FROM ctl_dev.execucao") == [(True,)]


def test_status_gives_the_cause_and_the_next_step(started):
    result = started.call("status")
    assert result.returncode == 1
    assert f"FAILED  bronze_operacoes.{ORDERS}  2026-01-06\n  No file covers" in result.stdout
    assert "lavoro run gold_operacoes.fato_vendas_diarias --from 2026-01-06" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run --from 03/01/2026", "YYYY-MM-DD"),
        ("run --from 2026-01-05 --to 2026-01-03", "is before --from"),
        ("run --from 2025-01-01", "start_date"),
        ("run --from 2999-01-01", "has not begun"),
        ("run fato_vendas --from 2026-01-03", "Try: fato_vendas_diarias"),
        ("init", "already holds a lake"),
        ("demo --no-ui", "never touches a real lake"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy(started, arguments, words):
    result = started.call(*arguments.split())
    assert result.returncode == 2
    assert words in result.stderr


def test_without_a_lake_a_command_says_how_to_start_one(tmp_path):
    assert "lavoro init" in LakeFolder(tmp_path).call("status").stderr
