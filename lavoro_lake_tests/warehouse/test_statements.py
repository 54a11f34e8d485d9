"""Every statement that would go to BigQuery, judged by Google's own analyser and evaluator."""

import re

import pytest

from lavoro_lake.catalog.templates import SHIPPED
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse.interface import Append, Schema
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.warehouse.recording import Recording
from lavoro_lake_tests.warehouse.scenarios import SCENARIOS

pytestmark = pytest.mark.slow

# Macros reach the warehouse inside other templates, and bronze queries go to the sources.
TEMPLATES = {
    name
    for file in SHIPPED.rglob("*.sql")
    if not (name := file.relative_to(SHIPPED).as_posix()).startswith(("macros/", "bronze/"))
}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    with Recording().listening() as recording:
        for scenario in SCENARIOS:
            scenario(LakeFolder(tmp_path_factory.mktemp("lake")).configure())
    return recording


def test_zetasql_accepts_every_statement(recording):
    assert not recording.refused, "\n".join(recording.refused)


def with_includes(name):
    yield name
    for part in re.findall(r"include '([\w/]+\.sql)'", (SHIPPED / name).read_text("utf-8")):
        yield from with_includes(part)


def test_every_template_was_sent(recording):
    missed = sorted(TEMPLATES.difference(*map(with_includes, TEMPLATES & recording.sent)))
    assert not missed, f"Add a scenario to scenarios.py that reaches {missed}."


def test_silver_and_gold_give_the_same_rows_on_zetasql_and_duckdb(recording):
    assert not recording.differences, recording.differences


def test_every_silver_and_gold_template_was_compared_on_some_rows(recording):
    transforms = {name for name in TEMPLATES if name.startswith(("silver/", "gold/"))}
    missed = sorted(transforms - recording.compared.keys() - recording.differences.keys())
    assert not missed, f"Add a scenario to scenarios.py that gives rows to {missed}."


def test_a_commit_that_only_duckdb_would_take_is_caught(lake):
    table = Relation("silver_teste_dev", "numeros")
    with (
        Recording().listening() as recording,
        lake.open().warehouse.writer(TableId(Layer.SILVER, "teste", "numeros")) as session,
    ):
        session.ensure_table(Schema(table, {"numero": "INT64"}))
        session.commit([Append(table, ["numero"], "SELECT 1.5")], "SELECT TRUE")
    assert "cannot be inserted" in "".join(recording.refused)
