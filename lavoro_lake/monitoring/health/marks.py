"""The one sign that stands for each day of each table. Pure: it reads only the lake's records."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from enum import Enum

from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.model.kinds import Generated
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records.attempt import State, States


class Mark(Enum):
    """From best to worst. Each has a sign of its own, so that none relies on colour."""

    PUBLISHED = ("✓", "publicado")
    UNUSUAL = ("!", "publicado com volume atípico")
    PARTIAL = ("½", "parcial")
    STALE = ("↻", "desatualizado")
    MISSING = ("?", "não carregado")
    DIFFERS = ("≠", "difere da origem")
    HELD = ("‖", "retido")
    FAILED = ("✕", "com falha")

    def __init__(self, sign: str, label: str) -> None:
        self.sign = sign
        self.label = label
        self.gravity = len(type(self).__members__)

    @property
    def is_unusable(self) -> bool:
        return self.gravity >= Mark.STALE.gravity


Marks = Mapping[AnyTable, Mapping[date, Mark]]

_OF_STATE = {State.PARTIAL: Mark.PARTIAL, State.HELD: Mark.HELD, State.FAILED: Mark.FAILED}


def worst(marks: Iterable[Mark | None]) -> Mark | None:
    return max(filter(None, marks), key=lambda mark: mark.gravity, default=None)


def marks_of(
    tables: Collection[AnyTable],
    states: States,
    planner: Planner,
    last_due: date,
    differing: Collection[tuple[TableId, date]],
) -> Marks:
    stale, missed = planner.stale(tables), planner.missed(tables, last_due + ONE_DAY)
    found = {}
    for table in tables:
        own = dict.fromkeys(missed.get(table, ()), Mark.MISSING)
        if isinstance(table.declaration, Generated) and planner.has_published(table):
            own = dict.fromkeys(own, Mark.PUBLISHED)  # Any one run builds all of its days.
        for day, state in states.get(table.id, {}).items():
            last = state.last
            if day > last_due or not table.is_active(day):
                continue
            if not last.state.is_good:
                own[day] = _OF_STATE[last.state]
            elif (table.id, day) in differing:
                own[day] = Mark.DIFFERS
            elif day not in own:
                unusual = any(c.name == VOLUME and not c.passed for c in last.checks)
                own[day] = _OF_STATE.get(last.state, Mark.UNUSUAL if unusual else Mark.PUBLISHED)
        found[table] = own | {day: Mark.STALE for day in stale.get(table, ()) if day <= last_due}
    return found
