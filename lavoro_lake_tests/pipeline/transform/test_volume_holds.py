"""Thirty days of a chain's orders, and what becomes of a day that comes short."""

import csv
import json
import random
import shutil
from datetime import date, timedelta

import dagster as dg
import pytest

from lavoro_lake.lake import Run
from lavoro_lake.model.days import span
from lavoro_lake.model.errors import UsageError
from lavoro_lake.operations.release.command import apply_releases, plan_releases
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.quality.volume.check import FlaggedVolumeDetails, SeriesDetails
from lavoro_lake.records.attempt import State
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.pipeline.transform.shop import morning_after
from lavoro_lake_tests.upgrades.contents import rebuilt

GOLD = "fato_vendas_diarias"
FIRST, SHORT = date(2026, 7, 21), date(2026, 8, 19)
NEXT = SHORT + timedelta(1)
STATES = ("PR", "SC", "RS", "SP", "MG", "GO", "MT", "MS", "BA", "TO")


def orders(day, share=1.0, without=None, price="10.00"):
    chance = random.Random(day.toordinal())
    usual = (3150 if day.weekday() < 5 else 1260) * chance.uniform(0.96, 1.04)
    sold = ((n, chance.choice(STATES)) for n in range(round(usual * share)))
    return [f"{day:%m%d}-{n};{day};{uf};GRAOS;{price};1;PAGO" for n, uf in sold if uf != without]


def deliver(lake, day, *arguments, **options):
    lake.drop_orders(f"{day}.csv", *orders(day, *arguments, **options))
    return lake.run(GOLD, day)["silver", ORDERS, str(day)]


def series(attempt):
    return volume(attempt).details.read_as(SeriesDetails)


def volume(attempt):
    return next((check for check in attempt.checks if check.name == "volume"), None)


def in_gold(lake, day):
    query = f"SELECT SUM(quantidade_pedidos) FROM gold_operacoes_dev.{GOLD}"
    return lake.sql(f"{query} WHERE data_pedido = '{day}'")[0][0]


def release(folder, name, *days, **options):
    lake = folder.open()
    plan = plan_releases(lake, name, days, by="ana", reason="Greve.", **options)
    return [a for commit in apply_releases(Run(lake, "test"), plan) for a in commit]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("lab")).configure(str(FIRST))
    history = (line for day in span(FIRST, SHORT)[:-1] for line in orders(day))
    lake.drop_orders("historico.csv", *history)
    lake.drop_orders(f"{SHORT}.csv", *orders(SHORT, 0.6))
    with morning_after(SHORT):
        return lake, lake.run(GOLD, FIRST, SHORT)


@pytest.fixture
def lake(lab, tmp_path):
    with morning_after(NEXT):
        yield LakeFolder(shutil.copytree(lab[0].path, tmp_path / "lake"))


def test_the_short_day_is_the_only_one_flagged_and_stays_out_of_gold(lab):
    lake, attempts = lab
    failing = [(*key, c.name) for key, a in attempts.items() for c in a.checks if not c.passed]
    assert failing == [("silver", ORDERS, str(SHORT), "volume")]
    assert lake.sql(
        "SELECT camada, data_particao, situacao FROM ctl_dev.publicacao "
        "WHERE situacao != 'PUBLICADA' ORDER BY 1"
    ) == [("gold", SHORT, "RETIDA"), ("silver", SHORT, "RETIDA")]
    assert in_gold(lake, SHORT) is None


def test_the_check_and_the_view_give_the_mean_of_the_last_four_same_weekdays(lab):
    lake, attempts = lab
    details = volume(attempts["silver", ORDERS, str(SHORT)]).details.read_as(SeriesDetails)
    compared = [SHORT - timedelta(weeks=n) for n in (4, 3, 2, 1)]
    mean = sum(len(orders(day)) for day in compared) / 4
    assert list(details.days_compared) == list(compared)
    assert (details.direction, details.measure) == ("QUEDA", "LINHAS")
    assert (details.observed, details.reference) == (len(orders(SHORT, 0.6)), mean)
    assert lake.sql(
        "SELECT data_particao, referencia, linhas < limite_inferior FROM ctl_dev.volume "
        "WHERE situacao IN ('QUEDA', 'ALTA')"
    ) == [(SHORT, mean, True)]


def test_a_backtest_of_the_table_counts_the_alerts_of_each_limit(lab):
    with morning_after(SHORT):
        usual = lab[0].call("backtest", GOLD, "--format", "csv")
        loose = lab[0].call("backtest", ORDERS, "--limit", "50")
    rows = list(csv.DictReader(usual.stdout.splitlines()))
    assert [row["data"] for row in rows if row["situacao"] == "QUEDA"] == [str(SHORT)]
    assert "Alerts: 0 of 30 days" in loose.stdout


def test_the_command_that_status_gives_publishes_the_day_and_records_who_and_why(lake):
    command = f"lavoro release silver_operacoes.{ORDERS} {SHORT} --reason"
    assert "HELD" in lake.call("status").stdout
    assert lake.call("status").stdout.count(f"Next: if the figures are right, {command}") == 1
    assert f"Reaches: gold_operacoes.{GOLD}" in lake.call("status").stdout
    result = lake.call(*command.split()[1:], "Greve de caminhoneiros", "--by", "ana")
    assert result.returncode == 0, result.stderr
    assert in_gold(lake, SHORT) == len(orders(SHORT, 0.6))
    assert lake.sql("SELECT data_particao, liberada_por, motivo FROM ctl_dev.liberacoes") == [
        (SHORT, "ana", "Greve de caminhoneiros")
    ]
    (manifest,) = lake.path.glob("bronze/*/_releases/*/*.json")
    assert json.loads(manifest.read_text())["by"] == "ana"
    assert "HELD" not in lake.call("status").stdout
    with open_instance(lake.open().catalog) as instance:
        (run,) = instance.get_runs()
        shown = instance.get_materialized_partitions(dg.AssetKey(["gold", "operacoes", GOLD]))
    assert (run.job_name, shown) == ("liberar_dia", {str(SHORT)})


def test_a_release_by_the_gold_name_covers_that_load_and_no_other(lake):
    release(lake, GOLD, SHORT)
    assert lake.run(GOLD, SHORT)["gold", GOLD, str(SHORT)].state is State.PUBLISHED
    assert deliver(lake, SHORT, 0.65).state is State.HELD
    assert in_gold(lake, SHORT) == len(orders(SHORT, 0.6))


def test_a_hold_never_expires_but_ends_with_a_load_that_passes(lake):
    with morning_after(SHORT + timedelta(90)):
        assert deliver(lake, SHORT, 0.62).state is State.HELD
        assert deliver(lake, SHORT).state is State.PUBLISHED
    assert in_gold(lake, SHORT) == len(orders(SHORT))


@pytest.mark.slow
def test_a_day_first_loaded_late_is_only_flagged_and_joins_references_once_accepted(lake):
    week_later = NEXT + timedelta(7)
    with morning_after(NEXT + timedelta(14)):
        late = deliver(lake, NEXT, 0.6)
        assert (late.state, volume(late).passed) == (State.PUBLISHED, False)
        assert NEXT not in series(deliver(lake, week_later)).days_compared
        release(lake, ORDERS, NEXT)
        assert NEXT in series(deliver(lake, week_later)).days_compared


def test_a_new_normal_publishes_the_later_days_that_were_held_at_its_level(lake):
    assert deliver(lake, NEXT, 0.6).state is State.HELD
    release(lake, ORDERS, SHORT, new_normal=True)
    assert in_gold(lake, NEXT) == len(orders(NEXT, 0.6))


@pytest.mark.slow
def test_a_second_release_can_make_the_day_the_new_normal(lake):
    assert deliver(lake, NEXT, 0.6).state is State.HELD
    release(lake, ORDERS, SHORT)
    assert in_gold(lake, NEXT) != len(orders(NEXT, 0.6))

    again = ("release", ORDERS, SHORT, "--reason", "Lojas fechadas", "--new-normal")
    first, second = lake.call(*again), lake.call(*again)

    assert first.stderr.startswith(f"Releasing silver_operacoes.{ORDERS} {SHORT}, as the new")
    assert second.stderr.startswith("Already released")
    assert in_gold(lake, NEXT) == len(orders(NEXT, 0.6))
    assert lake.sql("SELECT novo_normal_flag FROM ctl_dev.liberacoes ORDER BY 1") == [
        (False,),
        (True,),
    ]


def test_a_silent_branch_is_named_and_does_not_hold_the_day(lake):
    attempt = deliver(lake, NEXT, without="TO")
    assert (attempt.state, volume(attempt).passed) == (State.PUBLISHED, False)
    branches = volume(attempt).details.read_as(FlaggedVolumeDetails).branches
    assert {(b.branch, b.observed) for b in branches} == {("TO", 0)}
    assert "Branch TO has 0 rows" in volume(attempt).summary


@pytest.mark.parametrize(
    ("change", "finding"),
    [({"share": 2}, ("ALTA", "LINHAS")), ({"price": "5.00"}, ("QUEDA", "VALOR"))],
)
def test_a_spike_or_a_low_amount_only_warns(lake, change, finding):
    attempt = deliver(lake, NEXT, **change)
    assert attempt.state is State.PUBLISHED
    assert (series(attempt).direction, series(attempt).measure) == finding


def test_today_is_judged_only_once_it_has_ended(lake):
    with morning_after(SHORT):
        early = deliver(lake, NEXT, 0.1)
    assert (early.state, volume(early)) == (State.PUBLISHED, None)
    lake.run(f"bronze.{ORDERS}", NEXT)
    assert f"STALE  silver_operacoes.{ORDERS}  {NEXT}" in lake.call("status").stdout
    assert lake.run(GOLD, NEXT)["silver", ORDERS, str(NEXT)].state is State.HELD


@pytest.mark.parametrize(
    "settings",
    [
        {"volume": {"tables": {"pedidos": {"drop_percent": 50}}}},
        {
            "companies": {
                "exemplo": {
                    "system": "arquivo",
                    "calendar": {"days": [{"name": "Inventário", "from": str(SHORT)}]},
                }
            }
        },
    ],
)
def test_a_wider_limit_or_a_declared_day_lets_the_day_pass(lake, settings):
    lake.configure(str(FIRST), **settings).load(GOLD, SHORT)
    assert in_gold(lake, SHORT) == len(orders(SHORT, 0.6))


def test_a_hold_outlives_the_warehouse(lake):
    (warehouse,) = lake.path.rglob("*.duckdb")
    warehouse.unlink()
    assert rebuilt(lake) == []
    assert lake.run(GOLD, SHORT)["silver", ORDERS, str(SHORT)].state is State.HELD


def test_mistakes_are_explained(lake):
    with pytest.raises(UsageError, match="neither held nor flagged on 2026-07-21"):
        release(lake, GOLD, FIRST)
    blank = lake.call("release", GOLD, SHORT, "--reason", " ")
    assert (blank.returncode, "who and why" in blank.stderr) == (2, True)
    lake.configure(str(FIRST), volume={"tables": {"pedido": {"drop_percent": 50}}})
    misspelt = lake.call("run", "--from", SHORT)
    assert (misspelt.returncode, "Try: pedidos" in misspelt.stderr) == (2, True)
