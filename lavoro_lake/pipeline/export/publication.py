"""How far each exported day can be trusted."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

from lavoro_lake.model.days import ONE_DAY, describe, start_of
from lavoro_lake.model.kinds import Dimension, Frozen, Generated, View
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.records.attempt import Attempt, State

NAME = "publicacao"
NOT_LOADED = "NAO_CARREGADA"
STALE = "DESATUALIZADA"
UNFINISHED = "EM_ANDAMENTO"
DIFFERS = "DIVERGENTE"
# Each state short of PUBLICADA: for the terminal, and for whoever opens the file.
MEANINGS = {
    State.PARTIAL: (
        "partial: a company, a file or an amount is missing",
        "Falta uma empresa, um arquivo ou parte do valor.",
    ),
    State.HELD: (
        "held: the export has its last good rows, if any",
        "Retido por uma verificação; vale a última versão boa, se houver.",
    ),
    State.FAILED: (
        "failed: the export has its last good rows, if any",
        "A carga falhou; vale a última versão boa, se houver.",
    ),
    NOT_LOADED: ("not loaded: the export has no rows for it", "O dia não foi carregado."),
    STALE: ("stale: its inputs or its contract have changed", "Mudaram as entradas ou o contrato."),
    DIFFERS: ("differs from its source", "A origem mudou depois da carga."),
    UNFINISHED: ("unfinished: loaded before it ended", "Carregado antes do fim do dia."),
}
SCHEMA = pa.schema(
    {
        "projeto": pa.string(),
        "tabela": pa.string(),
        "data_particao": pa.date32(),
        "situacao": pa.string(),
        "aviso": pa.string(),
        "empresas_ausentes": pa.string(),
        "valor_ausente": pa.decimal128(38, 9),
        "publicada_em": pa.timestamp("us", "UTC"),
    }
)
Differing = Mapping[TableId, Collection[date]]  # The days on which a source has changed.


@dataclass(frozen=True)
class Standing:
    table: TableId
    day: date
    state: str
    missing_companies: Sequence[str] = ()
    missing_amount: Decimal = Decimal(0)
    published_at: datetime | None = None

    @property
    def is_fault(self) -> bool:
        return self.state in (State.HELD, State.FAILED, DIFFERS)


def is_exported_whole(table: AnyTable) -> bool:
    """A fact of any day may refer to any member of a dimension."""
    return isinstance(table.declaration, Dimension | Generated)


def standing_of(
    planner: Planner,
    table: AnyTable,
    day: date,
    differing: Differing,
    timezone: str,
) -> Standing:
    """Gold is in doubt, whatever its own state, when a table that it comes from is."""
    state = planner.state(table, day)
    if state is None:
        # A view shows whatever its tables hold, whether or not that day of it was audited.
        shown = isinstance(table.declaration, View) and planner.is_stale(table, day)
        return Standing(table.id, day, STALE if shown else NOT_LOADED)
    last, lineage = state.last, table.daily_lineage
    bronze = (t for t in lineage if t.id.layer is Layer.BRONZE)
    loads = [attempt for source in bronze if (attempt := planner.published(source, day))]
    situation = last.state.value
    if last.state.is_good and differs(table, day, differing):
        situation = DIFFERS
    elif last.state.is_good and any(planner.is_stale(each, day) for each in lineage):
        situation = STALE
    elif last.state is State.PUBLISHED and any(_is_early(load, timezone) for load in loads):
        situation = UNFINISHED
    published_at = state.published.finished_at if state.published else None
    return Standing(
        table.id, day, situation, last.missing_companies, last.missing_amount, published_at
    )


def differs(table: AnyTable, day: date, differing: Differing, *, so_far: bool = False) -> bool:
    """Tell whether a difference reaches this day. A running balance carries every earlier one."""
    if isinstance(table.declaration, Frozen):
        return False
    if any(each == day or (so_far and each < day) for each in differing.get(table.id, ())):
        return True
    return any(
        differs(read.table, day, differing, so_far=so_far or read.reading is Reading.HISTORY)
        for read in table.inputs
        if read.reading is not Reading.LOOKUP
    )


def _is_early(load: Attempt, timezone: str) -> bool:
    return bool(load.started_at and load.started_at < start_of(load.day + ONE_DAY, timezone))


def as_arrow(standings: Sequence[Standing]) -> pa.Table:
    rows = [
        (
            each.table.project,
            each.table.name,
            each.day,
            each.state,
            MEANINGS[each.state][1] if each.state in MEANINGS else None,
            ", ".join(each.missing_companies).upper() or None,
            each.missing_amount,
            each.published_at and each.published_at.astimezone(UTC),
        )
        for each in standings
    ]
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


def doubts(standings: Sequence[Standing]) -> Iterator[tuple[TableId, str, list[date]]]:
    """Group the days that are not simply published, by table and state."""
    found: dict[tuple[TableId, str], list[date]] = {}
    for each in standings:
        if each.state in MEANINGS:
            found.setdefault((each.table, each.state), []).append(each.day)
    return ((table, state, days) for (table, state), days in found.items())


def notices(standings: Sequence[Standing]) -> list[str]:
    """Say the doubts in the readers' language."""
    return [
        f"{table.name}, {describe(days, len(days)).replace(' to ', ' a ')}: {state}. "
        + MEANINGS[state][1]
        for table, state, days in doubts(standings)
    ]
