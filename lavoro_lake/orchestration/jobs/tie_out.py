"""The job that compares gold with its witnesses, and its nightly schedule."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg
from pydantic import Field

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.tie_outs import tie_outs_named, tie_outs_of
from lavoro_lake.lake import Lake
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.errors import UsageError
from lavoro_lake.operations.tie_out.command import compare, load_witnesses, months_of
from lavoro_lake.operations.tie_out.report import read_results
from lavoro_lake.orchestration.assets.report import Listener, report
from lavoro_lake.orchestration.automation.ticks import with_lake
from lavoro_lake.orchestration.jobs.failures import lake_step
from lavoro_lake.orchestration.names import TIE_OUT_JOB, TIE_OUT_OP
from lavoro_lake.orchestration.resources.warehouse import open_run
from lavoro_lake.orchestration.runtime.runs import RUN_TAGS
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.ctl.tie_outs import read_witness_differences

_MOST_LOGGED = 20  # Differences of one tie-out and company.


class TieOutConfig(dg.Config):
    names: list[str] = Field(
        default=[], description="Tie-outs, companies or tables; by default, all."
    )
    first_day: str | None = Field(
        default=None, description="As YYYY-MM-DD. By default, every month whose rows have changed."
    )
    last_day: str | None = Field(default=None, description="By default, yesterday.")


def definitions(catalog: Catalog, listener: Listener) -> dg.Definitions:
    @dg.op(name=TIE_OUT_OP, required_resource_keys={"warehouse"}, out={})
    def tie_out(context: dg.OpExecutionContext, config: TieOutConfig) -> Iterator[Any]:
        with lake_step(context):
            run = open_run(context, catalog)
            chosen, days = tie_outs_named(catalog, config.names), _days(run.lake, config)

            def commits() -> Iterator[Sequence[Attempt]]:
                yield from load_witnesses(run, chosen, days)
                compare(run, chosen, months_of(days), skip_unchanged=not config.first_day)
                for result in read_results(run.lake, chosen, days):
                    (context.log.warning if result.open else context.log.info)(str(result))
                    for difference in result.open[:_MOST_LOGGED]:
                        context.log.warning(f"{difference.id}  {difference.cause}")

            yield from report(context, run, commits(), listener)

    @dg.job(name=TIE_OUT_JOB, run_tags=RUN_TAGS)
    def job() -> None:
        """Compares gold with the NF-e, the ledger and the ECD. A difference doubts its days."""
        tie_out()

    at = catalog.home.settings.reconciliation.tie_out_at

    @dg.schedule(
        name="conferencia_agendada",
        description="Each night, compares with their witnesses the months whose rows have changed.",
        job=job,
        cron_schedule=f"{at.minute} {at.hour} * * *",
        execution_timezone=catalog.home.settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def schedule(
        context: dg.ScheduleEvaluationContext, lake: Lake
    ) -> dg.RunRequest | dg.SkipReason:
        try:
            if tie_outs_of(catalog):
                return dg.RunRequest()
        except UsageError:
            return dg.RunRequest()  # A failed run raises an alert, and a failed tick does not.
        with lake.warehouse.reader() as session:
            left = read_witness_differences(lake.control, session, open_only=True)
        return dg.RunRequest() if left else dg.SkipReason("No company has a witness.")

    return dg.Definitions(jobs=[job], schedules=[schedule])


def _days(lake: Lake, config: TieOutConfig) -> list[date]:
    start, today = lake.settings.start_date, lake.today()
    try:
        first = date.fromisoformat(config.first_day or str(start))
        last = date.fromisoformat(config.last_day) if config.last_day else today - ONE_DAY
    except ValueError:
        raise UsageError("Write first_day and last_day as YYYY-MM-DD.") from None
    if not (days := span(max(first, start), min(last, today))):
        raise UsageError(f"The lake has no day from {first} to {last}. Choose other days.")
    return days
