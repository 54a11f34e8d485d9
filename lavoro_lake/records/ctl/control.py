"""The ctl tables. They are only ever appended to; views show the current state."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

import pyarrow as pa

from lavoro_lake.catalog.home import Home
from lavoro_lake.catalog.templates import Templates
from lavoro_lake.model.naming import Environment, Relation, TableId, control_relation
from lavoro_lake.records.attempt import Attempt, States
from lavoro_lake.records.control_schemas import declared, schema_of
from lavoro_lake.records.journal import Records
from lavoro_lake.records.states import LEDGER_COLUMNS, states_of
from lavoro_lake.records.table_rows import naming
from lavoro_lake.sources.readings import ARROW_TYPES
from lavoro_lake.warehouse.interface import Append, Session
from lavoro_lake.warehouse.quoting import Sql


class Control:
    def __init__(
        self, environment: Environment, templates: Templates, home: Home | None = None
    ) -> None:
        self._home = home  # Some queries go by its settings.
        self._environment = environment
        self._templates = templates
        self._ready = False

    def relation(self, name: str) -> Relation:
        return control_relation(name, self._environment)

    def sql(self, template: str, /, **values: Any) -> Sql:
        values = {"ctl": self.relation, "home": self._home, **values}
        return self._templates.render(f"ctl/{template}.sql", **values)

    def ensure(self, session: Session) -> None:
        """Create the tables and views, once in this process."""
        if self._ready:
            return
        for name in declared("TABLES"):
            session.ensure_table(schema_of(name, self.relation(name)))
        for name in declared("VIEWS"):
            session.ensure_view(schema_of(name, self.relation(name)), self.sql(name))
        self._ready = True

    def exists(self, session: Session, name: str = "execucao") -> bool:
        return session.columns(self.relation(name)) is not None

    def count(self, session: Session) -> int:
        """Count the commits. While the count stands still, nothing in the lake has changed."""
        return int(session.rows(self.sql("count"))[0]["records"]) if self.exists(session) else 0

    def states(
        self,
        session: Session,
        tables: Collection[TableId] | None = None,
        days: Collection[date] | None = None,
        *,
        checks: bool = False,
    ) -> States:
        """Read each day's last attempt and its last published one; None means all."""
        if not self.exists(session) or any(
            asked is not None and not asked for asked in (tables, days)
        ):
            return {}
        query = self.sql("states", tables=tables, days=days, checks=checks)
        return states_of(pa.Table.from_batches(session.stream(query)))

    def append(self, session: Session, name: str, rows: Iterable[Mapping[str, Any]]) -> Append:
        """Stage rows for a ctl table, to be committed with whatever they describe."""
        types = schema_of(name, self.relation(name)).types
        schema = pa.schema({column: ARROW_TYPES[kind] for column, kind in types.items()})
        rows = list(rows)
        staged = session.stage_rows(pa.Table.from_pylist(rows, schema))
        select = self.sql("copy", source=staged, columns=list(types))
        return Records(self.relation(name), list(types), select, rows)


def row_of(attempt: Attempt) -> dict[str, Any]:
    row = {
        "execucao_id": attempt.execution_id,
        "sequencia": attempt.sequence,
        **naming(attempt.table),
        "data_particao": attempt.day,
        "situacao": attempt.state.value,
        "mensagem": attempt.message or None,
        "versao": attempt.version,
        "valor_ausente": attempt.missing_amount,
        "empresas_ausentes": ", ".join(attempt.missing_companies).upper() or None,
        "linhas_sem_dia": attempt.undated,
        "entradas": json.dumps(attempt.inputs, sort_keys=True),
        "verificacoes": json.dumps([asdict(check) for check in attempt.checks], default=str),
        "alertas": sum(not check.passed for check in attempt.checks),
        "extraction_timestamp": attempt.extracted_at,
        "iniciada_em": attempt.started_at,
        "concluida_em": attempt.finished_at,
    }
    for entry, (rows, amount) in LEDGER_COLUMNS.items():
        tally = getattr(attempt.ledger, entry)
        row |= {rows: tally.rows, amount: tally.amount}
    return row
