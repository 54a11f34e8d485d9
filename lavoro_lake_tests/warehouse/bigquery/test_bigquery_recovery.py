"""Faults between the client and the emulator: no row is lost, and none is doubled."""

import uuid

import pyarrow as pa
import pytest

from lavoro_lake.model.environment import BigQuerySettings
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse.bigquery.warehouse import BigQueryWarehouse
from lavoro_lake.warehouse.interface import Append, Schema
from lavoro_lake.warehouse.quoting import literal
from lavoro_lake_tests.warehouse import bigquery_stub as stubs

UPLOAD = b"/upload/"
FAULTS = {
    "rate limit": (stubs.refused(403, "rateLimitExceeded"), stubs.COMMIT),
    "rate limit of the job": (stubs.job_failed("rateLimitExceeded"), stubs.COMMIT),
    "concurrent update": (stubs.job_failed("invalidQuery", "concurrent update"), stubs.COMMIT),
    "request lost": (stubs.request_lost, stubs.COMMIT),
    "time-out after the commit": (stubs.answered_late, stubs.COMMIT),
    "reply lost after the commit": (stubs.reply_lost, stubs.COMMIT),
    "failure after the commit": (stubs.job_failed("backendError", "", True), stubs.COMMIT),
    "rate limit of the load": (stubs.refused(403, "rateLimitExceeded"), UPLOAD),
    "outage of the load": (stubs.refused(503, "backendError"), UPLOAD),
    "reply lost after the load": (stubs.reply_lost, UPLOAD),
    "reply lost after creating the table": (stubs.reply_lost, b'"schema"'),
    "reply lost after adding a column": (stubs.reply_lost, b"PATCH "),
    "rate limit while reading": (stubs.refused(403, "rateLimitExceeded"), b"/queries/"),
    "scratch table that cannot be dropped": (stubs.request_lost, b"DELETE /"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_appended_rows_arrive_exactly_once(emulator_address, fault):
    table = Relation("gold_teste_dev", f"t_{uuid.uuid4().hex}")
    with stubs.serve(emulator_address) as stub:
        stub.fail(*FAULTS[fault])
        settings = BigQuerySettings(
            project="recovery", endpoint=stub.address, request_timeout=3, retry_timeout=20
        )
        warehouse = BigQueryWarehouse(settings, "dev")
        with warehouse.writer(TableId(Layer.GOLD, "teste", table.name)) as session:
            session.ensure_table(Schema(table, {"numero": "INT64"}))
            session.ensure_table(Schema(table, {"numero": "INT64", "nova": "STRING"}))
            staged = session.stage_rows(pa.table({"numero": [1, 2, 3]}))
            rows = f"SELECT numero FROM {literal(staged)}"
            # An append under a guard that always holds: nothing but the retry keeps it single.
            session.commit([Append(table, ["numero"], rows)], "SELECT TRUE")
            stored = session.rows(f"SELECT numero, nova FROM {literal(table)} ORDER BY numero")
    assert [fault.times for fault in stub.faults] == [0]
    assert stored == [{"numero": number, "nova": None} for number in (1, 2, 3)]
