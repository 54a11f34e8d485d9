"""`lavoro run`."""

import sys
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.arguments import First, Last, Names, days_between, tables_named

if TYPE_CHECKING:
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.model.table import AnyTable
    from lavoro_lake.records.attempt import Attempt


def run(
    first: First,
    names: Names = None,
    last: Last = None,
    only: Annotated[bool, typer.Option("--only", help="Skip what they depend on.")] = False,
) -> None:
    """Load tables, with what they depend on, as a run visible in the UI."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import open_home

    home = open_home()
    days = days_between(first, last, home.settings)
    catalog = Catalog(home)
    tables = tables_named(catalog, names)
    if not load(catalog, tables if only else catalog.with_upstream(tables), days):
        raise typer.Exit(1)


def load(
    catalog: "Catalog",
    tables: Sequence["AnyTable"],
    days: Sequence[date],
    expected: date | None = None,
) -> bool:
    """Run with progress on standard error.

    Returns whether every day was published, leaving aside a hold on the `expected` day.
    """
    from lavoro_lake.orchestration.events import warnings_of
    from lavoro_lake.orchestration.launching import launch
    from lavoro_lake.pipeline.lake import Lake
    from lavoro_lake.pipeline.summary import summarise
    from lavoro_lake.pipeline.switch import read_switch
    from lavoro_lake.records.attempt import State

    said = set()
    unpublished: set[tuple[date, State]] = set()

    def say(lines: Sequence[object]) -> None:
        for line in map(str, lines):
            if line not in said:
                said.add(line)
                print(line, file=sys.stderr)

    def report(attempts: Sequence["Attempt"]) -> None:
        unpublished.update((a.day, a.state) for a in attempts if not a.state.is_good)
        # A snapshot's other days have nothing to tell.
        eventful = [a for a in attempts if a.extracted_at or a.state is not State.PUBLISHED]
        say([*summarise(eventful or attempts), *warnings_of(attempts)])

    running, notices = read_switch(Lake(catalog)).split(tables)
    say(notices)
    if not running:
        return False
    failure = launch(catalog, tables, days, report)
    if failure and unpublished == {(expected, State.HELD)}:
        return True
    if failure:
        say([*failure.splitlines(), "The run failed. `lavoro status` gives the next steps."])
    return not failure
