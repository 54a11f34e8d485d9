"""Each ERP's billing case, moved to PostgreSQL with the names and types that ERP really uses."""

import csv
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from lavoro_lake.operations.doctor.command import diagnose
from lavoro_lake_tests.lakes import CASES
from lavoro_lake_tests.postgres import Postgres

# How each spells a name and stores text, and the company's options.
SYSTEMS = {
    "protheus": (str.lower, "CHAR(40)", {"schema": "protheus12"}),
    "sap": (str.upper, "VARCHAR(40)", {"schema": "SAPHANADB", "client": "100"}),
    "sapb1": (str, "VARCHAR(100)", {"schema": "SBO_Nova"}),
}


def move(case, erp, spell, text, schema):
    erp.sql(f'CREATE SCHEMA "{schema}"')
    types = {"TEXT": text, "DATETIME": "TIMESTAMP"}
    with closing(sqlite3.connect(":memory:")) as source, erp.engine.connect() as target:
        source.executescript(case.read_text(encoding="utf-8"))
        for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            layout = source.execute(f"SELECT name, type FROM pragma_table_info('{table}')")
            columns = [f'"{spell(name)}" {types.get(kind, kind)}' for name, kind in layout]
            name = f'"{schema}"."{spell(table)}"'
            target.exec_driver_sql(f"CREATE TABLE {name} ({', '.join(columns)})")
            for row in source.execute(f"SELECT * FROM {table}"):
                target.exec_driver_sql(f"INSERT INTO {name} VALUES %s", (row,))


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_case_gives_the_expected_billing_from_postgresql(lake, postgresql, system):
    spell, text, options = SYSTEMS[system]
    erp = Postgres(postgresql)
    move(CASES / f"erp/{system}.sql", erp, spell, text, options["schema"])
    lake.configure("2026-03-02", companies={"nova": {"system": system, "url": erp.url, **options}})
    silver = f"nova_{system}_faturamento"
    lake.load(silver, "2026-03-02", "2026-03-03")
    with (CASES / "erp/expected.csv").open() as file:
        expected = [
            (day, Decimal(quantity), Decimal(amount))
            for name, day, quantity, amount in csv.reader(file)
            if name == system
        ]
    assert expected == lake.sql(
        "SELECT CAST(data_emissao AS STRING), SUM(quantidade), SUM(valor_total) "
        f"FROM silver_operacoes_dev.{silver} GROUP BY 1 ORDER BY 1"
    )
    opened = lake.open()
    bronze = {table.name for table in opened.catalog.tables if table.layer == "bronze"}
    read = {table.id.name for table in opened.catalog.with_upstream(opened.catalog.named(silver))}
    results = [each for each in diagnose(opened) if each.subject in read]
    assert {each.subject for each in results} == {name for name in read if name in bronze}
    assert not [each for each in results if each.level in ("FAULT", "WRONG")]
