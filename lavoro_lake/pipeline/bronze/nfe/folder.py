"""Stores what is new in a drop folder of NF-e as one load, which has the days that it changes."""

import logging
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import now, span
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.load_result import LoadError, UnreadableFile
from lavoro_lake.pipeline.bronze.nfe.changed_days import ChangedDays
from lavoro_lake.pipeline.bronze.nfe.coverage import days_said_complete
from lavoro_lake.pipeline.bronze.nfe.file_list import FREED, FileList, ListedFile
from lavoro_lake.pipeline.bronze.nfe.new_documents import NewDocuments
from lavoro_lake.pipeline.bronze.writer import write_load
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.attempt import Finding
from lavoro_lake.records.files.manifest import FolderReading
from lavoro_lake.records.ledger import Tally
from lavoro_lake.sources.files.drop_folder import DroppedFile, dropped_files

log = logging.getLogger(__name__)

_TRIES = 3
_MOST_NAMED = 20  # Of the files that cannot be read. The others share one finding.
_LONG_WEEKEND = timedelta(days=5)


class NoteFolder:
    """The folder as it is now, beside the list of the files that the table has received."""

    def __init__(self, lake: Lake, table: AnyTable) -> None:
        self._lake, self._table = lake, table
        self.files = {file.name: file for file in dropped_files(lake.drop_folder / table.id.name)}
        self._unopened: Mapping[str, ListedFile] = {}
        self._just_read: Collection[str] = ()

    def waiting(self, verified: Collection[date] = ()) -> list[DroppedFile]:
        """List the files that are new or changed, and all those that have a `verified` day."""
        days = set(map(str, verified))
        return [
            file
            for name, file in self.files.items()
            if (known := self._list.files.get(name, FREED))[:2] != (file.size, file.modified)
            or not days.isdisjoint(known.days.split())
        ]

    def receive(self, verified: Collection[date] = ()) -> None:
        """A load repeats stored rows, so it starts again if another was recorded meanwhile."""
        for _ in range(_TRIES):
            if not (files := self.waiting(verified)) or self._store(files):
                return
            del self._list
        raise SourceError(f"Other runs keep loading {self._table.id}. Run it again after them.")

    def unreadable(self, *, only_new: bool = False) -> list[UnreadableFile]:
        """A file that gave no rows is forgotten when it leaves the folder. Any other is not."""
        listed = {name: file for name, file in self._list.files.items() if file.refusals}
        found = [
            each
            for name, file in sorted((listed | dict(self._unopened)).items())
            if name in self.files or (file.digest and file.digest in file.contents)
            if not only_new or name in self._just_read or name in self._unopened
            for each in _unreadable(name, file)
        ]
        named, rest = found[:_MOST_NAMED], found[_MOST_NAMED:]
        groups = ([f for f in rest if f.days], [f for f in rest if not f.days])
        return [*named, *(_together(group) for group in groups if group)]

    @cached_property
    def _list(self) -> FileList:
        return FileList(self._lake, self._table)

    def _store(self, files: Sequence[DroppedFile]) -> bool:
        lake, table, known = self._lake, self._table, self._list.files
        last, received_at = self._list.last, now()
        if last:  # Loads take effect in this order, whatever the machines' clocks say.
            received_at = max(received_at, last.extracted_at + timedelta(microseconds=1))
        with tempfile.TemporaryDirectory(prefix="lavoro_") as scratch:
            new = NewDocuments(table, known, self.files.keys(), Path(scratch) / "rows")
            new.read(files)
            self._unopened, self._just_read = new.unopened, new.changes.keys()
            if not new.changes:
                return True
            listed = known | new.changes
            live = {digest for file in listed.values() for digest in file.contents.split()}
            changed = ChangedDays(lake, table, self._list.loads, new, live, _months(known, new))
            first, *others = sorted(name for name in new.changes if name in self.files)
            load, _ = write_load(
                lake,
                table,
                changed.batches(),
                source=f"{first} and {counted(len(others), 'other file')}" if others else first,
                count=changed.count,
                extracted_at=received_at,
                earlier=self._list.loads,
            )
        empty = dict.fromkeys(changed.days | _quiet_days(changed), Tally())
        complete = days_said_complete([first, *others])
        folder = FolderReading(
            lists=self._list.write(load, new.changes),
            months=tuple(sorted(changed.months)),
            issued={root: tuple(sorted(days)) for root, days in sorted(changed.issued.items())},
            complete=tuple(sorted(day for day in complete if day < lake.today())),
        )
        if len(lake.bronze.loads(table.id)) != len(self._list.loads):
            return False
        facts = {"days": dict(sorted((empty | load.days).items())), "folder": folder}
        lake.bronze.record(table.id, load.model_copy(update=facts))
        self._list.files = {name: file for name, file in listed.items() if file.digest}
        if early := sum(t.rows for day, t in load.days.items() if day < lake.settings.start_date):
            log.warning("%s: no day has %s before start_date.", table.id, counted(early, "row"))
        return True


def _months(known: Mapping[str, ListedFile], new: NewDocuments) -> set[str]:
    versions = (f for name, file in new.changes.items() for f in (file, known.get(name, FREED)))
    return {month for file in versions for month in file.months.split()}


def _quiet_days(changed: ChangedDays) -> set[date]:
    """A short gap between notes had none. In a longer one, they may not have been sent yet."""
    known = changed.days | changed.current.keys()
    gaps = (span(a, b) for a, b in pairwise(sorted(known)) if b - a <= _LONG_WEEKEND)
    return {day for gap in gaps for day in gap} - known


def _unreadable(name: str, file: ListedFile) -> Iterator[UnreadableFile]:
    for each in file.refused:
        shown = scrub(name + each.member)
        cause = f"O arquivo {shown}, que pode ter notas deste dia, não pôde ser lido."
        key = digest_of((name, file.digest, each.member, each.reason))
        finding = Finding(DoubtCode.UNREADABLE_FILE, cause, key=key)
        yield UnreadableFile(LoadError(f"{shown} {each.reason}."), finding, set(each.days))


def _together(files: Sequence[UnreadableFile]) -> UnreadableFile:
    message = f"{counted(len(files), 'more file')} could not be read: {files[0].error.message}"
    cause = "Outros arquivos, que podem ter notas deste dia, não puderam ser lidos."
    key = digest_of(tuple(file.finding.key for file in files))
    days = {day for file in files for day in file.days}
    finding = Finding(DoubtCode.UNREADABLE_FILE, cause, key=key)
    return UnreadableFile(LoadError(message), finding, days)
