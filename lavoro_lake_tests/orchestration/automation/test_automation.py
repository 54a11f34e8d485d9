"""The schedule and the sensor, evaluated as the daemon would."""

import dagster as dg
import pytest
import time_machine

from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake_tests.lakes import ORDERS

GOLD = "fato_vendas_diarias"


def drop(lake, day, price="10,00"):
    lake.drop_orders(f"{day}.csv", f"P{day};2026-01-0{day};SP;Sementes;{price};1;pago")


def requested(requests):
    """Give each run as (first day, last day, layers)."""
    found = []
    for request in requests:
        tags = request.tags
        first = request.partition_key or tags["dagster/asset_partition_range_start"]
        last = request.partition_key or tags["dagster/asset_partition_range_end"]
        found.append((first, last, sorted(key.path[0] for key in request.asset_selection)))
    return found


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        yield instance


def schedule_tick(lake, instance):
    definitions = assemble(lake.open().catalog)
    schedule = definitions.resolve_schedule_def("carga_diaria_agendada")
    with dg.build_schedule_context(
        instance, repository_def=definitions.get_repository_def(), resources=definitions.resources
    ) as context:
        return requested(schedule.evaluate_tick(context).run_requests)


def sensor_tick(lake, instance, cursor=None):
    definitions = assemble(lake.open().catalog)
    sensor = definitions.resolve_sensor_def("dias_desatualizados")
    with dg.build_sensor_context(
        instance, cursor, definitions=definitions, resources=definitions.resources
    ) as context:
        tick = sensor.evaluate_tick(context)
    return requested(tick.run_requests), tick.cursor


def test_both_start_enabled_and_the_hour_is_a_setting(lake):
    definitions = assemble(lake.open().catalog)
    schedule = definitions.resolve_schedule_def("carga_diaria_agendada")
    assert (schedule.cron_schedule, schedule.execution_timezone) == (
        "0 6 * * *",
        "America/Sao_Paulo",
    )
    assert {s.default_status.value for s in (*definitions.schedules, *definitions.sensors)} == {
        "RUNNING"
    }

    lake.write(
        "lake.yaml", "start_date: 2026-01-01\nload_time: 04:30\ncompanies: {a: {system: arquivo}}"
    )
    moved = assemble(lake.open().catalog).resolve_schedule_def("carga_diaria_agendada")
    assert moved.cron_schedule == "30 4 * * *"


def test_the_schedule_catches_up_on_missed_failed_and_unfinished_days(lake, instance):
    for day in (1, 3, 4):
        drop(lake, day)
    with time_machine.travel("2026-01-04 15:00-03:00"):
        # The 2nd has no file; the 4th has not ended.
        lake.run([GOLD, "dim_calendario"], "2026-01-01", "2026-01-04")
    with time_machine.travel("2026-01-07 06:00-03:00"):
        layers = ["bronze", "gold", "silver"]
        assert schedule_tick(lake, instance) == [
            ("2026-01-02", "2026-01-02", layers),
            ("2026-01-04", "2026-01-04", layers),
            ("2026-01-05", "2026-01-06", ["bronze", "gold", "gold", "silver"]),  # And the calendar.
        ]


def test_the_sensor_carries_an_old_bronze_day_on_to_gold_once(lake, instance):
    for day in (1, 2, 3):
        drop(lake, day)
    lake.load(GOLD, "2026-01-01", "2026-01-03")
    runs, cursor = sensor_tick(lake, instance)
    assert runs == []

    drop(lake, 2, "20,00")
    lake.load(f"bronze.{ORDERS}", "2026-01-02")
    runs, cursor = sensor_tick(lake, instance, cursor)
    assert runs == [("2026-01-02", "2026-01-02", ["gold", "silver"])]
    assert sensor_tick(lake, instance, cursor)[0] == []

    assert sensor_tick(lake, instance)[0] == runs  # Only the cursor kept it from asking again.
    lake.load([f"silver.{ORDERS}", GOLD], "2026-01-02", only=True)
    assert sensor_tick(lake, instance, cursor)[0] == []
    assert sensor_tick(lake, instance)[0] == []
