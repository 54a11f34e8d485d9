"""SLAs, and the schedules and policies that follow from them."""

from datetime import timedelta

import dagster as dg
import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.incident import IncidentKind, Level
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.status.freshness import freshness, slas
from lavoro_lake_tests.monitoring.alerts.records import GOLD, SILVER, Records, at, catalog_of

SHORT = f"freshness: {{tables: {{{SILVER}: 4, {GOLD}: 8}}}}"


def levels(records, now):
    judged = freshness(records.catalog, records.states, now)
    return {each.table.id.name: each.level for each in judged}


@pytest.mark.parametrize(
    ("now", "level"),
    [
        (at(10, "08:00"), None),
        (at(11, "07:59"), None),  # Past 24 hours, but today's load may be under way.
        (at(11, "08:00"), Level.WARNING),
        (at(12, "07:59"), Level.WARNING),
        (at(12, "08:00"), Level.CRITICAL),
    ],
)
def test_every_silver_and_gold_table_is_judged_at_eight(now, level):
    records = Records(catalog_of())
    watched = [table.name for table in records.catalog.tables if table.layer != "bronze"]
    assert levels(records, now) == dict.fromkeys(watched, level)


@pytest.mark.parametrize("day", [2, 9])
def test_loading_an_old_day_again_leaves_a_table_stale(day):
    records = Records(catalog_of())
    records.put(GOLD, day, when=at(13, "07:00"))
    assert levels(records, at(13, "08:00"))[GOLD] is Level.CRITICAL


def test_a_file_dropped_early_in_its_day_is_fresh_the_next_morning():
    records = Records(catalog_of())
    records.put(SILVER, 9, extracted_at=at(9, "05:00"))
    assert levels(records, at(10, "08:00"))[SILVER] is None


def test_a_short_sla_is_watched_all_day_and_yesterday_does_not_satisfy_it():
    records = Records(catalog_of(SHORT))
    for table in (SILVER, GOLD):
        records.put(table, 10, when=at(10, "10:00"))
    records.put(SILVER, 9, when=at(10, "14:00"))
    assert records.incidents(at(10, "14:00")) == []

    (stale,) = records.incidents(at(10, "14:15"))
    assert (stale.kind, stale.level, len(stale.tables)) == (
        IncidentKind.STALE_TABLE,
        Level.WARNING,
        1,
    )
    (stale,) = records.incidents(at(10, "18:15"))
    assert stale.level is Level.CRITICAL
    assert [line.partition(",")[0] for line in stale.details] == [
        f"CRÍTICO (> 8 h): silver_operacoes.{SILVER}",
        f"AVISO (> 8 h): gold_operacoes.{GOLD}",
    ]


def test_a_company_that_has_left_and_a_table_set_off_are_not_judged():
    companies = "{a: {system: arquivo, last_day: 2026-03-09}, b: {system: arquivo}}"
    found = levels(
        Records(catalog_of(f"freshness: {{tables: {{{GOLD}: off}}}}", companies)), at(20, "08:00")
    )
    assert "b_arquivo_pedidos" in found
    assert not {SILVER, GOLD} & found.keys()


def test_policies_and_schedules_follow_the_slas():
    definitions = assemble(catalog_of(SHORT))
    hours = {
        f"{spec.key.path[0]}.{spec.key.path[2]}": [
            window.to_timedelta() / timedelta(hours=1)
            for window in (spec.freshness_policy.warn_window, spec.freshness_policy.fail_window)
        ]
        for spec in definitions.resolve_all_asset_specs()
        if spec.freshness_policy
    }
    assert hours[f"bronze.{SILVER}"] == hours[f"silver.{SILVER}"] == [4, 8]
    assert (hours[f"gold.{GOLD}"], hours["silver.b_arquivo_pedidos"]) == ([8, 16], [24, 48])
    daily = definitions.resolve_schedule_def("validacao_cargas_agendada")
    assert (daily.cron_schedule, daily.execution_timezone) == ("0 8 * * *", "America/Sao_Paulo")
    assert definitions.resolve_schedule_def("carga_intradiaria").cron_schedule == "0 */2 * * *"


def test_the_intraday_schedule_loads_today_for_the_tables_that_are_due(lake):
    companies = {"a": {"system": "arquivo"}, "b": {"system": "arquivo"}}
    lake.configure(companies=companies, freshness={"tables": {SILVER: 4, GOLD: 8}})
    definitions = assemble(lake.open().catalog)

    def loaded(hour):
        context = dg.build_schedule_context(
            scheduled_execution_time=at(10, hour), repository_def=definitions.get_repository_def()
        )
        schedule = definitions.resolve_schedule_def("carga_intradiaria")
        (request,) = schedule.evaluate_tick(context).run_requests
        return request.partition_key, {key.path[2] for key in request.asset_selection}

    assert loaded("22:00") == ("2026-03-10", {SILVER})
    assert loaded("20:00") == ("2026-03-10", {SILVER, "b_arquivo_pedidos", GOLD})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("freshness: {tables: {fato_vendas: 4}}", "freshness.tables.*Try: fato_vendas_diarias"),
        (f"freshness: {{tables: {{bronze.{SILVER}: 4}}}}", "Name a silver or gold table"),
        (f"freshness: {{tables: {{{GOLD}: 0}}}}", "greater than or equal to 1"),
        ("freshness: {default: {warn_hours: 9, critical_hours: 8}}", "more than warn_hours"),
        ("alerts: {channels: {a: {url: x, kinds: [queda]}}}", "the kinds are failed_load"),
        ("alerts: {ui_address: 'https://ana:segredo@ui'}", "alerts.ui_address"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(UsageError, match=words) as refusal:
        slas(catalog_of(settings))
    assert "segredo" not in str(refusal.value)
