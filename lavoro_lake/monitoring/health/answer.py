"""The page's yes or no for one day, summed up from the status of every table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import State
from lavoro_lake.status.day_status import DayStatus

# The days that the page shows of each table, and every earlier one that is not trusted.
Statuses = Mapping[AnyTable, Mapping[date, DayStatus]]
# The loaded days whose volume was not judged, mostly for lack of history. That is no doubt.
Unjudged = Mapping[AnyTable, Sequence[date]]


class Answer(Enum):
    YES = "Sim"
    WITH_CARE = "Sim, com ressalvas"
    NO = "Não"
    NO_DATA = "Ainda não há números"


@dataclass(frozen=True)
class Summary:
    answer: Answer
    unusable: Sequence[AnyTable] = ()  # Only gold, and any table that feeds no other.
    doubted: Sequence[AnyTable] = ()
    earlier: Sequence[date] = ()  # Other days that are wrong or missing, and spoil any total.


def summary_of(statuses: Statuses, day: date) -> Summary:
    if not any(status.state for days in statuses.values() for status in days.values()):
        return Summary(Answer.NO_DATA)
    untrusted = {t: days[day] for t, days in statuses.items() if day in days}
    untrusted = {table: status for table, status in untrusted.items() if not status.is_trusted}
    optional = {t.company.name for t in statuses if t.company and not t.company.required}
    read = {each.table for table in statuses for each in table.inputs}
    ends = [
        table
        for table in untrusted
        if table.id.layer is Layer.GOLD or (table not in read and table.owner.required)
    ]
    ends.sort(key=lambda table: (table.id.layer is not Layer.GOLD, table.is_snapshot))

    def is_usable(status: DayStatus) -> bool:
        """Gold goes on without a company that is not required."""
        doubts = tuple(doubt for doubt in status.doubts if doubt.company not in optional)
        return replace(status, doubts=doubts).is_usable

    unusable = [table for table in ends if not is_usable(untrusted[table])]
    earlier = {
        other
        for days in statuses.values()
        for other, status in days.items()
        if other < day and _spoils_totals(status)
    }
    answer = Answer.NO if unusable else Answer.WITH_CARE if untrusted or earlier else Answer.YES
    return Summary(answer, unusable, [t for t in ends if t not in unusable], sorted(earlier))


def _spoils_totals(status: DayStatus) -> bool:
    lasting = any(doubt.code is not DoubtCode.UNUSUAL_VOLUME for doubt in status.doubts)
    return lasting or status.state is not State.PUBLISHED
