"""The lake's event log stores events in batches, and ends with the rows that Dagster's would."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import dagster as dg
import pytest
import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage

from lavoro_lake.orchestration.runtime.event_log import PooledSqliteEventLog
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake_tests.orchestration.assets.test_trusted import D1, D2, run, send

TABLES = ("event_logs", "asset_keys", "asset_event_tags", "asset_check_executions")


def rows_of(log):
    with closing(sqlite3.connect(log.get_db_path())) as database:
        database.row_factory = sqlite3.Row
        found = {
            table: [
                dict(row) | {"create_timestamp": None}
                for row in database.execute(f"SELECT * FROM {table} ORDER BY id")
            ]
            for table in TABLES
        }
    found["asset_keys"] = {row["asset_key"]: row | {"id": None} for row in found["asset_keys"]}
    return found


def entry(kind=None, data=None):
    event = dg.DagsterEvent(kind, "job", event_specific_data=data) if kind else None
    return dg.EventLogEntry(None, "INFO", "", "run", 1.0, dagster_event=event)


def result(number):
    check = dg.AssetCheckEvaluation(dg.AssetKey("a"), "c", passed=True, partition=str(number))
    return entry("ASSET_CHECK_EVALUATION", check)


@pytest.fixture
def log(tmp_path):
    own = PooledSqliteEventLog(str(tmp_path / "own"))
    yield own
    own.dispose()


def test_a_batch_leaves_the_rows_that_dagster_leaves(lake, log, tmp_path):
    send(lake, D1)
    assert "No file covers this day" in run(lake, [D1, D2])
    with open_instance(lake.open().catalog) as instance:
        for number in range(2):
            tagged = dg.AssetMaterialization("a", tags={"dagster/data_version": str(number)})
            instance.report_runless_asset_event(tagged)
        instance.report_runless_asset_event(dg.AssetCheckEvaluation(tagged.asset_key, "c", True))
        stored = rows_of(instance.event_log_storage)["event_logs"]
    events = [dg.deserialize_value(row["event"]) for row in stored]
    stock = ConsolidatedSqliteEventLogStorage(str(tmp_path / "stock"))

    with log.batch.opened():
        for event in events:
            log.store_event(event)
    for event in events:
        stock.store_event(event)

    expected = rows_of(stock)
    assert all(expected.values())
    statuses = {row["execution_status"] for row in expected["asset_check_executions"]}
    assert statuses == {"SUCCEEDED", "FAILED"}
    assert rows_of(log) == expected


def test_a_long_batch_takes_few_commits_and_each_result_points_at_its_event(log):
    commits = []
    sa.event.listen(log._engine, "commit", commits.append)
    with log.batch.opened():
        for number in range(1, 751):
            log.store_event(result(number))

    checks = rows_of(log)["asset_check_executions"]
    assert [(row["partition"], row["evaluation_event_storage_id"]) for row in checks] == [
        (str(number), number) for number in range(1, 751)
    ]
    assert len(commits) == 2


def test_only_the_batchs_own_asset_events_wait_and_an_error_loses_none(log):
    def stored():
        return [row["partition"] for row in rows_of(log)["asset_check_executions"]]

    with pytest.raises(KeyboardInterrupt), log.batch.opened(), ThreadPoolExecutor(1) as other:
        log.store_event(result(1))
        other.submit(log.store_event, result(2)).result()
        assert stored() == ["2"]
        log.store_event(entry())
        assert stored() == ["2", "1"]
        log.store_event(result(3))
        raise KeyboardInterrupt
    log.store_event(result(4))

    assert stored() == ["2", "1", "3", "4"]
    assert rows_of(log)["event_logs"][2]["dagster_event_type"] is None
