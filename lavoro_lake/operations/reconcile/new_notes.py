"""Compares a table of NF-e with its drop folder.

New files are stored as a load at once, so that none is parsed twice. Nothing is published: what is
left to compare is the stored loads with the published ones.
"""

from collections.abc import Collection, Mapping
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.source_check import Outcome, SourceCheck
from lavoro_lake.pipeline.bronze.awaited_days import days_with_other_cover
from lavoro_lake.pipeline.bronze.nfe.folder import NoteFolder
from lavoro_lake.pipeline.commit.journal import require_writable
from lavoro_lake.records.attempt import DayState
from lavoro_lake.records.ctl.states import summaries_of
from lavoro_lake.sources.fingerprint import FingerprintSpec

_CODES = ("registro", "status", "evento", "cfop")
_SUMS = ("valor_produto", "valor_desconto", "valor_icms", "valor_pis", "valor_cofins")


def compare_notes(lake: Lake, outcome: Outcome, states: Mapping[date, DayState]) -> None:
    """Unlike a run, this also finds a file that was changed and kept its size and date."""
    folder = NoteFolder(lake, outcome.table)
    _receive(lake, outcome, states, folder, verified=outcome.days)
    outcome.files_are_waiting, new = False, folder.unreadable(only_new=True)
    for file in folder.unreadable():
        outcome.add_unreadable(file, is_new=file in new)


def receive_notes(lake: Lake, table: AnyTable, folder: NoteFolder) -> tuple[Outcome, set[date]]:
    """Also give the days on which to report a file that has just been found unreadable."""
    days = list(filter(table.is_active, span(lake.settings.start_date, lake.today())))
    outcome = Outcome(table, days)
    if not days:
        return outcome, set()
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id]).get(table.id, {})
    _receive(lake, outcome, states, folder)
    yesterday = max(days[0], min(days[-1], lake.today() - ONE_DAY))
    broken = (file.days or [yesterday] for file in folder.unreadable(only_new=True))
    return outcome, {day for each in broken for day in each}.intersection(days)


def _receive(
    lake: Lake,
    outcome: Outcome,
    states: Mapping[date, DayState],
    folder: NoteFolder,
    verified: Collection[date] = (),
) -> None:
    require_writable(lake, [outcome.table])
    folder.receive(verified)
    source = outcome.table.declaration
    spec = FingerprintSpec(source, lake.settings.timezone, codes=_CODES, sums=_SUMS)
    SourceCheck(lake, outcome, states).against_stored_loads(spec)
    loads = lake.bronze.loads(outcome.table.id)
    for day in days_with_other_cover(outcome.table, loads, summaries_of(states)):
        if outcome.table.is_active(day):
            outcome.reload.setdefault(day, f"cover of {len(loads)} loads")
