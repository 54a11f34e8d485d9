"""`lavoro release`."""

import getpass
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.arguments import Last, days_between
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.days import describe
from lavoro_lake.model.errors import UsageError

if TYPE_CHECKING:
    from lavoro_lake.records.attempt import Attempt


def release(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="The held table, or one that waits for it.")
    ],
    day: Annotated[str, typer.Argument(metavar="DAY", help="The first day, as YYYY-MM-DD.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the figures are right.")],
    last: Last = None,
    new_normal: Annotated[
        bool, typer.Option("--new-normal", help="Judge later days by this level.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who vouches. By default, your login.")
    ] = None,
) -> None:
    """Publish a held day and what depends on it, or accept a flagged one."""
    from lavoro_lake.orchestration.launching import launch_job
    from lavoro_lake.orchestration.releasing import RELEASE_JOB, RELEASE_OP, ReleaseConfig
    from lavoro_lake.pipeline.releasing import plan_releases
    from lavoro_lake.pipeline.summary import summarise

    lake = open_lake()
    days = days_between(day, last, lake.settings)
    by = by or _login()
    # Planned here too, so that a mistake is told at once and leaves no failed run behind.
    plan = plan_releases(lake, table, days, by=by, reason=reason, new_normal=new_normal)
    for held, releases in plan.items():
        verb = "Already released:" if all(each.run_id for each in releases) else "Releasing"
        print(f"{verb} {held.id} {describe({each.day for each in releases})}.", file=sys.stderr)

    def report(attempts: Sequence["Attempt"]) -> None:
        print(*summarise(attempts), sep="\n", file=sys.stderr)

    config = ReleaseConfig(
        table=table, day=str(days[0]), to=str(days[-1]), by=by, reason=reason, new_normal=new_normal
    )
    if failure := launch_job(lake.catalog, RELEASE_JOB, {RELEASE_OP: config}, report):
        print(f"Not everything was published:\n{failure}", file=sys.stderr)
        print("`lavoro status` gives the next steps.", file=sys.stderr)
        raise typer.Exit(1)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("This process has no login name. Give yours with --by.") from None
