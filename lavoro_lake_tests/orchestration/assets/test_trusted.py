"""The checks that Dagster shows for each day, against the status in the warehouse."""

import re
from datetime import date, timedelta

import dagster as dg
import pytest
import time_machine

from lavoro_lake.model.days import now, span
from lavoro_lake.monitoring.alerts.detection import detect_incidents
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.assets import status_events
from lavoro_lake.orchestration.assets.report import Listener
from lavoro_lake.orchestration.automation import day_status
from lavoro_lake.orchestration.runtime.launch import launch, open_instance
from lavoro_lake.orchestration.runtime.runs import range_tags
from lavoro_lake_tests.lakes import ORDERS
from lavoro_lake_tests.orchestration.assets.test_backfill import GOLD, HOLD_ON_PRICE, SILVER
from lavoro_lake_tests.orchestration.jobs.test_reconciliation import Daemon

DAYS = D1, D2, D3 = span(date(2026, 1, 1), date(2026, 1, 3))
BRONZE = dg.AssetKey(["bronze", "operacoes", ORDERS])
SALES = "fato_vendas_diarias"


def send(lake, day, rows=1, price="10,00"):
    lines = (f"P{day}-{n};{day};SP;Sementes;{price};1;pago" for n in range(rows))
    return lake.drop_orders(f"{day}.csv", *lines)


def run(lake, days, names=None):
    catalog = lake.open().catalog
    tables = [t for name in names or ["carga_diaria"] for t in catalog.named(name)]
    return launch(catalog, tables, days, Listener())


@pytest.fixture
def instance(lake):
    lake.write("tables/pedidos.py", HOLD_ON_PRICE)
    for day in DAYS:
        send(lake, day)
    with open_instance(lake.open().catalog) as instance:
        yield instance


def latest(instance, asset, check="trusted"):
    """Give each partition's last record. The one for the whole table is under None."""
    key = dg.AssetCheckKey(asset, check)
    history = instance.event_log_storage.get_asset_check_execution_history(key, limit=1000)
    return {record.partition: record for record in reversed(history)}


def colours(instance, asset):
    def colour(evaluation):
        if not isinstance(evaluation, dg.AssetCheckEvaluation):
            return "no result"
        failed = "red" if evaluation.severity is dg.AssetCheckSeverity.ERROR else "yellow"
        return "green" if evaluation.passed else failed

    found = {day: colour(record.evaluation) for day, record in latest(instance, asset).items()}
    return [found.get(str(day)) for day in DAYS], found.get(None)


def follow_sensor(lake, instance):
    daemon = Daemon(lake, instance)
    assert len(daemon.tick("situacao_dos_dias")) == 1
    job = daemon.definitions.resolve_job_def("atualizar_situacao")
    assert job.execute_in_process(instance=instance).success
    assert Daemon(lake, instance).tick("situacao_dos_dias") == []


def test_every_planned_check_has_a_result_and_only_the_cause_and_trusted_fail(lake, instance):
    send(lake, D2, price="-1,00")

    failure = run(lake, DAYS)

    assert failure.startswith(f"HELD  silver_operacoes.{ORDERS}  {D2}\n")
    checks = assemble(lake.open().catalog).resolve_asset_graph().asset_check_keys
    results = {
        (check.asset_key, check.name, day): latest(instance, *check)[str(day)].evaluation
        for check in checks
        for day in DAYS
    }
    assert len(results) == 16 * 3
    assert {key for key, result in results.items() if not result.passed} == {
        (SILVER, "rules", D2),
        (SILVER, "trusted", D2),
        (GOLD, "trusted", D2),
    }
    assert colours(instance, GOLD) == (["green", "red", "green"], "red")


def test_a_run_that_goes_well_does_not_say_that_outputs_are_missing(lake, instance):
    assert run(lake, [D1]) is None

    (done,) = instance.get_run_ids()
    messages = [entry.message for entry in instance.all_logs(done)]
    assert any("published, 1 row" in text for text in messages)
    assert [text for text in messages if "expected outputs" in text] == []


def test_a_table_whose_volume_and_values_are_not_judged_has_no_such_checks(lake):
    def names():
        graph = assemble(lake.open().catalog).resolve_asset_graph()
        return {check.name for check in graph.get(SILVER).check_keys}

    assert names() == {"ledger", "rules", "values", "volume", "changes", "trusted"}
    lake.configure(volume={"enabled": False}, values={"enabled": False})
    assert names() == {"ledger", "rules", "changes", "trusted"}


@pytest.mark.slow
def test_a_day_held_by_a_run_for_another_day_turns_red_and_what_it_reaches_yellow(lake, instance):
    run(lake, DAYS)
    send(lake, D1, price="-1,00")

    run(lake, [D3], [f"bronze.{ORDERS}", f"silver.{ORDERS}"])

    assert colours(instance, SILVER) == (["red", "green", "green"], "red")
    assert colours(instance, GOLD) == (["yellow", "green", "yellow"], "yellow")  # Both are stale.
    assert Daemon(lake, instance).tick("situacao_dos_dias") == []


def test_changes_made_outside_a_run_are_followed_both_ways(lake, instance):
    file = send(lake, D3)
    file.write_text(file.read_text().replace("categoria", "tipo"))
    run(lake, DAYS)
    send(lake, D1, rows=6)

    lake.call("reconcile", SALES, "--from", D1)
    lake.call("schema", f"bronze.{ORDERS}", "--accept")
    assert colours(instance, GOLD) == (["green", "green", "yellow"], "yellow")
    follow_sensor(lake, instance)

    assert colours(instance, GOLD) == (["red", "green", "green"], "red")
    assert latest(instance, BRONZE, "schema")[str(D3)].evaluation.passed
    shown = latest(instance, GOLD)[str(D1)].evaluation.metadata
    assert shown["amount in doubt"].value == "50.00"
    assert f"|{ORDERS}|{D1}||+5|+50.00|0|0.00|" in shown["differences"].value


def test_the_results_that_a_canceled_run_hid_come_back(lake, instance):
    send(lake, D2, price="-1,00")
    run(lake, DAYS)
    job = assemble(lake.open().catalog).resolve_job_def("carga_diaria")
    queued = instance.create_run_for_job(job, tags=range_tags(DAYS))
    instance.report_run_canceled(queued)
    assert colours(instance, GOLD)[0] == ["no result"] * 3

    follow_sensor(lake, instance)

    assert colours(instance, GOLD) == (["green", "red", "green"], "red")


def test_a_canceled_run_of_a_day_never_loaded_does_not_hide_a_red_table(lake, instance):
    send(lake, D2, price="-1,00")
    run(lake, [D1, D2])
    job = assemble(lake.open().catalog).resolve_job_def("carga_diaria")
    instance.report_run_canceled(instance.create_run_for_job(job, tags=range_tags([D3])))

    follow_sensor(lake, instance)

    last = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(GOLD, "trusted"))
    assert last.evaluation.description.startswith(
        f"1 day is not trusted: {D2}.\n\n[Release the day]("
    )


@pytest.mark.slow
def test_a_run_that_was_queued_first_and_ends_last_has_the_last_word(lake, instance):
    class Overtaken(Listener):
        def on_commit(self, attempts):
            """Leave a newer, passing result, as a run created later and ended sooner would."""
            if attempts[0].table.name == SALES:
                job = assemble(lake.open().catalog).resolve_job_def("atualizar_situacao")
                later = instance.create_run_for_job(job, status=dg.DagsterRunStatus.SUCCESS)
                result = dg.AssetCheckEvaluation(GOLD, "trusted", passed=True, partition=str(D1))
                event = dg.DagsterEvent(
                    "ASSET_CHECK_EVALUATION", job.name, event_specific_data=result
                )
                instance.report_dagster_event(event, later.run_id)

    send(lake, D1, price="-1,00")
    catalog = lake.open().catalog
    launch(catalog, list(catalog.tables.values()), [D1], Overtaken())
    assert colours(instance, GOLD)[0][0] == "green"

    follow_sensor(lake, instance)

    assert colours(instance, GOLD)[0][0] == "red"


def test_an_update_that_did_not_run_is_asked_for_again_but_not_at_once(lake, instance):
    run(lake, DAYS)
    send(lake, D1, rows=6)
    lake.call("reconcile", SALES, "--from", D1)
    daemon = Daemon(lake, instance)

    with time_machine.travel("2026-02-01 12:00:10Z") as clock:
        asked = [len(daemon.tick("situacao_dos_dias")) for _ in range(2)]
        clock.shift(300)
        assert [*asked, len(daemon.tick("situacao_dos_dias"))] == [1, 0, 1]


def test_many_doubted_days_are_reported_in_pieces_and_then_left_alone(lake, instance, monkeypatch):
    run(lake, DAYS)
    for day in DAYS:
        send(lake, day, rows=6)
    lake.call("reconcile", SALES, "--from", D1, "--to", D3)
    monkeypatch.setattr(day_status, "_MOST_DOUBTS", 8)  # Three days of three tables are nine.
    monkeypatch.setattr(status_events, "_MOST_CHANGES", 6)
    daemon, seen = Daemon(lake, instance), []
    job = daemon.definitions.resolve_job_def("atualizar_situacao")

    for _ in range(5):
        for request in daemon.tick("situacao_dos_dias"):
            assert job.execute_in_process(instance=instance, tags=request.tags).success
            seen.append({str(colours(instance, asset)) for asset in (BRONZE, SILVER, GOLD)})

    first, whole = (["green", "red", "red"], "red"), (["red"] * 3, "red")
    assert seen == [{str(first)}, {str(whole)}, {str(whole)}]  # The last run finds nothing.
    with time_machine.travel(now() + timedelta(minutes=6)):
        assert daemon.tick("situacao_dos_dias") == []


def test_a_wiped_asset_gets_its_held_day_back(lake, instance):
    send(lake, D2, price="-1,00")
    run(lake, DAYS)
    instance.wipe_assets([GOLD])

    follow_sensor(lake, instance)

    assert colours(instance, GOLD) == ([None, "red", None], "red")


def test_a_files_name_is_not_read_as_a_link(lake, instance):
    name = f"[abrir](x)_{D1}.csv"
    lake.write(f"entrada/{ORDERS}/{name}", "outra;coisa\n1;2\n")
    run(lake, [D1])

    text = latest(instance, GOLD)[str(D1)].evaluation.description
    assert name in text and re.fullmatch(r"(`+) .* \1", text)  # All of it is one code span.


def test_the_days_of_a_run_that_is_under_way_are_left_to_it(lake, instance):
    run(lake, DAYS)
    job = assemble(lake.open().catalog).resolve_job_def("carga_diaria")
    instance.create_run_for_job(job, tags=range_tags([D1]), status=dg.DagsterRunStatus.STARTING)
    send(lake, D1, rows=2)

    run(lake, [D3], [f"bronze.{ORDERS}"])

    assert colours(instance, GOLD)[0] == ["no result", "green", "green"]


@pytest.mark.parametrize("moment", ["2026-01-03 15:00", "2026-01-04 05:59"])
@pytest.mark.slow
def test_a_day_that_is_not_due_is_skipped_and_stops_passing_once_it_is(lake, instance, moment):
    with time_machine.travel(f"{moment}-03:00"):
        run(lake, [D1, D2])

        assert run(lake, [D3], [SALES]) is None

        assert lake.sql(f"SELECT 1 FROM ctl_dev.execucao WHERE data_particao = '{D3}'") == []
        assert detect_incidents(lake.open(), now()) == []
        assert colours(instance, GOLD)[0] == ["green"] * 3
    with time_machine.travel("2026-01-04 06:00-03:00"):
        follow_sensor(lake, instance)
        assert colours(instance, GOLD)[0] == ["green", "green", "yellow"]
        assert "has not loaded this day" in run(lake, [D3], [SALES])


def test_the_volume_sensor_notices_a_day_that_has_not_arrived(lake, instance):
    with time_machine.travel("2026-01-05 09:00-03:00"):
        lake.load(SALES, D1, D3)
        definitions = assemble(lake.open().catalog)
        context = dg.build_sensor_context(
            instance, definitions=definitions, resources=definitions.resources
        )
        tick = definitions.resolve_sensor_def("anomalias_de_volume").evaluate_tick(context)

    assert tick.skip_message.split(" ▪ ") == [
        "1 not arrived, 0 unusual, 0 normal, 1 not judged.",
        f"NOT ARRIVED  {ORDERS}  2026-01-04: No load has run.",
        f"not judged  {ORDERS}  Sat 2026-01-03: The day has 1 rows, and too few days like it to be "
        "judged by.",
    ]
