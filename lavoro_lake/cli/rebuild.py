"""`lavoro rebuild`: restores the warehouse from the bronze folder."""

from typing import Annotated

import typer

from lavoro_lake.cli.arguments import Verbose
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.phrases import counted


def rebuild(
    accept_changes: Annotated[
        bool,
        typer.Option(
            "--accept-changes",
            help="Also drop and build again the tables whose new contract was refused.",
        ),
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Restore a lost warehouse from the bronze folder, with its holds and closed months."""
    from lavoro_lake.cli.progress import RunPrinter
    from lavoro_lake.operations.rebuild.command import tables_to_discard
    from lavoro_lake.orchestration.jobs.rebuild import REBUILD_JOB, REBUILD_OP, RebuildConfig
    from lavoro_lake.orchestration.runtime.launch import launch_job

    lake = open_lake()
    # The job checks this too. Checking first reports a mistake at once, with no failed run.
    tables_to_discard(lake, accepted=accept_changes)

    progress = RunPrinter(lake.catalog, verbose=verbose)
    config = RebuildConfig(accept_changes=accept_changes)
    failure = launch_job(lake.catalog, REBUILD_JOB, {REBUILD_OP: config}, progress)
    progress.finish(failure and f"Some days could not be restored:\n{failure}")
    if failure:
        raise typer.Exit(1)
    if progress.attempts:
        tables = counted(len(progress.attempts), "table")
        print(f"Rebuilt {tables}. `lavoro status` lists whatever is held or behind.")
