"""Works out which of the filed books in a drop folder have to be read, and which are refused."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

import pyarrow as pa

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import FAR_FUTURE, ONE_DAY, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.periods import FileContents, FiledPeriod, PeriodError, not_superseded
from lavoro_lake.model.sources import PeriodFiles
from lavoro_lake.model.table import Table
from lavoro_lake.pipeline.bronze.file_loads import file_key
from lavoro_lake.pipeline.bronze.load_result import UnreadableFile, explain_error
from lavoro_lake.pipeline.bronze.opening_day import opening_day
from lavoro_lake.pipeline.bronze.received_files import ReceivedFiles
from lavoro_lake.records.attempt import Finding
from lavoro_lake.records.files.manifest import Load, periods_in_force
from lavoro_lake.sources.files.drop_folder import DroppedFile, dropped_files


class PeriodReader(Protocol):
    """What a `PeriodFiles` declaration brings. `name` is the dropped file's, for messages."""

    def contents(self, path: Path, name: str) -> FileContents:
        """Tell quickly what the file holds."""

    def batches(
        self, path: Path, name: str, period: FiledPeriod, since: date
    ) -> Iterator[pa.RecordBatch]:
        """Stream one period's rows, in one batch at least. Raise SourceError if they are wrong.

        Rows from before `since` all go to that day, and so may be added up.
        """


@dataclass(frozen=True)
class SurveyedFile:
    file: DroppedFile
    sha256: str
    contents: FileContents
    known_as: Load | None  # A load of the same bytes, under any name.


class PeriodFolder:
    """One look at a table's folder. It writes nothing."""

    def __init__(self, lake: Lake, table: Table[PeriodFiles], asked: Collection[date]) -> None:
        self._lake, self._table, self._asked = lake, table, set(asked)
        self._reader: PeriodReader = resolve_name(table.declaration.reader)()
        self.first_day = opening_day(lake, table) or lake.settings.start_date
        files = dropped_files(lake.drop_folder / table.id.name)
        self.received = ReceivedFiles(lake, table, files, asked)
        self.loaded = periods_in_force(lake.bronze.loads(table.id))
        self.refused: dict[str, UnreadableFile] = {}  # By file name.
        self.surveyed: list[SurveyedFile] = []
        for file in files:
            try:
                self.surveyed.append(self._survey(file))
            except (LakeError, OSError) as error:
                self.refuse(file, error)
        self._accepted = self._without_conflicts()

    def to_read(self) -> list[tuple[SurveyedFile, FiledPeriod]]:
        """List the books that count, and that the lake does not show as it reads them today."""
        shown = {period.digest for period, load in self.loaded.items() if self._is_good(load)}
        unread = {p.digest: (each, p) for each, p in self._accepted[::-1] if p.digest not in shown}
        return sorted(unread.values(), key=lambda found: found[1].first)

    def batches(self, path: Path, name: str, period: FiledPeriod) -> Iterator[pa.RecordBatch]:
        return self._reader.batches(path, name, period, self.first_day)

    def days_of(self, period: FiledPeriod) -> list[date]:
        return span(max(period.first, self.first_day), period.last)

    def refuse(self, file: DroppedFile, error: Exception, *periods: FiledPeriod) -> None:
        periods = (*periods, *(error.periods if isinstance(error, PeriodError) else ()))
        last = self._lake.today() + FAR_FUTURE
        days = {day for period in periods for day in self.days_of(period) if day < last}
        # No days would mean any day, so a file from before the lake is given one from before it.
        days = days or {self.first_day - ONE_DAY for _ in periods}
        if earlier := self.refused.get(file.name):
            days.update(earlier.days)
        cause = f"O arquivo {file.name}, que pode ter linhas deste dia, foi recusado."
        self.refused[file.name] = UnreadableFile(
            explain_error(self._lake, self._table, file.name, error),
            Finding(DoubtCode.UNREADABLE_FILE, cause, key=file_key(file)),
            days,
        )

    def _survey(self, file: DroppedFile) -> SurveyedFile:
        known = self.received.by_name.get(file.name)
        if known and known.delivery and known.contents and self.received.is_untouched(file):
            days = (day for period in known.contents.periods for day in self.days_of(period))
            # Size and date are enough to skip an old file, unless one of its days is asked for.
            if self._asked.isdisjoint(days):
                return self._checked(file, known.delivery.sha256, known.contents, known)
        with file.opened() as (path, sha256):
            known = self.received.load_of(file, sha256)
            contents = (known and known.contents) or self._reader.contents(path, file.name)
        return self._checked(file, sha256, contents, known)

    def _checked(
        self, file: DroppedFile, sha256: str, contents: FileContents, known: Load | None
    ) -> SurveyedFile:
        company = self._table.owner
        for period in contents.periods:
            if company.cnpj and period.cnpj[:8] not in company.cnpj:
                raise PeriodError(
                    f"{period.source(file.name)}: it is of a CNPJ that starts with "
                    f"{period.cnpj[:8]}, and not of {company.name}. Take it out of the folder, or "
                    "correct the company's cnpj in lake.yaml.",
                    contents.periods,
                )
            if period.last >= self._lake.today() + FAR_FUTURE:
                raise PeriodError(
                    f"{period.source(file.name)}: its period ends on {period.last}, far in the "
                    "future. Correct it, or take it out of the folder.",
                    contents.periods,
                )
        return SurveyedFile(file, sha256, contents, known)

    def _without_conflicts(self) -> Sequence[tuple[SurveyedFile, FiledPeriod]]:
        """Refuse two books that are both in the folder, when nothing tells which one counts."""
        present = [(each, period) for each in self.surveyed for period in each.contents.periods]
        alive = not_superseded([*self.loaded, *(period for _, period in present)])
        present = [(each, p) for each, p in present if p in alive and p.last >= self.first_day]
        contested = set()
        for (one, first), (other, second) in combinations(present, 2):
            if cause := self._conflict(first, second):
                both = f"{first.source(one.file.name)} and {second.source(other.file.name)}"
                self.refuse(one.file, LakeError(f"{both} {cause}"), first)
                self.refuse(other.file, LakeError(f"{both} {cause}"), second)
                contested |= {first.digest, second.digest}
        return [(each, period) for each, period in present if period.digest not in contested]

    def _conflict(self, one: FiledPeriod, other: FiledPeriod) -> str | None:
        if not self._table.owner.cnpj and one.cnpj[:8] != other.cnpj[:8]:
            return (
                "are of different CNPJs. Take the wrong one out of the folder, and set the "
                "company's cnpj in lake.yaml."
            )
        if one.digest == other.digest or not one.overlaps(other):
            return None
        return (
            f"are different {'replacements' if one.is_replacement else 'originals'} for "
            f"{max(one.first, other.first)} to {min(one.last, other.last)}, so it is ambiguous "
            "which one counts. Take the other out of the folder."
        )

    def _is_good(self, load: Load) -> bool:
        if not self.received.is_read_well(load):
            return False
        return self._asked.isdisjoint(load.covered) or self._lake.bronze.is_intact(
            self._table.id, load
        )
