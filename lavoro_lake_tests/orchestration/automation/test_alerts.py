"""The sensor `alertas` and the job `validacao_cargas`, last of all under a real daemon."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from datetime import timedelta
from unittest.mock import patch

import apprise
import dagster as dg
import pytest
import time_machine

from lavoro_lake.model.errors import WarehouseError
from lavoro_lake.monitoring.alerts import channels
from lavoro_lake.monitoring.alerts.watch import watch
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.automation import alerts
from lavoro_lake_tests import inboxes
from lavoro_lake_tests.warehouse import bigquery_stub


@pytest.fixture
def hook(lake):
    with inboxes.webhook() as server:
        lake.configure(alerts={"channels": {"team": {"url": f"json://{server.address}"}}})
        yield server


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        yield instance


def at(moment):
    return time_machine.travel(f"2026-01-{moment}-03:00")


def load(lake, day):
    return lake.run([str(table) for table in lake.open().catalog.tables], day)


def load_the_first_day(lake):
    lake.drop_orders("1.csv", "P1;2026-01-01;SP;Sementes;10,00;1;pago")
    with at("02 06:00"):
        load(lake, "2026-01-01")


def ticker(lake, instance):
    definitions, cursors = assemble(lake.open().catalog), [None]

    def tick(moment):
        context = dg.build_sensor_context(
            instance, cursors[-1], definitions=definitions, resources=definitions.resources
        )
        with at(moment):
            result = definitions.resolve_sensor_def("alertas").evaluate_tick(context)
        cursors.append(result.cursor)
        return result.skip_message

    return tick


def titles(hook):
    return [message["title"].replace(" [dev]", "") for message in hook.received]


def test_an_idle_tick_reads_no_records_and_the_clock_alone_brings_a_missed_load(
    lake, hook, instance
):
    load_the_first_day(lake)
    tick = ticker(lake, instance)
    assert tick("03 07:16") == "Open incidents: 0."
    with patch.object(alerts, "watch", side_effect=AssertionError):
        assert tick("03 07:29").startswith("Nothing has changed")
    tick("03 07:30")
    assert titles(hook) == [
        "[ALERTA] Faltam os dados de 02/01/2026: a carga diária não foi concluída"
    ]


def test_it_waits_for_a_run_to_end_but_not_for_ever(lake, hook, instance):
    with at("02 06:00"):
        load(lake, "2026-01-01")
    tick = ticker(lake, instance)
    with patch.object(alerts, "is_busy", return_value=True):
        assert tick("02 06:01").startswith("A run is under way")
        tick("02 06:17")
    assert len(hook.received) == 1


def test_a_run_that_dies_with_no_record_alerts_until_one_succeeds(lake, hook, instance):
    load_the_first_day(lake)
    tick = ticker(lake, instance)
    for minute, status in enumerate([dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.SUCCESS]):
        time.sleep(minute * 1.1)  # SQLite stamps a run to the second.
        instance.add_run(dg.DagsterRun("carga_diaria", status=status))
        tick(f"02 09:0{minute}")
    assert [title.partition(":")[0] for title in titles(hook)] == [
        "[ALERTA] Podem faltar dados",
        "[RESOLVIDO] Podem faltar dados",
    ]


def test_a_warehouse_out_of_reach_is_told_once(lake, hook, instance):
    load_the_first_day(lake)
    tick = ticker(lake, instance)
    with patch.object(alerts, "records_version", side_effect=WarehouseError("Access denied.")):
        tick("02 09:00")
        assert not hook.received
        tick("02 09:11"), tick("02 09:30")
    tick("02 09:31"), tick("02 09:32")
    assert [title.split()[0] for title in titles(hook)] == ["[CRÍTICO]", "[RESOLVIDO]"]


def test_a_look_that_outlasts_its_tick_is_not_started_again_and_still_alerts(lake, hook, instance):
    with at("02 06:00"):
        load(lake, "2026-01-01")  # No file has come.
    tick, looks, answered = ticker(lake, instance), [], threading.Event()

    def slow(*arguments):
        looks.append(arguments)
        answered.wait(30)
        return watch(*arguments)

    with patch.object(alerts, "watch", slow), at("02 06:03"):
        with patch.object(alerts, "_LOOK_SECONDS", 0.2):
            for moment in ("02 06:01", "02 06:02"):
                assert tick(moment).startswith("The lake's records cannot be reached")
        answered.set()
        assert tick("02 06:03").startswith("Open incidents: 1.")
    assert len(looks) == 1
    assert titles(hook) == ["[ALERTA] Faltam os dados de EXEMPLO de 01/01/2026"]


def test_a_quarter_hour_that_passes_during_a_look_gets_a_look_of_its_own(lake, hook, instance):
    load_the_first_day(lake)
    tick = ticker(lake, instance)
    with ExitStack() as clock:

        def slow(*arguments):
            done = watch(*arguments)
            clock.enter_context(at("03 07:30:02"))
            return done

        with patch.object(alerts, "watch", slow):
            assert tick("03 07:29:50") == "Open incidents: 0."
    assert tick("03 07:30:30").startswith("Open incidents: 1.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "matching"),
    [
        (bigquery_stub.refused(503, "backendError"), b""),
        (bigquery_stub.answered_late, b""),
        (bigquery_stub.never_ends, b"SELECT"),
    ],
    ids=["down", "hanging", "with a job that never ends"],
)
def test_the_outage_alert_arrives_in_time_with_bigquery(lake, hook, instance, fault, matching):
    def starting(request):
        return fault(request) if b'"dryRun": true' not in request.body else planned(request)

    def planned(request):
        plan = {"status": {"state": "DONE"}, "statistics": {"query": {"statementType": "SELECT"}}}
        return 200, json.loads(request.body) | plan

    with bigquery_stub.serve() as stub, socket.create_server(("127.0.0.1", 0)) as silent:
        stub.fail(starting, matching, times=10_000)
        addresses = {"a_silent": f"127.0.0.1:{silent.getsockname()[1]}", "team": hook.address}
        bigquery = {"project": "p", "endpoint": stub.address}  # Retries for 120 s.
        lake.configure(
            alerts={"channels": {name: {"url": f"json://{to}"} for name, to in addresses.items()}},
            environments={"dev": {"warehouse": "bigquery", "bigquery": bigquery}},
        )
        tick = ticker(lake, instance)
        apprise.Apprise().add(f"json://{hook.address}")  # Loading its plugins takes seconds.
        with (
            patch.multiple(alerts, _LOOK_SECONDS=0.7, _LONGEST_LOOK_SECONDS=3),
            patch.object(channels, "SEND_SECONDS", 3),
        ):
            assert tick("02 09:00").startswith("The lake's records cannot be reached")
            assert not hook.received
            began = time.monotonic()
            tick("02 09:11")
        assert time.monotonic() - began < 15
        assert titles(hook) == [
            "[CRÍTICO] O Data Lake está inacessível: nada é carregado, e nenhum outro alerta pode "
            "ser dado"
        ]


def test_validacao_cargas_lists_every_table_and_fails_when_one_is_critical(lake, hook, instance):
    load_the_first_day(lake)
    job = assemble(lake.open().catalog).resolve_job_def("validacao_cargas")
    with at("02 08:00"):
        fresh = job.execute_in_process(instance=instance)
    (output,) = [event for event in fresh.all_events if event.is_successful_output]
    listed = output.step_output_data.metadata["freshness"].md_str
    assert "|gold_operacoes.fato_vendas_diarias|OK|2026-01-01|2.0 h|24 h|" in listed
    assert not hook.received

    with at("04 08:00"):
        assert not job.execute_in_process(instance=instance, raise_on_error=False).success
    (message,) = hook.received
    assert message["title"].startswith("[CRÍTICO]")
    assert "02/01/2026 06:00 (50 horas antes da verificação)" in message["message"]


@pytest.mark.slow
def test_a_real_daemon_sends_one_message_by_e_mail_and_one_to_a_webhook(lake, hook):
    yesterday = lake.open().today() - timedelta(1)
    with inboxes.mailbox() as mail:
        urls = {"data_team": {"url": "${MAIL}"}, "hook": {"url": f"json://{hook.address}"}}
        lake.configure(str(yesterday), alerts={"channels": urls})
        load(lake, yesterday)  # No file has come.
        os.environ |= {"MAIL": mail.url("dados"), "LAVORO_HOME": str(lake.path)}
        command = [sys.executable, "-m", "lavoro_lake", "serve", "daemon"]
        with subprocess.Popen(command, start_new_session=True) as daemon:
            try:
                deadline = time.monotonic() + 300
                delivered = "SELECT destinatarios FROM ctl_dev.alertas WHERE evento = 'ENTREGUE'"
                while not hook.received or len(lake.sql(delivered)) < 2:
                    assert daemon.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.5)
            finally:
                os.killpg(daemon.pid, signal.SIGKILL)
        watch(lake.open())

    title = f"[ALERTA] [dev] Faltam os dados de EXEMPLO de {yesterday:%d/%m/%Y}"
    assert [message["Subject"] for message in mail.received] == [title]
    assert [message["title"] for message in hook.received] == [title]
