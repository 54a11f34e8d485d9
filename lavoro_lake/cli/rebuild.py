"""`lavoro rebuild`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.phrases import counted

if TYPE_CHECKING:
    from lavoro_lake.records.attempt import Attempt


def rebuild(
    accept_changes: Annotated[
        bool,
        typer.Option(
            "--accept-changes",
            help="Also drop and build again the tables whose new contract was refused.",
        ),
    ] = False,
) -> None:
    """Restore a lost warehouse from the bronze folder, with its holds and closed months."""
    from lavoro_lake.orchestration.launching import launch_job
    from lavoro_lake.orchestration.rebuilding import REBUILD_JOB, REBUILD_OP, RebuildConfig
    from lavoro_lake.pipeline.rebuilding import tables_to_discard
    from lavoro_lake.pipeline.summary import summarise

    lake = open_lake()
    # Checked here too, so that a mistake is told at once and leaves no failed run behind.
    tables_to_discard(lake, accepted=accept_changes)

    built = set()

    def report(attempts: Sequence["Attempt"]) -> None:
        built.add(attempts[0].table)
        print(*summarise(attempts), sep="\n", file=sys.stderr)

    config = RebuildConfig(accept_changes=accept_changes)
    if failure := launch_job(lake.catalog, REBUILD_JOB, {REBUILD_OP: config}, report):
        print(f"Not everything is as it was:\n{failure}", file=sys.stderr)
        print("`lavoro status` gives the next steps.", file=sys.stderr)
        raise typer.Exit(1)
    if built:
        tables = counted(len(built), "table")
        print(f"Rebuilt {tables}. `lavoro status` lists whatever is held or behind.")
