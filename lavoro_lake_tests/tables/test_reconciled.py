"""Every shipped source can be reconciled, and its fingerprint follows its filters."""

import re
from datetime import date

import pytest
import sqlalchemy as sa
import sqlglot
import time_machine

from lavoro_lake.demo.invention import invent
from lavoro_lake.demo.protheus import write_protheus
from lavoro_lake.demo.sap import write_sap
from lavoro_lake.demo.sapb1 import write_sapb1
from lavoro_lake.operations.reconcile.fingerprints import fingerprint_spec
from lavoro_lake.operations.reconcile.sources import is_reconciled, reconcile
from lavoro_lake.sources.database.day_column import day_column
from lavoro_lake.sources.database.extraction import select
from lavoro_lake.sources.database.fingerprint_query import FingerprintReader
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.sources.database.test_source_dialects import sql_for

DAYS = [date(2026, 3, 2), date(2026, 3, 3)]
ERPS = {
    "protheus": ({}, lambda path, business: write_protheus(path, business, "010")),
    "sap": ({"client": "100"}, lambda path, business: write_sap(path, business, "100")),
    "sapb1": ({}, write_sapb1),
}
# Changes that leave every count and amount as it was, and the source that must notice each.
SILENT = {
    "protheus": {
        "UPDATE SD2010 SET D_E_L_E_T_ = '*'": "sd2",
        "UPDATE SD2010 SET D2_TES = '999'": "sd2",
        "UPDATE SF2010 SET F2_VEND1 = '999999'": "sd2",
        "UPDATE CT2010 SET CT2_TPSALD = '9'": "ct2",
        "UPDATE SC7010 SET C7_QUJE = C7_QUJE + 1": "sc7",
    },
    "sap": {
        "UPDATE VBRK SET FKSTO = 'X'": "vbrp",
        "UPDATE J_1BNFDOC SET CANCEL = 'X'": "j_1bnflin",
        "UPDATE EKPO SET LOEKZ = 'L'": "ekpo",
        "UPDATE ACDOCA SET BSTAT = 'V'": "acdoca",
    },
    "sapb1": {
        "UPDATE OINV SET CANCELED = 'Y'": "inv1",
        "UPDATE POR1 SET LineStatus = 'C'": "por1",
        "UPDATE JDT1 SET Credit = Credit + 0.01": "jdt1",
    },
}
# What tells one document or row from another. Grouping by it would read the table row by row.
KEYS = r"(?i)(_DOC|_NUM|_ITEM|_COD|_CLIENTE|R_E_C_N_O_|VBELN|BELNR|EBELN|DOCNUM|Entry|TransId)$"


@pytest.fixture(scope="module", params=ERPS)
def erp(request, tmp_path_factory):
    options, write = ERPS[request.param]
    folder = LakeFolder(tmp_path_factory.mktemp(request.param))
    company = {"system": request.param, "url": "sqlite:///erp.db", **options}
    lake = folder.configure(str(DAYS[0]), companies={"nova": company}).open()
    write(folder.path / "erp.db", invent("nova", DAYS))
    tables = list(filter(is_reconciled, lake.catalog.tables.values()))
    folder.load([str(table.id) for table in tables], *DAYS)
    return folder, lake, tables


def differing(lake, tables):
    outcomes = reconcile(lake, dict.fromkeys(tables, DAYS))
    assert len(outcomes) == len(tables)
    assert not [fault for outcome in outcomes for fault in outcome.faults]
    return {outcome.table.declaration.name for outcome in outcomes if outcome.differences}


def test_an_unchanged_erp_agrees_row_by_row(erp):
    with time_machine.travel("2026-03-04 12:00-03:00"):
        assert not differing(*erp[1:])


def test_old_days_are_read_as_aggregates_in_sql_that_sql_server_and_hana_accept(erp):
    _, lake, tables = erp
    statements = []

    def record(_, statement, *__):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_execute", record)
    try:
        assert not differing(lake, tables)
    finally:
        sa.event.remove(sa.Engine, "before_execute", record)
    assert statements
    assert all(re.search(r"max\(|GROUP BY", str(statement)) for statement in statements)
    compiled = set()
    for table in tables:
        spec = fingerprint_spec(lake, table)
        assert not [name for name in spec.codes if re.search(KEYS, name)]
        with lake.database(table.owner).connect() as connection:
            if not (selection := select(connection, table, None)):
                continue  # An optional table, which this database lacks.
            day = day_column(connection, selection, table.declaration.day, "UTC")
        compiled.add(table.declaration.name)
        for name, dialect in (("mssql", "tsql"), ("hana", None)):
            sql = sql_for(
                name, FingerprintReader(selection, day, None, None).statement(spec, DAYS, name)[0]
            )
            outer = sqlglot.parse_one(sql, read=dialect)
            assert all(key.key == "column" for key in outer.args["group"].expressions)
            assert not re.search(r"(?i)\b(true|false|total|substr)\b", sql), sql
            assert "?" not in " ".join(sql.split(" FROM ")[:2]), sql
    assert compiled >= set(SILENT[tables[0].owner.system].values())


def test_a_change_that_moves_no_count_or_amount_is_found(erp):
    folder, lake, tables = erp
    original = (folder.path / "erp.db").read_bytes()
    for change, source in SILENT[tables[0].owner.system].items():
        folder.database("erp", change)
        found = differing(lake, [table for table in tables if table.declaration.name == source])
        folder.write("erp.db", original)
        assert found == {source}, change
