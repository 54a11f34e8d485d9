"""A lake in a temporary folder, driven as a user would: by its files and by SQL."""

import io
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import date
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import yaml

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.warehouses import duckdb_path, open_warehouse
from lavoro_lake.cli import main
from lavoro_lake.demo.invention import invent
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.days import span
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.status.lake_status import read_status

CASES = Path(__file__).parent / "cases"
EARLIER_TEMPLATES = CASES / "earlier_templates"  # As a lake may have copied them.
ORDERS = "exemplo_arquivo_pedidos"
ORDERS_HEADER = "pedido_id;data_pedido;uf;categoria;preco_unitario;quantidade;status"


_EMPTY_RECORDS = {}


def _start_from_empty_records(lake):
    """Creating the ctl tables takes longer than most loads here, so it is done once."""
    file = duckdb_path(lake.home)
    if lake.home.warehouse_kind != "duckdb" or file.exists():
        return
    if lake.home.environment in _EMPTY_RECORDS:
        file.write_bytes(_EMPTY_RECORDS[lake.home.environment])
        return
    with lake.warehouse.writer(next(iter(lake.catalog.tables))) as session:
        lake.control.ensure(session)
    _EMPTY_RECORDS[lake.home.environment] = file.read_bytes()


class LakeFolder:
    def __init__(self, path):
        self.path = Path(path)
        self.faults = []

    def configure(self, start_date="2026-01-01", **settings):
        settings.setdefault("companies", {"exemplo": {"system": "arquivo"}})
        self.write("lake.yaml", yaml.safe_dump({"start_date": start_date, **settings}))
        return self

    def copy_into(self, folder):
        return type(self)(shutil.copytree(self.path, folder / "lake"))

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return file

    def drop_orders(self, name, *lines):
        return self.write(f"entrada/{ORDERS}/{name}", "\n".join([ORDERS_HEADER, *lines, ""]))

    def database(self, name, *scripts):
        """Run SQL scripts on a SQLite source, and return its url."""
        self.path.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path / f"{name}.db")) as connection:
            for script in scripts:
                connection.executescript(script)
        return f"sqlite:///{name}.db"

    def open(self):
        return Lake(Catalog(open_home(self.path)))

    def run(self, names, first, last=None, only=False):
        """Run the pipeline without Dagster. Returns {(layer, table, ISO day): attempt}."""
        lake = self.open()
        _start_from_empty_records(lake)
        names = [names] if isinstance(names, str) else names
        tables = [table for name in names for table in lake.catalog.named(name)]
        tables = tables if only else lake.catalog.with_upstream(tables)
        days = span(date.fromisoformat(str(first)), date.fromisoformat(str(last or first)))
        run = Run(lake, "test")
        attempts = [a for commit in run_tables(run, tables, days) for a in commit]
        self.faults = run.faults
        return {(a.table.layer.value, a.table.name, str(a.day)): a for a in attempts}

    def load(self, *arguments, **options):
        """Run, and require that every day is published."""
        attempts = self.run(*arguments, **options)
        assert not {key: a.message for key, a in attempts.items() if not a.state.is_good}
        assert not self.faults
        return attempts

    def sql(self, query):
        """Return a query's rows as tuples."""
        with open_warehouse(open_home(self.path)).reader() as session:
            return [tuple(row.values()) for row in session.rows(query)]

    def status(self):
        lake = self.open()
        with lake.warehouse.reader() as session:
            return read_status(lake, session)

    def call(self, *arguments):
        """Run `lavoro` in this process, which spares the imports."""
        out, err, status = io.StringIO(), io.StringIO(), 0
        with (
            patch.dict(os.environ, LAVORO_HOME=str(self.path)),
            patch.object(sys, "argv", ["lavoro", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as stop:
                status = stop.code
        return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())

    def cli(self, *arguments, **environment):
        """Run `lavoro` in a process of its own."""
        return subprocess.run(
            [sys.executable, "-m", "lavoro_lake", *map(str, arguments)],
            env=os.environ | {"LAVORO_HOME": str(self.path)} | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )


def demo_business(name, days):
    """What one of the demo's companies really did."""
    companies = ["lavoro", "desempar", "futuragro", "nova_geracao", "qualicitrus"]
    return invent(name, days, [other for other in companies if other != name])
