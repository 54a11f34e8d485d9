"""2026-01-30 is loaded at 6:00, and corrected at 8:00 and 10:00. The next day comes at 10:00."""

import shutil
from datetime import UTC, datetime
from unittest.mock import patch

import duckdb
import pyarrow.parquet as pq
import pytest
import time_machine

from lavoro_lake.operations.plan.apply import Change
from lavoro_lake.operations.plan.command import make_plan
from lavoro_lake.operations.plan.scope import Scope
from lavoro_lake.operations.retention.command import retain
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.warehouse.interface import ConflictError
from lavoro_lake_tests.operations import sales
from lavoro_lake_tests.operations.sales import FACT, SECOND, at, rows_of, run
from lavoro_lake_tests.upgrades.before_doubts import ARCHIVE
from lavoro_lake_tests.upgrades.kept_lake import archive, unpack
from lavoro_lake_tests.upgrades.shop import FIRST, GOLD, close_january, send

QUERY = f"SELECT codigo, cidade, valor FROM {FACT} ORDER BY codigo"
AT_7 = ["V1 CASTRO 10.00", "V2 TOLEDO 20.00", "V3 CASTRO 30.00"]
AT_9 = ["V1 CASTRO 10.00", "V2 TOLEDO 25.00", "V4 TOLEDO 40.00"]
AT_11 = ["V1 CASTRO 10.00", "V2 LAPA 27.00", "V3 CASTRO 31.00", "V4 TOLEDO 40.00", "V9 LAPA 9.00"]
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    lake = sales.new_lake(tmp_path_factory.mktemp("lake"))
    with at(6):
        send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TOLEDO;20", "V3;ANA;CASTRO;30")
        run(lake)
    with at(8):
        send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TOLEDO;25", "V4;EVA;TOLEDO;40")
        run(lake)
    with at(10):
        day = ["V1;ANA;CASTRO;10", "V2;RUI;LAPA;27", "V3;ANA;CASTRO;31", "V4;EVA;TOLEDO;40"]
        send(lake, "a", "01-30", *day)
        send(lake, "a", "01-31", "V9;EVA;LAPA;9")
        run(lake, FIRST, SECOND)
    return lake


@pytest.fixture
def lake(corrected, tmp_path):
    return corrected.copy_into(tmp_path)


def ask(lake, hour, query=QUERY, *options):
    instant = f"2026-02-05 {hour:02}:00" if isinstance(hour, int) else hour
    with at(20):
        return lake.call("sql", query, "--as-of", instant, "--format", "csv", *options)


def row_files(lake):
    return sorted(lake.path.glob("bronze/*/_history/fato_vendas/*.parquet"))


def assert_refused(result, *words):
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    assert all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize(("hour", "rows"), [(5, []), (7, AT_7), (9, AT_9), (11, AT_11)])
def test_a_fact_is_read_as_it_stood(corrected, hour, rows):
    assert rows_of(ask(corrected, hour)) == rows


def test_only_the_rows_that_differ_are_kept(corrected):
    kept = pq.read_table(row_files(corrected)[0]).sort_by("codigo").to_pylist()
    assert [(row["codigo"], row["valor"]) for row in kept] == [("V2", 20), ("V3", 30), ("V4", None)]
    assert len(row_files(corrected)) == 2


def test_a_row_that_did_not_change_has_the_extraction_instant_that_it_had(corrected):
    query = f"SELECT DISTINCT EXTRACT(HOUR FROM extraction_timestamp) AS hora FROM {FACT}"
    assert rows_of(ask(corrected, 7, query)) == ["9"]  # 6:00, in UTC.


def test_an_instant_may_have_its_own_zone(corrected):
    assert rows_of(ask(corrected, "2026-02-05T10:30:00Z")) == AT_7
    assert ask(corrected, "tuesday").returncode == 2


def test_a_view_shows_the_earlier_rows(corrected):
    query = f"WITH fato_vendas AS (SELECT valor FROM {GOLD}.visao_vendas) "
    assert rows_of(ask(corrected, 7, query + "SELECT SUM(valor) AS v FROM fato_vendas")) == [
        "60.00"
    ]


@pytest.mark.parametrize(
    "source",
    [
        f"{GOLD}.dim_compradores",
        "silver_operacoes_dev.a_loja_vendas",
        f"{FACT} CROSS JOIN ctl_dev.publicacao",
    ],
)
def test_what_has_no_history_is_refused(corrected, source):
    result = ask(corrected, 7, f"SELECT COUNT(*) FROM {source}")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"Leave --as-of out, or read one of: {FACT}" in result.stderr


def test_a_dimension_beside_a_fact_is_said_to_be_of_today(corrected):
    query = f"SELECT COUNT(*) AS n FROM {FACT} LEFT JOIN {GOLD}.dim_compradores USING (cliente)"
    result = ask(corrected, 7, query)
    assert rows_of(result) == ["3"]
    assert f"today's: {GOLD}.dim_compradores" in result.stderr


def test_a_damaged_file_stops_only_the_instants_that_need_it(lake):
    row_files(lake)[0].write_bytes(b"PAR1")
    assert_refused(ask(lake, 7), FIRST, "missing or damaged", "Ask for 2026-02-05 08:00:")
    assert rows_of(ask(lake, 9)) == AT_9
    skipped = ask(lake, 7, QUERY, "--skip-lost-days")
    assert rows_of(skipped) == []
    assert f"Left out: gold_operacoes.fato_vendas {FIRST}" in skipped.stderr


def test_a_journal_that_lacks_a_commit_is_completed_from_the_warehouse(lake):
    for file in sorted(lake.path.glob(f"bronze/{GOLD}/_commits/fato_vendas/*.json"))[::2]:
        file.unlink()
    assert rows_of(ask(lake, 7)) == AT_7


@slow
def test_retention_deletes_the_rows_after_their_time_and_as_of_says_so(lake):
    with time_machine.travel(datetime(2027, 3, 12, 12, tzinfo=UTC)):  # The 400th day.
        assert retain(lake.open()).history_files == 0
    assert rows_of(ask(lake, 7)) == AT_7  # Though ctl no longer has those attempts.
    with time_machine.travel(datetime(2027, 3, 13, 12, tzinfo=UTC)):
        assert retain(lake.open(), dry_run=True).history_files == 2
        assert len(row_files(lake)) == 2
        assert "400 days old, deleted: 2" in lake.call("retain").stdout
        refused = lake.call("sql", QUERY, "--as-of", "2026-02-05 07:00")
        answered = lake.call("sql", QUERY, "--as-of", "2026-02-05 11:00", "--format", "csv")
    assert_refused(refused, "older than the history that is kept", "history_days is 400")
    assert rows_of(answered) == AT_11


@slow
def test_the_same_rows_again_and_a_plan_keep_no_rows(lake):
    with at(12):
        run(lake, FIRST, SECOND)
        assert len(row_files(lake)) == 2
        before = sorted(lake.path.glob("bronze/**/*"))
        sales.set_template(lake, filtered="valor > 30")
        opened = lake.open()
        scope = Scope.of(
            opened.catalog, [*opened.catalog.tables.values()], None, None, every_day=False
        )
        assert make_plan(opened, Change(opened, scope)).moves
    assert sorted(lake.path.glob("bronze/**/*")) == before
    assert rows_of(ask(lake, 11)) == AT_11


@slow
@pytest.mark.parametrize("fault", [ConflictError, KeyboardInterrupt])
def test_the_rows_kept_for_a_commit_that_was_not_made_are_ignored(lake, fault):
    publish, failed = Transaction._publish, []

    def fail_once(transaction, changes):
        if transaction.table.id.name == "fato_vendas" and not failed:
            failed.append(True)
            raise fault
        publish(transaction, changes)

    with at(12), patch.object(Transaction, "_publish", fail_once):
        send(lake, "a", "01-31", "V9;EVA;LAPA;90")
        with pytest.raises(fault) if fault is KeyboardInterrupt else at(12):
            run(lake, SECOND)
    with at(14):
        send(lake, "a", "01-31", "V9;EVA;LAPA;900")
        run(lake, SECOND)
    assert rows_of(ask(lake, 11)) == AT_11
    assert rows_of(ask(lake, 13))[-1] == ("V9 LAPA 90.00" if fault is ConflictError else AT_11[-1])


@slow
def test_a_day_that_was_emptied_and_filled_again_is_taken_back(lake):
    for hour, filtered in [(12, "TRUE"), (14, "FALSE")]:
        with at(hour):
            sales.set_template(lake, filtered=filtered)
            sales.apply(lake)
    assert [rows_of(ask(lake, hour)) for hour in (7, 11, 13, 15)] == [AT_7, AT_11, [], AT_11]


@slow
def test_history_survives_a_new_column_and_then_a_lost_warehouse(lake):
    with at(12):
        column = '    valor: Decimal = money("Valor.")\n'
        more = '    dobro: Decimal = money("Dobro.")\n    notas: dict = column("Notas.")\n'
        sales.edit_declarations(lake, column, column + more)
        sales.set_template(lake, more="""2 * valor AS dobro, JSON '{"a":1}' AS notas,""")
        sales.apply(lake)
    with at(14):
        send(lake, "a", "01-31", "V9;EVA;LAPA;90")
        run(lake, SECOND)
        (lake.path / "lake.duckdb").unlink()
        assert_refused(ask(lake, 7), "lavoro rebuild")
        sales.restore(lake)
    assert [rows_of(ask(lake, hour)) for hour in (7, 9, 11)] == [AT_7, AT_9, AT_11]
    query = f"SELECT SUM(dobro) AS a, MIN(JSON_VALUE(notas, '$.a')) AS b FROM {FACT}"
    assert [rows_of(ask(lake, hour, query)) for hour in (9, 13)] == [["- -"], ["234.00 1"]]


@slow
def test_rows_that_a_rebuild_makes_with_other_logic_are_not_shown_as_the_past(lake):
    with at(12):
        sales.set_template(lake, city="LOWER(cidade)")  # The totals stay the same.
        (lake.path / "lake.duckdb").unlink()
        sales.restore(lake)
    assert_refused(ask(lake, 11), FIRST, "`lavoro rebuild` could not make them as they were")
    assert rows_of(ask(lake, 13)) == rows_of(lake.call("sql", QUERY, "--format", "csv"))


@slow
def test_the_rows_that_a_new_contract_drops_and_withdraws_are_kept(lake):
    with at(12):
        sales.edit_declarations(lake, '    empresa: str = column("Empresa.")\n', "")
        sales.edit_declarations(lake, "FECHADAS = ", "# ")
        sales.set_template(lake, filtered="valor > 30")
        sales.restore(lake, accept_changes=True)
    assert [rows_of(ask(lake, hour)) for hour in (7, 9, 11)] == [AT_7, AT_9, AT_11]
    assert rows_of(ask(lake, 13)) == ["V1 CASTRO 10.00", "V2 LAPA 27.00", "V9 LAPA 9.00"]


@slow
def test_a_closed_month_is_empty_before_its_close(lake):
    with at(12):
        run(lake, FIRST, SECOND, table="fato_fechadas")
    with at(14):
        close_january(lake)
        run(lake, FIRST, SECOND, table="fato_fechadas")
    with at(16):
        send(lake, "a", "01-31", "V9;EVA;LAPA;90")
        run(lake, SECOND, table="fato_fechadas")
    query = f"SELECT mes_fechamento, SUM(valor) AS v FROM {GOLD}.fato_fechadas GROUP BY 1"
    assert [rows_of(ask(lake, hour, query)) for hour in (13, 15)] == [[], ["2026-01 117.00"]]


@slow
def test_rows_that_another_program_deleted_are_noticed(lake):
    with duckdb.connect(lake.path / "lake.duckdb") as connection:
        connection.execute(f"DELETE FROM {FACT} WHERE codigo = 'V1'")
    assert_refused(ask(lake, 7), FIRST, "do not add up")
    assert rows_of(ask(lake, 7, QUERY, "--skip-lost-days")) == []


@slow
def test_the_first_release_kept_no_rows_but_what_it_left_is_kept_from_now_on(tmp_path):
    lake = unpack(archive(1), tmp_path / "lake")
    (first,) = lake.sql(
        "SELECT MIN(concluida_em) FROM ctl_dev.execucao WHERE tabela = 'fato_vendas'"
    )[0]
    assert_refused(ask(lake, first.isoformat()), FIRST, "an earlier release")
    with at(12):
        send(lake, "a", "01-30", "V1;ANA;CURITIBA;95")
        run(lake)
    assert rows_of(ask(lake, 11))[0] == "V1 CURITIBA 93.00"
    shutil.rmtree(lake.path / f"bronze/{GOLD}/_history")
    assert_refused(ask(lake, 11), FIRST, "their record is gone")


@slow
def test_the_billing_view_is_read_in_a_lake_that_nothing_has_upgraded(tmp_path):
    lake = unpack(ARCHIVE, tmp_path / "lake")
    query = f"SELECT SUM(valor_total) AS v FROM {GOLD}.visao_faturamento WHERE ressalvas IS NULL"
    result = ask(lake, "2100-01-01", query)
    assert rows_of(result) == ["120.00"]
    assert "is today's: ctl_dev.dias" in result.stderr
    assert "confiavel_flag and ressalvas are NULL" in result.stderr
