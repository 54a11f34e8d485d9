"""Takes the whole of a DuckDB warehouse, to compare, and loses it."""

import shutil
from collections import Counter

import duckdb

from lavoro_lake.lake import Run
from lavoro_lake.operations.rebuild.command import rebuild

_RESTORED = {"execucao", "publicacao", "rejeitados", "liberacoes", "medicoes", "schema_audits"}


def contents(lake):
    """Give every row of every table and view of the three layers, and the records that last."""
    with duckdb.connect(lake.path / "lake.duckdb", read_only=True) as warehouse:
        names = warehouse.sql("SELECT table_schema, table_name FROM information_schema.tables")
        return {
            f"{dataset}.{name}": Counter(
                warehouse.sql(f'SELECT t::TEXT FROM "{dataset}"."{name}" AS t').fetchall()
            )
            for dataset, name in names.fetchall()
            if dataset.startswith(("bronze", "silver", "gold")) or name in _RESTORED
        }


def differing(before, after):
    """Name the tables that differ, each with a few rows that only one side has."""
    sides = {
        name: (before.get(name, Counter()), after.get(name, Counter())) for name in before | after
    }
    return {
        name: (list(one - other)[:3], list(other - one)[:3])
        for name, (one, other) in sides.items()
        if one != other
    }


def lose_all_but_bronze(lake):
    for file in [*lake.path.glob("lake.duckdb*"), *lake.path.rglob("*.db")]:
        file.unlink()
    for folder in ("entrada", "dagster", "cache"):
        shutil.rmtree(lake.path / folder, ignore_errors=True)


def rebuilt(lake, **options):
    """Rebuild without Dagster. Returns the faults."""
    run = Run(lake.open(), "rebuild")
    list(rebuild(run, **options))
    return run.faults
