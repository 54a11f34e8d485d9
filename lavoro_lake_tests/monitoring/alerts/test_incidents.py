"""From records to incidents, and from incidents to the messages that are due."""

from datetime import timedelta
from decimal import Decimal

import pytest

from lavoro_lake.model.incident import IncidentKind, Level
from lavoro_lake.monitoring.alerts.changes import changes
from lavoro_lake.monitoring.alerts.channels import recipients
from lavoro_lake.monitoring.alerts.messages import messages_for
from lavoro_lake.quality.days.closed_month import ChangeSinceClose, CloseDetails
from lavoro_lake.quality.schema.drift import DriftDetails, SchemaDetails
from lavoro_lake.records.attempt import Check, State
from lavoro_lake.records.ctl.alerts import Event, Log
from lavoro_lake_tests.monitoring.alerts.records import (
    BRONZE,
    GOLD,
    SILVER,
    Records,
    at,
    catalog_of,
    finding,
    on,
    volume,
)

CHANNELS = """
alerts:
  ui_address: https://dagster.example.com/
  channels:
    data_team: {url: x}
    managers: {url: x}
    slack: {url: x}
    drops: {url: x}
    spikes: {url: x}
    testers: {url: x, environments: [qa]}
"""
DROP = finding("QUEDA", 1890, 3150)


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(CHANNELS)


@pytest.fixture
def records(catalog):
    return Records(catalog)


class Watcher:
    def __init__(self, records):
        self.records, self.entries = records, []

    def look(self, now):
        """Return what is told, and to whom."""
        home, log = self.records.catalog.home, Log(self.entries, len(self.entries))
        incidents = self.records.incidents(now)
        news = changes(incidents, log, lambda each: recipients(home, each), now, now.date())
        self.entries += news
        return [(e.event, e.incident.kind, " ".join(e.channels)) for e in news if e.channels]


def test_a_healthy_lake_is_quiet_at_every_hour_until_its_load_is_overdue(records):
    assert not any(records.incidents(at(10, "06:00") + timedelta(hours=h)) for h in range(26))

    (missed,) = records.incidents(at(11, "07:30"))
    assert (missed.kind, missed.days) == (IncidentKind.MISSED_LOAD, (on(10),))
    assert set(missed.tables) == set(records.catalog.tables)
    assert missed.steps[-1].endswith("lavoro run --from 2026-03-10")


def test_a_missed_load_that_ends_in_a_failure_is_not_called_resolved(records):
    watcher = Watcher(records)
    watcher.look(at(11, "07:30"))
    records.night(10)
    records.stop(BRONZE, 10, State.FAILED)
    watcher.look(at(11, "07:45"))
    *_, closing = messages_for(watcher.entries, records.catalog.home)
    assert closing.title.startswith("[ENCERRADO]")
    assert "outro alerta aberto sobre estes dados: Faltam os dados de A de 10/03" in closing.body


def test_a_day_loaded_only_before_it_ended_is_missed(records):
    records.night(10)
    records.put(BRONZE, 10, when=at(10, "22:00"))
    assert [each.kind for each in records.incidents(at(11, "07:30"))] == [IncidentKind.MISSED_LOAD]


def test_a_lake_switched_off_misses_no_load_but_goes_stale(records):
    (stale,) = records.incidents(at(11, "08:00"), stopped={"a", "b"})
    assert stale.kind is IncidentKind.STALE_TABLE
    assert stale.details[-1] == "A ingestão está desligada para A e B."


def test_a_drop_gives_its_figures_its_reach_its_steps_and_a_link(records):
    records.stop(SILVER, 9, State.HELD, checks=volume(DROP, holds=True))
    watcher = Watcher(records)
    assert watcher.look(at(10, "06:05")) == [(Event.OPENED, IncidentKind.DROP, "data_team drops")]

    (message,) = messages_for(watcher.entries, records.catalog.home)
    assert message.title == (
        "[ALERTA] silver_operacoes.a_arquivo_pedidos tem menos movimento que o habitual em "
        "09/03/2026"
    )
    for words in (
        "1.890 linhas, contra a referência de 3.150 linhas (desvio de -40,0%)",
        "Dias comparados: 24/02/2026 e 03/03/2026",
        "- gold_operacoes.fato_vendas_diarias",
        "lavoro release silver_operacoes.a_arquivo_pedidos 2026-03-09 --reason",
        "https://dagster.example.com/assets/silver/operacoes/a_arquivo_pedidos",
    ):
        assert words in message.body
    assert "b_arquivo" not in message.body


def test_41_nights_of_loss_are_one_opening_one_escalation_and_one_closing(records):
    watcher, told = Watcher(records), []
    for day in range(10, 51):
        records.night(day)
        records.stop(SILVER, day, State.HELD, checks=volume(DROP, holds=True))
        for hour in ("06:05", "08:00", "15:00"):
            told += [(day, *news) for news in watcher.look(at(day + 1, hour))]
    assert len(watcher.entries[-1].incident.days) == 41
    for day in range(10, 51):
        records.night(day)
    told += [(51, *news) for news in watcher.look(at(51, "16:00"))]

    everyone = "data_team drops managers slack"
    assert told == [
        (10, Event.OPENED, IncidentKind.DROP, "data_team drops"),
        (11, Event.ESCALATED, IncidentKind.DROP, everyone),  # Gold is 50 hours old at 08:00.
        (51, Event.RESOLVED, IncidentKind.DROP, everyone),
    ]
    assert len({entry.alert_id for entry in watcher.entries}) == 1


def test_an_outage_of_an_erp_is_one_incident_for_all_its_tables():
    records = Records(catalog_of(companies="{a: {system: sapb1, url: x}, b: {system: arquivo}}"))
    sources = [t for t in records.catalog.named("a_sapb1") if t.id.layer == "bronze"]
    for source in sources:
        records.stop(str(source.id), 9, State.FAILED, message="The database refused.")

    (outage,) = records.incidents(at(10, "08:00"))
    assert (outage.kind, outage.symptom) == (
        IncidentKind.FAILED_LOAD,
        "Faltam os dados de A de 09/03/2026",
    )
    assert len(outage.scope) == len(sources) > 5
    assert "fato_faturamento" in {table.name for table in outage.tables}
    assert outage.details.count("Detalhe técnico: The database refused.") == 1


def test_gold_that_fails_by_itself_is_not_hidden_by_another_companys_outage(records):
    records.stop(BRONZE, 9, State.FAILED)
    records.put(GOLD, 9, State.FAILED, message="The template is wrong.")
    subjects = [each.subject for each in records.incidents(at(10, "06:05"))]
    assert subjects == ["a", "gold_operacoes.fato_vendas_diarias"]


def test_a_partial_day_is_told_where_it_begins_with_its_amount(records):
    records.put(SILVER, 9, State.PARTIAL, missing_amount=Decimal("1234.5"))
    records.put(GOLD, 9, State.PARTIAL, missing_amount=Decimal("1234.5"))
    (partial,) = records.incidents(at(10, "06:05"))
    assert (partial.kind, partial.subject) == (IncidentKind.PARTIAL_DAY, "a")
    assert partial.details[0] == "Valor que ficou de fora: R$ 1.234,50."


def test_a_day_held_by_a_rule_alerts_at_any_age(records):
    records.stop(SILVER, -50, State.HELD, checks=(Check("ledger", False, "It drops 3 rows."),))
    (held,) = records.incidents(at(10, "06:05"))
    assert (held.kind, held.days, held.lapses_on) == (IncidentKind.HELD_DAY, (on(-50),), None)


def test_silent_branches_share_a_message_and_only_a_new_one_brings_another(records):
    def night(day, *branches):
        records.night(day)
        records.put(SILVER, day, checks=volume(*(finding("QUEDA", 0, 9, b) for b in branches)))
        return [event for event, *_ in watcher.look(at(day + 1, "06:05"))]

    watcher = Watcher(records)
    assert night(10, "017", "203") == [Event.OPENED]
    assert "das filiais 017 e 203" in watcher.entries[0].incident.symptom
    assert night(11, "017") == night(12, "203", "017") == []
    assert night(13, "380") == [Event.WIDENED]


def test_a_day_with_a_spike_and_a_silent_branch_reaches_each_ones_recipients(records):
    both = volume(finding("ALTA", 6300, 3150), finding("QUEDA", 0, 9, "017"))
    records.put(SILVER, 9, checks=both)
    assert Watcher(records).look(at(10, "06:05")) == [
        (Event.OPENED, IncidentKind.SILENT_BRANCHES, "data_team drops"),
        (Event.OPENED, IncidentKind.SPIKE, "data_team spikes"),
    ]


def test_an_open_alert_does_not_hide_a_later_spike_and_is_not_called_resolved_when_it_lapses(
    records,
):
    watcher, told = Watcher(records), []
    for day in range(10, 36):
        records.night(day)
        if day in (10, 18):
            records.put(SILVER, day, checks=volume(finding("ALTA", 6300, 3150)))
        told += [(day + 1, event) for event, *_ in watcher.look(at(day + 1, "06:05"))]
    assert told == [(11, Event.OPENED), (19, Event.WIDENED), (33, Event.LAPSED)]


def test_flags_on_old_days_loaded_now_are_silent(records):
    for day in range(-58, -5):
        flags = volume(DROP, finding("ALTA", 90, 9, "017"))
        records.put(SILVER, day, when=at(10, "06:00"), checks=flags)
    assert records.incidents(at(10, "06:05")) == []


def drift(severity):
    found = DriftDetails(issue="type_changed", severity=severity, column="uf", detail="", rows=0)
    return (
        Check("schema", False, "uf changed.", severity == "FAIL", SchemaDetails(drift=[found])),
    )


def test_drift_is_open_until_the_source_is_read_without_it(records):
    records.put(BRONZE, 9, checks=drift("WARN"))
    (changed,) = records.incidents(at(10, "06:05"))
    assert (changed.kind, changed.level) == (IncidentKind.SCHEMA_DRIFT, Level.WARNING)
    assert changed.details[0] == "Colunas: uf."
    records.night(10)
    assert records.incidents(at(11, "06:05")) == []


def test_a_lost_column_is_critical_and_is_not_also_a_failed_load(records):
    records.stop(BRONZE, 9, State.FAILED, checks=drift("FAIL"))
    (broken,) = records.incidents(at(10, "06:05"))
    assert (broken.kind, broken.level) == (IncidentKind.SCHEMA_DRIFT, Level.CRITICAL)


def test_a_changed_closed_month_gives_its_difference_however_old(records):
    for day, gap in ((-40, "-1500.00"), (-39, "+0.01")):
        change = ChangeSinceClose(difference=gap, frozen="", now="", added=0, removed=0, changed=1)
        check = Check("close", False, "", False, CloseDetails(companies={"A": change}))
        records.put(GOLD, day, checks=(check,))
    (changed,) = records.incidents(at(10, "06:05"))
    assert changed.symptom == "Os números de 01/2026 mudaram depois do fechamento"
    assert changed.details[0] == "A, 01/2026: diferença de -R$ 1.499,99."


def test_many_incidents_at_once_are_one_summary(records):
    for table in records.catalog.tables.values():
        records.put(table, 9, State.HELD, checks=(Check("ledger", False, "No."),))
    watcher = Watcher(records)
    assert len(watcher.look(at(10, "06:05"))) == len(records.catalog.tables) > 3
    (summary,) = messages_for(watcher.entries, records.catalog.home)
    assert summary.title == f"[ALERTA] {len(watcher.entries)} alertas do Data Lake"
    assert all(entry.incident.symptom in summary.body for entry in watcher.entries)
