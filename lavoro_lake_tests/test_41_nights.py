"""A chain of stores loses its terminals' sales for 41 nights, replayed with a simulated clock.

Every terminal stamps its rows three hours behind the server. From the first night on, those of
stores 01 and 02 also stop sending, while those of store 03 keep on time.
"""

from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest

from lavoro_lake.lake import Run
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.incident import IncidentKind
from lavoro_lake.monitoring.alerts.watch import watch
from lavoro_lake.operations.reconcile.repair import scheduled_days
from lavoro_lake.operations.reconcile.sources import reconcile
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.quality.volume.check import FlaggedVolumeDetails
from lavoro_lake_tests.stores import GOLD, SD2, Chain, at, by_day_and_store, reconciled, sales_of

pytestmark = pytest.mark.slow

BEFORE = span(date(2025, 6, 23), date(2025, 7, 20))
NIGHTS = span(date(2025, 7, 21), date(2025, 8, 30))
ARRIVAL = datetime(2025, 8, 31, 17, 30, tzinfo=UTC)
WHOLE = ("--from", BEFORE[0], "--to", NIGHTS[-1])
SILVER = "rede_protheus_faturamento"


def is_late(sale):
    return sale.day >= NIGHTS[0] and sale.at_terminal and sale.store != "03"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    chain = Chain(tmp_path_factory.mktemp("stores"), BEFORE[0], chunk_days=90)
    seen = SimpleNamespace(chain=chain, sales=[s for day in BEFORE + NIGHTS for s in sales_of(day)])
    healthy = [sale for sale in seen.sales if sale.day in BEFORE]
    # A load sees the server's newest stamp, and only then do rows stamped behind it come in.
    behind = [sale for sale in healthy if sale.day == BEFORE[-1] and sale.at_terminal]
    chain.send(set(healthy) - set(behind))
    with at(BEFORE[-1], 20):
        chain.load(f"bronze.{SD2}", BEFORE[-1])
    chain.send(behind)
    with at(NIGHTS[0]):
        chain.load(GOLD, BEFORE[0], BEFORE[-1])
    seen.gold_before = chain.gold()

    lake, seen.nights, seen.alerts, unbuilt = chain.open(), defaultdict(dict), {}, []

    def load(names, days):
        tables = [table for name in names for table in lake.catalog.named(name)]
        for commit in run_tables(Run(lake, "night"), tables, days):
            for attempt in commit:
                seen.nights[attempt.day][attempt.table.name] = attempt

    for number, day in enumerate(NIGHTS, 1):
        chain.send(sale for sale in sales_of(day) if not is_late(sale))
        unbuilt.append(day)
        with at(day + ONE_DAY):
            load([SD2], [day])
            # Building takes a second, so it judges the nights between these in one go.
            if number in (1, 40, 41):
                load(["rede_protheus_sd1010", SILVER, GOLD], unbuilt)
                seen.alerts[number], unbuilt = watch(lake), []
    seen.gold_during = chain.gold()

    chain.send(filter(is_late, seen.sales), stamped=ARRIVAL)
    with at(date(2025, 9, 1)):
        seen.found = reconciled(chain, GOLD, *WHOLE)
        seen.repaired = reconciled(chain, GOLD, *WHOLE, "--repair")
    seen.gold_after = chain.gold()
    return seen


def test_rows_stamped_three_hours_behind_are_never_lost(story):
    assert story.gold_before == by_day_and_store(s for s in story.sales if s.day in BEFORE)
    assert {night[SD2].ledger.valid.rows for night in story.nights.values()} == {60 + 60 + 100}


def test_the_first_night_is_flagged_and_so_is_the_41st(story):
    assert len(story.nights) == 41
    for night in story.nights.values():
        (volume,) = (check for check in night[SILVER].checks if check.name == "volume")
        details = volume.details.read_as(FlaggedVolumeDetails)
        assert (volume.passed, details.direction) == (False, "QUEDA")
        assert details.reference == 300
        assert {each.branch for each in details.branches} == {"01", "02"}
    assert story.gold_during == story.gold_before


def test_the_first_night_alerts_and_the_alert_is_still_open_on_the_41st(story):
    (opened,) = (
        entry for entry in story.alerts[1].changes if entry.incident.kind is IncidentKind.DROP
    )
    assert (opened.event, list(opened.incident.days)) == ("ABERTO", NIGHTS[:1])
    (still,) = (each for each in story.alerts[41].incidents if each.kind is IncidentKind.DROP)
    assert sorted(still.days) == NIGHTS


def test_reconciliation_names_the_exact_days_stores_amounts_and_arrival(story):
    result, rows = story.found
    assert result.returncode == 1
    assert len(rows) == 41 * 2
    assert by_day_and_store(filter(is_late, story.sales)) == {
        (date.fromisoformat(row["data"]), row["filial"]): (
            int(row["linhas_faltantes"]),
            Decimal(row["valor_faltante"]),
        )
        for row in rows
    }
    assert {(r["chegada_de"], r["chegada_ate"], r["chegada_segundo"]) for r in rows} == {
        ("2025-08-31 14:30:00-03:00", "2025-08-31 14:30:00-03:00", "CARIMBO")
    }


def test_the_repair_mends_gold_to_the_centavo_and_keeps_the_answer(story):
    result, rows = story.repaired
    assert result.returncode == 0, result.stderr
    assert story.gold_after == by_day_and_store(story.sales)
    assert {row["situacao"] for row in rows} == {"REPARADA"}
    assert [list(row.values())[:-2] for row in rows] == [
        list(row.values())[:-2] for row in story.found[1]
    ]


def test_a_cancellation_entered_two_months_late_is_found_and_repaired(story):
    chain, sale = story.chain, sales_of(NIGHTS[0])[250]
    chain.cancel(sale)
    with at(sale.day + timedelta(61), 3):
        lake = chain.open()
        window = lake.settings.reconciliation.window(lake.today(), BEFORE[0])
        outcomes = reconcile(lake, scheduled_days(lake, lake.catalog.tables.values(), window))
        assert [(o.table.id.name, day) for o in outcomes for day in o.reload] == [(SD2, sale.day)]
        result, rows = reconciled(chain, GOLD, "--from", sale.day, "--repair")
    assert result.returncode == 0, result.stderr
    (row,) = (row for row in rows if row["tipo"] == "ALTERADAS")
    assert (row["filial"], row["linhas_alteradas"], row["colunas"]) == ("03", "1", "D_E_L_E_T_")
    assert Decimal(row["valor_alterado"]) == sale.amount
    assert (row["chegada_de"][:10], row["chegada_ate"][:10]) == ("2025-09-01", "2025-09-20")
    assert chain.gold() == by_day_and_store(s for s in story.sales if s != sale)
