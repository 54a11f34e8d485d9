"""`lavoro accept`: goes ahead with a change of settings that stopped a run."""

import sys
from typing import Annotated

import typer

from lavoro_lake.cli.arguments import Verbose
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.release import login


def accept(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME...", help="The company or table that the stopped run named."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the change is right.")],
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who approves. By default, your login.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Go ahead with a removed company, a new id_suffix or another database."""
    from lavoro_lake.cli.progress import RunPrinter
    from lavoro_lake.lake import Run
    from lavoro_lake.operations.accept.command import plan_acceptance
    from lavoro_lake.orchestration.jobs.accept import ACCEPT_JOB, ACCEPT_OP, AcceptConfig
    from lavoro_lake.orchestration.runtime.launch import launch_job
    from lavoro_lake.quality.privacy import scrub

    lake, by = open_lake(), by or login()
    # The job plans this too. Planning first reports a mistake at once, with no failed run.
    for stop in plan_acceptance(Run(lake, "accept"), names, by=by, reason=reason):
        print(f"Accepting: {stop.explanation}", file=sys.stderr)

    config = AcceptConfig(names=names, by=by, reason=scrub(reason))
    progress = RunPrinter(lake.catalog, verbose=verbose)
    failure = launch_job(lake.catalog, ACCEPT_JOB, {ACCEPT_OP: config}, progress)
    progress.finish(failure and f"Some days could not be published:\n{failure}")
    if failure:
        raise typer.Exit(1)
    print("Accepted. `lavoro status` lists any days that are still to be loaded.")
