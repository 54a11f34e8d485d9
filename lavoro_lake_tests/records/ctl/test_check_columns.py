"""Checks keep the JSON that users query, and any stored JSON can be read."""

import json
from decimal import Decimal

import pytest

from lavoro_lake.pipeline.kinds.double_entry import BalanceDetails
from lavoro_lake.quality.days.checks import (
    BronzeLedgerDetails,
    DeliveryDetails,
    GoldLedgerDetails,
    SilverLedgerDetails,
)
from lavoro_lake.quality.days.closed_month import CloseDetails, changes_since_close
from lavoro_lake.quality.days.rules_check import RulesDetails
from lavoro_lake.quality.schema.drift import SchemaDetails
from lavoro_lake.quality.volume.check import FlaggedVolumeDetails, SeriesDetails
from lavoro_lake.records.attempt import Check, CheckRelease
from lavoro_lake.records.ctl.check_columns import checks_in, columns_of

SERIES = {
    "direction": "QUEDA",
    "measure": "LINHAS",
    "observed": 0.0,
    "reference": 40.0,
    "deviation": -100.0,
    "days compared": ["2026-01-30"],
    "reason": "Observado 0.",
}
BRANCH = {"branch": "PR", **SERIES}
RULE = {"rule": "R", "description": "D.", "action": "warn"}
DRIFT = {"issue": "missing_table", "severity": "WARN", "column": None, "detail": "D.", "rows": 0}
CHANGE = {"difference": "+7.10", "frozen": "1.00", "now": "8.10"}
CHANGE |= {"added": 1, "removed": 0, "changed": 0}
RULES = {
    "broken rules": [
        RULE | {"rows": 2, "rows kept": 0, "examples": [], "query": "SELECT 1"},
        RULE | {"finding": "it has no rows"},
    ],
    "rejected": {"R": 2},
    "defaults filled": {"peso": 1},
    "failed casts": {"PESO_ILEGIVEL": 1},
    "rules passed": "DUPLICATA",
    "duplicates of other days": 3,
}


def row(facts, name="check"):
    stored = {"name": name, "passed": False, "summary": "S.", "blocking": True, "facts": facts}
    return {"verificacoes": json.dumps([stored])}


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        (BronzeLedgerDetails, {"source rows": 0, "bronze rows": 0}),
        (SilverLedgerDetails, {"bronze rows": 1, "valid": 1, "rejected": 0, "filtered": {}}),
        (GoldLedgerDetails, {"A": "2 rows worth 3.00"}),
        (GoldLedgerDetails, {}),
        (BalanceDetails, {"A": "1.00 against 2.00, a difference of -1.00"}),
        (DeliveryDetails, {"files": ["a.csv"]}),
        (DeliveryDetails, {}),
        (RulesDetails, RULES),
        (RulesDetails, {}),
        (SchemaDetails, {"severity": "WARN", "drift": [DRIFT]}),
        (SeriesDetails, SERIES),
        (
            FlaggedVolumeDetails,
            BRANCH | {"findings": [], "branches": [BRANCH], "branches flagged": 1},
        ),
        (CloseDetails, {"A": CHANGE}),
    ],
)
def test_each_type_reads_and_writes_the_stored_keys(kind, facts):
    (check,) = checks_in(row(facts))
    details = check.details.read_as(kind)

    assert isinstance(details, kind)
    written = columns_of([Check("check", False, "S.", details=details)])
    assert written["verificacoes"] == row(facts)["verificacoes"]


@pytest.mark.parametrize(
    ("keys", "release"),
    [
        ({"released by": "ana", "release reason": "Greve."}, CheckRelease("ana", "Greve.")),
        ({"release": "lavoro release x"}, CheckRelease(command="lavoro release x")),
    ],
)
def test_a_release_is_stored_among_the_details_and_is_not_read_as_a_company(keys, release):
    stored = row({"A": CHANGE, **keys}, "close")
    (check,) = checks_in(stored)

    assert check.release == release
    assert {k: c.difference for k, c in changes_since_close(check).items()} == {"A": Decimal("7.1")}
    assert columns_of([check])["verificacoes"] == stored["verificacoes"]


@pytest.mark.parametrize("name", ["volume", "a check of a later version"])
def test_details_of_an_unknown_shape_are_kept_as_they_are(name):
    stored = row({"observed": [1, {"new": None}]}, name)
    (check,) = checks_in(stored)

    assert (check.holds, check.details.read_as(SeriesDetails)) == (True, None)
    assert columns_of([check])["verificacoes"] == stored["verificacoes"]
