"""Runs a lake on DuckDB while ZetaSQL judges every statement that BigQuery would be sent."""

import re
from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from unittest.mock import patch

from lavoro_lake.catalog.templates import Templates
from lavoro_lake.model.naming import Relation
from lavoro_lake.warehouse.bigquery import statements
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.quoting import literal
from lavoro_lake_tests import zetasql_oracle as zetasql
from lavoro_lake_tests.warehouse.bigquery_path import LOAD, LOCK, on_the_bigquery_path

_RELATION = re.compile(r"`(\w+)`\.`(\w+)`")
# Statements that differ only in comments, table names and constants are analysed once.
_INCIDENTAL = re.compile(
    r"--.*|`\w+`\.`\w+`|(?:(?:DATE )?'(?:\\.|[^'\\])*'(?:, (?=DATE '|'))?)+"
    r"|(?<== )\d+$|(?<![\w.])\d+(?= AS `)|(?<=\.)\d+(?= AS `)",
    re.M,
)
_SETUP = [
    statements.create_lock(LOCK),
    statements.refill_lock(LOCK),
    statements.create_scratch(Relation("ctl_rascunhos", "tabela"), "SELECT 1 AS um"),
]


class Recording:
    def __init__(self):
        self.analysed = set()
        self.refused = []  # What ZetaSQL said of each statement that it refused.
        self.sent = set()  # The templates whose text reached the warehouse.
        self.compared = {}  # For each silver and gold template, how many rows agreed.
        self.differences = {}
        self._rendered = {}

    @contextmanager
    def listening(self):
        render, open_session = Templates.render, DuckDBWarehouse._session

        def rendering(templates, name, /, **values):
            text = render(templates, name, **values)
            self._rendered.setdefault(name, set()).add(text.strip())
            return text

        @contextmanager
        def session(warehouse, *arguments, **options):
            with open_session(warehouse, *arguments, **options) as real:
                yield real
            self._rendered.clear()

        with (
            patch.object(Templates, "render", rendering),
            patch.object(DuckDBWarehouse, "_session", session),
            # What was rendered is noted for one session at a time.
            patch.object(DuckDBWarehouse, "tables_at_once", 1),
            on_the_bigquery_path(self.record),
        ):
            for statement in _SETUP:
                self._analyse(statement, {}, {})
            yield self

    def record(self, session, kind, statement):
        if kind == LOAD:
            return
        relations = {Relation(*name) for name in _RELATION.findall(statement)}
        known = {r: dict(types) for r in relations if (types := session.columns(r))}
        used = {
            name: text
            for name, texts in self._rendered.items()
            for text in texts
            if text in statement
        }
        self.sent |= used.keys()
        self._analyse(statement, known, used)
        for name, text in used.items():
            if name.startswith(("silver/", "gold/")) and not self.compared.get(name):
                self._compare(session, name, text)

    def _analyse(self, statement, known, used):
        shape = _shape(statement, known)
        if shape in self.analysed:
            return
        self.analysed.add(shape)
        known = {LOCK: {"commits": "STRING"}} | known
        try:
            zetasql.analyze(statement, {str(r): (types, []) for r, types in known.items()})
        except zetasql.ZetaSqlError as error:
            self.refused.append(f"{', '.join(sorted(used)) or statement}: {error}")

    def _compare(self, session, name, query):
        """Run a template on both engines, over what its inputs hold at this moment."""
        ours = session.rows(query)
        if not ours or name in self.differences:
            return
        tables = {
            str(relation): (dict(types), session.rows(f"SELECT * FROM {literal(relation)}"))
            for relation in {Relation(*found) for found in _RELATION.findall(query)}
            if (types := session.columns(relation))
        }
        try:
            theirs = zetasql.execute(query, tables)
        except zetasql.ZetaSqlError as error:
            self.differences[name] = str(error)
            return
        on_duckdb, on_zetasql = Counter(map(_canonical, ours)), Counter(map(_canonical, theirs))
        if on_duckdb == on_zetasql:
            self.compared[name] = len(ours)
        else:
            self.differences[name] = {
                "only on DuckDB": list(on_duckdb - on_zetasql)[:2],
                "only on ZetaSQL": list(on_zetasql - on_duckdb)[:2],
            }


def _shape(statement, tables):
    """Reduce a statement to what decides its validity: its text, and the types that it reads."""
    text = _INCIDENTAL.sub(lambda found: "0" if found[0].isdigit() else found[0][0], statement)
    words = set(re.findall(r"\w+", text.lower()))
    reads_all = "*" in text.replace("COUNT(*)", "")
    read = (
        str([column for column in types.items() if reads_all or column[0].lower() in words])
        for types in tables.values()
    )
    return text, tuple(sorted(read))


def _canonical(value):
    """Keep each value's type: 1.5 as a float is not 1.5 as a NUMERIC."""
    if isinstance(value, dict):
        return tuple((name.lower(), _canonical(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_canonical, value))
    return (type(value).__name__, value) if isinstance(value, int | float | Decimal) else value
