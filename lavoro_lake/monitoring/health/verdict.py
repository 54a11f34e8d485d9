"""Whether a day's numbers can be used. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum

from lavoro_lake.model.kinds import Frozen
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.health.marks import Mark, Marks


class Answer(Enum):
    YES = "Sim"
    WITH_CARE = "Sim, com ressalvas"
    NO = "Não"
    NO_DATA = "Ainda não há números"


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    unusable: Sequence[AnyTable] = ()  # Only gold, and any table that feeds no other.
    doubtful: Sequence[AnyTable] = ()
    earlier: Sequence[date] = ()  # Other days that are wrong or missing, and spoil any total.


def verdict_of(marks: Marks, day: date) -> Verdict:
    if all(mark is Mark.MISSING for days in marks.values() for mark in days.values()):
        return Verdict(Answer.NO_DATA)
    # Gold keeps its last good version, and may look well while what it came from does not.
    unusable: set[AnyTable] = set()
    doubtful: set[AnyTable] = set()
    for table, days in marks.items():
        mark = days.get(day, Mark.PUBLISHED)
        daily = passing_on(table)
        needed = [t for t in daily if t.company in (None, table.company) or t.owner.required]
        if mark.is_unusable or unusable.intersection(needed):
            unusable.add(table)
        elif mark is not Mark.PUBLISHED or any(t in unusable or t in doubtful for t in daily):
            doubtful.add(table)
    read = {each.table for table in marks for each in table.inputs}
    ends = [
        table
        for table in marks
        if table.id.layer is Layer.GOLD
        or (table not in read and (table.company is None or table.company.required))
    ]
    ends.sort(key=lambda table: (table.id.layer is not Layer.GOLD, table.is_snapshot))
    earlier = {
        other
        for days in marks.values()
        for other, mark in days.items()
        if other < day and (mark.is_unusable or mark is Mark.PARTIAL)
    }
    answer = Answer.WITH_CARE if unusable or doubtful or earlier else Answer.YES
    return Verdict(
        Answer.NO if unusable.intersection(ends) else answer,
        [table for table in ends if table in unusable],
        [table for table in ends if table in doubtful],
        sorted(earlier),
    )


def passing_on(table: AnyTable) -> Sequence[AnyTable]:
    """List the inputs whose troubles reach a table. None reaches a closed month."""
    return () if isinstance(table.declaration, Frozen) else table.daily_inputs
