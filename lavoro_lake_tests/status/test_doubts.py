"""How each doubt arises, what it reaches, and what ends it."""

import csv
import io
import json
import shlex
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import dagster as dg
import pytest

from lavoro_lake.model.days import ONE_DAY, now, span
from lavoro_lake.model.incident import IncidentKind
from lavoro_lake.monitoring.alerts.detection import detect_incidents
from lavoro_lake.operations.reconcile.sources import reconcile, record
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake_tests.lakes import ORDERS, ORDERS_HEADER, LakeFolder
from lavoro_lake_tests.pipeline.mini_erp import drop, mini
from lavoro_lake_tests.status import shops
from lavoro_lake_tests.status.shops import (
    BALANCE,
    CLOSED,
    DIMENSION,
    FACT,
    LAST,
    VIEW,
    SalesFile,
    Shops,
    bronze,
    sales,
    silver,
)
from lavoro_lake_tests.test_docs import ROOT, blocks
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze
from lavoro_lake_tests.upgrades.shop import close_january

pytestmark = pytest.mark.slow

DAILY_SALES = "gold_operacoes.fato_vendas_diarias"
ORDER_TABLES = (f"bronze_operacoes.{ORDERS}", f"silver_operacoes.{ORDERS}", DAILY_SALES)
D03, D04, D05, D29, D30, D31 = (date(2026, 1, day) for day in (3, 4, 5, 29, 30, 31))
SOUTH = (bronze("sul"), silver("sul"))
SAME_DAY_GOLD = (FACT, VIEW, DIMENSION)


@pytest.fixture(scope="module", autouse=True)
def _january_has_just_ended():
    with shops.noon_of(LAST + ONE_DAY):
        yield


def untrusted(lake):
    """Give the state and the doubts of each table and day that a dashboard should not trust."""
    rows = lake.sql(
        "SELECT CONCAT(camada, '_', projeto, '.', tabela), data_particao, situacao, ressalvas "
        "FROM ctl_dev.publicacao WHERE NOT confiavel_flag"
    )
    return {(table, day): (state, codes) for table, day, state, codes in rows}


def each(tables, day, doubts, state="PUBLICADA"):
    return {(table, day): (state, doubts) for table in tables}


def later_balances(day, doubts):
    return {(BALANCE, later): ("PUBLICADA", doubts) for later in span(day, LAST)}


def orders(prefix, day, rows=1):
    return [f"{prefix}{day:%d}-{n};{day};SP;Sementes;10,00;1;pago" for n in range(rows)]


def revenue(lake, day):
    query = "SELECT SUM(receita) FROM gold_operacoes_dev.fato_vendas_diarias WHERE data_pedido = "
    return lake.sql(f"{query}'{day}'")[0][0]


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    """Each file has the orders of the day before the date in its name."""
    lake = LakeFolder(tmp_path_factory.mktemp("orders")).configure(D03)
    for day in (D03, D04):
        lake.drop_orders(f"sp_{day + ONE_DAY}.csv", *orders("SP", day))
    lake.load(DAILY_SALES, D03, D04)
    return lake


def test_rows_added_to_a_loaded_file_doubt_its_day_until_it_is_repaired(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    lake.drop_orders("sp_2026-01-05.csv", *orders("SP", D04, 6))
    compare = ("reconcile", DAILY_SALES, "--from", D03, "--to", D04)
    assert lake.call("status").returncode == 0

    assert lake.call(*compare).returncode == 1

    assert untrusted(lake) == each(ORDER_TABLES, D04, "DIVERGENTE")
    assert lake.sql("SELECT DISTINCT empresa, valor, proximo_passo FROM ctl_dev.ressalvas") == [
        ("EXEMPLO", 50, f"lavoro reconcile {ORDER_TABLES[0]} --from {D04} --repair")
    ]
    assert lake.call("status").returncode == 1

    assert lake.call(*compare, "--repair").returncode == 0

    assert (untrusted(lake), revenue(lake, D04), lake.call("status").returncode) == ({}, 60, 0)


def test_a_difference_is_repaired_and_its_alert_ends_only_once_gold_has_it(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    lake.drop_orders("sp_2026-01-05.csv", *orders("SP", D04, 6))

    def progress(*flags):
        done = lake.call("reconcile", ORDER_TABLES[1], "--from", D04, "--format", "json", *flags)
        alerts = detect_incidents(lake.open(), now() + timedelta(hours=2))
        is_alerted = IncidentKind.DIFFERENCE in {alert.kind for alert in alerts}
        return done.returncode, json.loads(done.stdout)[0]["situacao"], is_alerted

    assert progress() == (1, "ABERTA", True)
    lake.load(ORDER_TABLES[1], D04)
    assert (progress(), revenue(lake, D04)) == ((1, "RECARREGADA", True), 10)
    assert (progress("--repair"), revenue(lake, D04)) == ((0, "REPARADA", False), 60)


def test_a_run_of_any_day_clears_the_failure_of_a_file_that_was_put_back(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    drop_unreadable(lake, "sp_2026-01-05.csv")
    lake.run(DAILY_SALES, D04)
    assert untrusted(lake)[DAILY_SALES, D04][0] == "FALHA"
    lake.drop_orders("sp_2026-01-05.csv", *orders("SP", D04))

    lake.load(DAILY_SALES, D03)

    assert untrusted(lake) == {}


def drop_unreadable(lake, name):
    header = ORDERS_HEADER.replace("quantidade", "qtde")
    return lake.write(f"entrada/{ORDERS}/{name}", "\n".join([header, *orders(name[:2], D05), ""]))


UNREADABLE_FIFTH = each(ORDER_TABLES, D05, "ARQUIVO_ILEGIVEL", "PARCIAL")


@pytest.fixture(scope="module")
def unreadable(two_days, tmp_path_factory):
    lake = two_days.copy_into(tmp_path_factory.mktemp("unreadable"))
    lake.drop_orders("sp_2026-01-06.csv", *orders("SP", D05))
    drop_unreadable(lake, "pr_2026-01-06.csv")
    lake.run(DAILY_SALES, D05)
    return lake


def test_an_unreadable_file_doubts_the_day_that_files_like_it_hold_and_no_other(unreadable):
    assert untrusted(unreadable) == UNREADABLE_FIFTH
    ((cause,),) = unreadable.sql("SELECT DISTINCT causa FROM ctl_dev.ressalvas")
    assert "pr_2026-01-06.csv" in cause


def test_an_unreadable_file_doubts_a_day_that_was_published_before_it_came(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    lake.drop_orders("sp_2026-01-06.csv", *orders("SP", D05))
    lake.load(DAILY_SALES, D05)
    drop_unreadable(lake, "pr_2026-01-06.csv")

    lake.run(DAILY_SALES, D03)  # Any load reads the whole folder.

    assert untrusted(lake) == UNREADABLE_FIFTH


def test_an_unreadable_file_that_only_a_reconciliation_saw_doubts_its_day(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    file = drop_unreadable(lake, "pr_2026-01-05.csv")
    attempts = "SELECT COUNT(*) FROM ctl_dev.execucao"

    lake.call("reconcile", DAILY_SALES, "--from", D03)  # Another day than the file's.

    doubted = untrusted(lake)
    assert doubted.keys() == each(ORDER_TABLES, D04, None).keys()
    assert all("ARQUIVO_ILEGIVEL" in codes for _, codes in doubted.values())
    recorded = lake.sql(attempts)
    lake.call("reconcile", DAILY_SALES, "--from", D03)
    assert lake.sql(attempts) == recorded

    file.unlink()
    ((step,),) = lake.sql(
        "SELECT proximo_passo FROM ctl_dev.ressalvas "
        "WHERE camada = 'gold' AND codigo = 'ARQUIVO_ILEGIVEL'"
    )
    assert lake.call(*shlex.split(step, comments=True)[1:]).returncode == 0
    assert untrusted(lake) == {}


def test_a_reconciliation_does_not_end_the_doubt_of_a_file_that_is_fixed_but_not_loaded(
    unreadable, tmp_path
):
    lake = unreadable.copy_into(tmp_path)
    lake.drop_orders("pr_2026-01-06.csv", *orders("PR", D05))

    lake.call("reconcile", DAILY_SALES, "--from", D03)

    assert untrusted(lake) == UNREADABLE_FIFTH


def test_a_look_at_the_folder_does_not_end_the_doubt_of_a_day_loaded_early(lake):
    today = LAST + ONE_DAY
    lake.configure(str(today)).drop_orders(f"sp_{today}.csv", *orders("S", today))
    lake.load(DAILY_SALES, today)
    file = drop_unreadable(lake, f"pr_{today}.csv")

    with shops.noon_of(today + ONE_DAY):
        lake.call("reconcile", DAILY_SALES, "--from", today)
        assert untrusted(lake)[ORDER_TABLES[0], today] == (
            "PARCIAL",
            "ARQUIVO_ILEGIVEL,EM_ANDAMENTO",
        )
        file.unlink()
        lake.call("reconcile", DAILY_SALES, "--from", today)

    assert untrusted(lake) == each(ORDER_TABLES, today, "EM_ANDAMENTO")


def test_an_older_look_at_the_folder_does_not_end_a_newer_doubt(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    opened = lake.open()
    looked = reconcile(opened, {opened.catalog.named(ORDER_TABLES[0])[0]: [D03]})
    drop_unreadable(lake, "pr_2026-01-05.csv")
    lake.run(DAILY_SALES, D03)
    doubted = untrusted(lake)

    record(opened, looked)

    assert doubted == untrusted(lake) == each(ORDER_TABLES, D04, "ARQUIVO_ILEGIVEL", "PARCIAL")


def test_a_file_with_no_date_that_is_sent_again_still_broken_keeps_its_doubt(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    file = drop_unreadable(lake, "extra.csv")
    lake.call("reconcile", DAILY_SALES, "--from", D03, "--to", D03)
    file.write_text(file.read_text() + orders("X", D03)[0])

    lake.call("reconcile", DAILY_SALES, "--from", D04, "--to", D04)

    assert "ARQUIVO_ILEGIVEL" in untrusted(lake)[DAILY_SALES, D03][1]


def test_accepting_a_schema_says_which_days_still_differ_from_it(lake):
    lake.configure(str(D03))
    for day in (D03, D04, D05):
        file = lake.drop_orders(f"{day}.csv", *orders("S", day))
        if day == D04:
            file.write_text(file.read_text().replace("categoria", "tipo"))
        lake.load(DAILY_SALES, day)

    told = lake.call("schema", ORDER_TABLES[0], "--accept").stderr

    assert untrusted(lake) == each(ORDER_TABLES, D04, "ESQUEMA_ALTERADO")
    lake.call(*shlex.split(told[told.index("release ") :]))
    assert untrusted(lake) == {}


def test_fixing_the_file_ends_its_doubt(unreadable, tmp_path):
    lake = unreadable.copy_into(tmp_path)
    lake.drop_orders("pr_2026-01-06.csv", *orders("PR", D05))

    lake.load(DAILY_SALES, D05)

    assert (untrusted(lake), revenue(lake, D05)) == ({}, 20)


def test_withdrawing_the_file_ends_its_doubt_at_the_next_load_of_any_day(unreadable, tmp_path):
    lake = unreadable.copy_into(tmp_path)
    (lake.path / f"entrada/{ORDERS}/pr_2026-01-06.csv").unlink()

    lake.load(DAILY_SALES, D03)

    assert (untrusted(lake), revenue(lake, D05)) == ({}, 10)


def test_a_release_ends_the_doubt_of_that_file_and_not_of_the_next(unreadable, tmp_path):
    lake = unreadable.copy_into(tmp_path)

    assert (
        lake.call("release", DAILY_SALES, D05, "--reason", "Teste.", "--by", "ana").returncode == 0
    )
    assert untrusted(lake) == {}
    lake.run(DAILY_SALES, D05)
    assert untrusted(lake) == {}

    drop_unreadable(lake, "mt_2026-01-06.csv")
    lake.run(DAILY_SALES, D05)
    assert untrusted(lake) == UNREADABLE_FIFTH


@pytest.fixture(scope="module")
def january(tmp_path_factory):
    """The month is closed, so that each test also shows that no doubt reaches it."""
    lake = Shops(tmp_path_factory.mktemp("shops")).start()
    close_january(lake)
    lake.load(CLOSED, shops.FIRST, LAST, only=True)
    assert untrusted(lake) == {}
    return lake


def resend(lake, day, rows=shops.USUAL_ROWS, lacks=None, name="sul", tables=shops.GOLD):
    lake.send(name, f"{day}.csv", SalesFile(sales(name, day, rows), lacks))
    lake.run(tables, day)


@pytest.fixture(scope="module")
def unusual(january, tmp_path_factory):
    lake = january.copy_into(tmp_path_factory.mktemp("unusual"))
    resend(lake, D29, rows=90)
    return lake


def test_a_flagged_volume_doubts_its_own_day_but_no_balance_and_no_closed_month(unusual):
    assert untrusted(unusual) == each([silver("sul"), *SAME_DAY_GOLD], D29, "VOLUME_ATIPICO")
    assert unusual.sql("SELECT DISTINCT valor FROM ctl_dev.ressalvas") == [((90 - 12) * 10,)]
    assert unusual.call("status").returncode == 0


def test_a_release_ends_the_doubt_of_a_volume(unusual, tmp_path):
    lake = unusual.copy_into(tmp_path)

    lake.release(FACT, D29)

    assert untrusted(lake) == {}


def test_a_load_that_passes_ends_the_doubt_of_a_volume(january, tmp_path):
    lake = january.copy_into(tmp_path)
    first, *others = sales("sul", D29)
    lake.send("sul", f"{D29}.csv", SalesFile((replace(first, amount=Decimal(1000)), *others)))
    lake.run(silver("sul"), D29)
    assert untrusted(lake)[silver("sul"), D29] == ("PUBLICADA", "VALOR_ATIPICO,VOLUME_ATIPICO")

    resend(lake, D29)

    assert untrusted(lake) == {}


@pytest.fixture(scope="module")
def drifted(january, tmp_path_factory):
    lake = january.copy_into(tmp_path_factory.mktemp("drifted"))
    lake.send("norte", f"{D30}.csv", SalesFile(sales("norte", D30), lacks="obs"))
    resend(lake, D30, lacks="cidade")
    return lake


def test_a_lost_column_is_a_doubt_only_if_a_template_reads_it(drifted):
    code = "ESQUEMA_ALTERADO"
    assert untrusted(drifted) == each(SOUTH + SAME_DAY_GOLD, D30, code) | later_balances(D30, code)
    entries = json.loads(drifted.call("status", "--format", "json").stdout)
    told = {entry["tabela"]: entry["codigo"] for entry in entries}
    assert (told[bronze("sul")], told[bronze("norte")]) == (code, "AVISO")


@pytest.mark.parametrize(
    "remedy",
    [
        pytest.param(lambda lake: resend(lake, D30), id="source restored"),
        pytest.param(lambda lake: lake.call("schema", bronze("sul"), "--accept"), id="accepted"),
        pytest.param(lambda lake: lake.release(bronze("sul"), D30), id="released"),
    ],
)
def test_the_doubt_of_a_lost_column_ends(drifted, tmp_path, remedy):
    lake = drifted.copy_into(tmp_path)

    remedy(lake)

    assert untrusted(lake) == {}


@pytest.fixture(scope="module")
def held(january, tmp_path_factory):
    """The newer load has lost most of the day's rows. Only bronze has been run."""
    lake = january.copy_into(tmp_path_factory.mktemp("held"))
    resend(lake, D30, rows=2, tables=bronze("sul"))
    return lake


def test_a_newer_load_that_is_held_doubts_all_that_shows_the_older_one(held):
    code = "DESATUALIZADA"
    assert untrusted(held) == {
        (bronze("sul"), D30): ("RETIDA", None),
        **each([silver("sul"), *SAME_DAY_GOLD], D30, code),
        **later_balances(D30, code),
    }
    assert held.sql("SELECT DISTINCT proximo_passo FROM ctl_dev.ressalvas") == [
        (f'lavoro release {bronze("sul")} {D30} --reason "..."',)
    ]


def test_releasing_the_held_load_ends_the_doubts(held, tmp_path):
    lake = held.copy_into(tmp_path)

    lake.release(FACT, D30)

    assert untrusted(lake) == {}
    sold = f"SELECT COUNT(*) FROM gold_operacoes_dev.fato_vendas WHERE dia = '{D30}'"
    assert lake.sql(sold) == [(2 + 12,)]


def test_releasing_a_load_does_not_end_a_difference_that_arose_after_it(held, tmp_path):
    lake = held.copy_into(tmp_path)
    lake.send("sul", f"{D30}.csv", SalesFile(sales("sul", D30, 13)))
    lake.call("reconcile", FACT, "--from", D30)

    lake.release(FACT, D30)

    assert untrusted(lake).get((FACT, D30)) == ("PUBLICADA", "DIVERGENTE")


def test_releasing_a_load_does_not_end_a_difference_seen_before_and_after_it(lake):
    name, compare = f"sp_{D05}.csv", ("reconcile", DAILY_SALES, "--from", D05, "--to", D05)
    lake.configure(str(D05)).drop_orders(name, *orders("S", D05, 30))
    lake.load(DAILY_SALES, D05)
    file = lake.drop_orders(name, *orders("S", D05, 31))
    lake.call(*compare)
    backup = file.rename(lake.path / name)  # It keeps its date, so the difference is the same.
    lake.drop_orders(name, *orders("S", D05, 2))
    lake.run(DAILY_SALES, D05)
    backup.replace(file)
    lake.call(*compare)
    lake.call(*compare)

    lake.call("release", ORDER_TABLES[0], D05, "--reason", "Teste.")

    assert (revenue(lake, D05), untrusted(lake)) == (20, each(ORDER_TABLES, D05, "DIVERGENTE"))
    assert lake.sql("SELECT COUNT(*) FROM ctl_dev.diferencas") == [(2,)]


@pytest.fixture(scope="module")
def troubled(january, tmp_path_factory):
    """A lake with one cause of each kind."""
    lake = january.copy_into(tmp_path_factory.mktemp("troubled"))
    lake.send("sul", f"{D29}.csv", SalesFile(sales("sul", D29, 90)))
    lake.send("sul", f"{D30}.csv", SalesFile(sales("sul", D30), lacks="cidade"))
    lake.send("norte", f"extra_{D31}.csv", SalesFile(sales("extra", D31), lacks="valor"))
    lake.run(shops.GOLD, D29, D30)
    resend(lake, D30, rows=2, name="norte", tables=bronze("norte"))
    lake.send("sul", f"{D31}.csv", SalesFile(sales("sul", D31, 13)))
    lake.call("reconcile", silver("sul"), "--from", D31)
    return lake


def test_status_lists_each_cause_once_with_what_it_reaches(troubled):
    done = troubled.call("status", "--format", "json")
    causes = [entry for entry in json.loads(done.stdout) if entry["codigo"] != "AVISO"]

    assert done.returncode == 1
    assert sorted(((entry["codigo"], entry["origens"]) for entry in causes), key=str) == [
        ("ARQUIVO_ILEGIVEL", {bronze("norte"): [str(D31)]}),
        ("DIVERGENTE", {bronze("sul"): [str(D31)]}),
        ("ESQUEMA_ALTERADO", {bronze("sul"): [str(D30)]}),
        ("RETIDA", {bronze("norte"): [str(D30)]}),
        ("VOLUME_ATIPICO", {silver("sul"): [str(D29)]}),
    ]
    (hold,) = (entry for entry in causes if entry["codigo"] == "RETIDA")
    assert hold["alcanca"] == {
        **{table: [str(D30)] for table in (silver("norte"), *SAME_DAY_GOLD)},
        BALANCE: [str(D30), str(D31)],
    }
    assert f"lavoro release {bronze('norte')} {D30}" in hold["proximo_passo"]


def test_status_gives_the_same_entries_in_each_format(troubled):
    as_json = json.loads(troubled.call("status", "--format", "json").stdout)
    as_csv = list(csv.DictReader(io.StringIO(troubled.call("status", "--format", "csv").stdout)))
    text = troubled.call("status").stdout

    assert [list(row) for row in as_csv] == [list(entry) for entry in as_json]
    for row, entry in zip(as_csv, as_json, strict=True):
        assert (row["codigo"], row["causa"]) == (entry["codigo"], entry["causa"])
        assert json.loads(row["alcanca"]) == entry["alcanca"]
        assert text.count(f"Next: {entry['proximo_passo']}\n") == 1
    assert [Decimal(row["valor"]) for row in as_csv if row["codigo"] == "DIVERGENTE"] == [10]


def test_a_rebuild_restores_every_doubt(troubled, tmp_path):
    lake = troubled.copy_into(tmp_path)
    every_doubt = "SELECT * FROM ctl_dev.ressalvas"
    doubts, days = set(lake.sql(every_doubt)), untrusted(lake)
    assert len({row[4] for row in doubts}) == 5
    lose_all_but_bronze(lake)

    assert lake.call("rebuild").returncode == 0

    assert (set(lake.sql(every_doubt)), untrusted(lake)) == (doubts, days)


def test_dagster_shows_the_doubt_on_each_untrusted_partition_of_a_run(unreadable, tmp_path):
    lake = unreadable.copy_into(tmp_path)

    done = lake.call("run", DAILY_SALES, "--from", D04, "--to", D05, "--only")

    assert done.returncode == 0
    with open_instance(lake.open().catalog) as instance:
        key = dg.AssetKey(["gold", "operacoes", "fato_vendas_diarias"])
        (record,) = instance.fetch_observations(key, limit=5).records
    shown = {label: entry.value for label, entry in record.asset_observation.metadata.items()}
    assert record.partition_key == str(D05)
    assert "pr_2026-01-06.csv" in shown.pop("cause")
    assert shown.pop("next step").startswith("fix the file or take it away")
    assert "liberar_dia" in shown.pop("release the day")
    assert shown == {"trusted": False, "state": "PARCIAL", "doubts": "ARQUIVO_ILEGIVEL"}


def test_one_release_accepts_a_day_that_its_unreadable_file_failed_and_it_stays_so(lake):
    lake.configure(str(D05)).drop_orders("sp_2026-01-05.csv", *orders("S", D05))
    lake.write(f"entrada/{ORDERS}/pr_2026-01-05.csv", "pedido;data\n1;2\n")
    lake.run(DAILY_SALES, D05)
    assert {state for state, _ in untrusted(lake).values()} == {"FALHA"}

    assert (
        lake.call("release", ORDER_TABLES[0], D05, "--reason", "Não é de pedidos").returncode == 0
    )
    lake.load(DAILY_SALES, D05)

    assert (untrusted(lake), revenue(lake, D05)) == ({}, 10)


def test_a_day_whose_source_was_never_read_cannot_be_released(lake):
    url = lake.database("erp", "CREATE TABLE SD2010 (D2_DOC TEXT)")
    lake.configure(companies={"a": {"system": "protheus", "url": url}})
    (failed,) = lake.run("bronze.a_protheus_sd2010", D05).values()
    assert any(check.holds for check in failed.checks)

    assert lake.call("release", "bronze.a_protheus_sd2010", D05, "--reason", "x").returncode == 2
    assert [state for state, _ in untrusted(lake).values()] == ["FALHA"]


def test_the_releases_that_status_gives_for_a_file_leave_other_holds_alone(lake):
    lake.configure(str(D03))
    for day in (D03, D05):
        lake.drop_orders(f"sp_{day}.csv", *orders("S", day))
    lake.drop_orders(f"sp_{D04}.csv", *orders("S", D04, 30))
    lake.load(DAILY_SALES, D03, D05)
    lake.drop_orders(f"sp_{D04}.csv", *orders("S", D04, 2))  # Held, as most of its rows vanish.
    lake.run(DAILY_SALES, D04)
    for day in (D03, D05):
        lake.write(f"entrada/{ORDERS}/pr_{day}.csv", "pedido;data\n1;2\n")
    lake.run(DAILY_SALES, D29)

    entries = json.loads(lake.call("status", "--format", "json").stdout)
    (step,) = (entry["proximo_passo"] for entry in entries if entry["codigo"] == "ARQUIVO_ILEGIVEL")
    for command in step.split("lavoro release")[1:]:
        lake.call("release", *shlex.split(command.removesuffix(" and ")))

    still = {key: state for key, (state, _) in untrusted(lake).items() if key[1] != D29}
    assert still == {(table, D04): "RETIDA" for table in ORDER_TABLES}


def test_a_daemon_that_was_not_reloaded_leaves_the_newer_lineage_in_place(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    daemon = lake.open()
    companies = {"exemplo": {"system": "arquivo"}, "nova": {"system": "arquivo"}}
    lake.configure(str(daemon.settings.start_date), companies=companies)
    header = ORDERS_HEADER.replace("categoria", "tipo")
    lake.write("entrada/nova_arquivo_pedidos/a.csv", f"{header}\n{orders('N', D04)[0]}\n")
    lake.load(DAILY_SALES, D04)
    before = untrusted(lake)

    upgrade_warehouse(daemon)

    assert before[DAILY_SALES, D04] == ("PUBLICADA", "ESQUEMA_ALTERADO")
    assert untrusted(lake) == before


def test_a_lakes_own_copy_of_the_released_status_view_gains_the_doubts(lake):
    lake.write(
        "sql/ctl/publicacao.sql",
        """
        SELECT camada, projeto, tabela, data_particao, situacao, valor_ausente, empresas_ausentes,
          -1 AS linhas, valor_valido AS valor, concluida_em AS publicada_em, execucao_id
        FROM {{ ctl('execucao') }}""",
    )
    lake.drop_orders("a.csv", *orders("S", D05))
    assert lake.call("run", DAILY_SALES, "--from", D05).returncode == 0

    assert set(lake.sql("SELECT linhas, confiavel_flag FROM ctl_dev.publicacao")) == {(-1, True)}


def test_the_manuals_dashboard_query_lists_doubted_days_and_days_never_loaded(lake):
    mini(lake)
    drop(lake, "01;1;ANA;100", "02;2;RUI;20")
    lake.load("fato_faturamento", "2026-01-01", "2026-01-29")
    drop(lake, "01;1;ANA;100", "02;2;RUI;20", "02;3;IVO;5")
    lake.call("reconcile", "bronze.a_mini_linhas", "--from", "2026-01-02", "--to", "2026-01-02")

    (query,) = blocks(ROOT / "docs/status.md", "sql")

    assert lake.sql(query.replace("ctl.", "ctl_dev.")) == [
        (date(2026, 1, 2), "PUBLICADA", "DIVERGENTE"),
        (D30, "NAO_CARREGADA", None),
        (D31, "NAO_CARREGADA", None),
    ]
