"""Compares today's settings with the baseline, before a run changes anything.

While they agree, this reads a few small files and neither the warehouse nor a source. A setting
that differs, or that was never recorded, is judged by what the lake holds. If it is harmless it
joins the baseline, and if not it waits for `lavoro accept`.
"""

from collections.abc import Collection, Sequence

from lavoro_lake.lake import Run
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.guards.company_days import check_company_days
from lavoro_lake.pipeline.guards.id_suffix import check_id_suffixes
from lavoro_lake.pipeline.guards.other_database import check_databases
from lavoro_lake.pipeline.guards.removed_tables import check_tables
from lavoro_lake.pipeline.guards.stop import GuardResult, PublishedDays, Stop
from lavoro_lake.records.files.baseline import merged, read_baseline, update_baseline

_NOTHING_CHANGED = "Nothing was changed. In the UI, the job aceitar_configuracao accepts a change."


class UnacceptedChangeError(UsageError):
    def __init__(self, stops: Sequence[Stop]) -> None:
        paragraphs = (f"{stop.explanation}\n{stop.next_step}" for stop in stops)
        super().__init__("\n\n".join([*paragraphs, _NOTHING_CHANGED]))


def judge_settings(run: Run, read: Sequence[AnyTable] = ()) -> GuardResult:
    """Write nothing. Only the databases of the tables in `read` may be connected to."""
    lake = run.lake
    baseline, published = read_baseline(lake.bronze), PublishedDays(lake)
    results = (
        check_tables(lake, baseline, published),
        check_company_days(lake, baseline, published),
        check_id_suffixes(lake, baseline, published, run.id),
        check_databases(run, baseline, published, read),
    )
    stops = [stop for result in results for stop in result.stops]
    return GuardResult(stops, merged(result.harmless for result in results))


def require_accepted_settings(
    run: Run, tables: Collection[AnyTable], read: Sequence[AnyTable] = ()
) -> None:
    """Raise UnacceptedChangeError if work on these tables would harm what is published."""
    if not tables:
        return
    catalog = run.lake.catalog
    result = judge_settings(run, read)
    if stops := [s for s in result.stops if {*tables} & {*catalog.with_downstream(s.tables)}]:
        raise UnacceptedChangeError(stops)
    if result.harmless:
        update_baseline(run.lake.bronze, result.harmless, run.id)
