"""`lavoro impact`: lists what a wrong table or column affects."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.arguments import days_between
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, FormatOption, write_rows
from lavoro_lake.model.days import describe
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.phrases import command

if TYPE_CHECKING:
    from lavoro_lake.catalog.dashboards import BoundDashboard
    from lavoro_lake.operations.impact.command import Impact


def impact(
    name: Annotated[
        str, typer.Argument(metavar="TABLE[.COLUMN]", help="The wrong table or column.")
    ],
    day: Annotated[
        str | None, typer.Argument(metavar="[DAY]", help="As YYYY-MM-DD. By default, every day.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List what a table or column affects, and the commands that reprocess it."""
    from lavoro_lake.catalog.dashboards import dashboards_of
    from lavoro_lake.catalog.targets import targets_of
    from lavoro_lake.operations.impact.command import impact_of

    lake = open_lake()
    wrong = days_between(day, None, lake.settings)[0] if day else None
    targets, dashboards = targets_of(lake.catalog, name), dashboards_of(lake.catalog)
    if not (found := impact_of(lake, targets, wrong)):
        raise UsageError(
            f"{name} has no rows on {wrong or 'any day so far'}, which is outside its company's "
            "first_day and last_day. Choose another day."
        )
    if format is Format.TABLE:
        print(*_tables(found), "", *_dashboards(dashboards, found), "", *_commands(found), sep="\n")
    else:
        names = ("kind", "name", "first_day", "last_day", "columns")
        write_rows(names, _rows(dashboards, found), format)


def _rows(dashboards: "list[BoundDashboard]", found: "Impact") -> Iterator[tuple[object, ...]]:
    """Give a row for each table and dashboard. No columns means every column."""
    from lavoro_lake.operations.impact.command import dashboards_reached
    from lavoro_lake.quality.visibility import visible_columns

    for table, effect in found.items():
        shown = [c for c in visible_columns(table) if c in (effect.columns or ())]
        names = None if effect.columns is None else shown
        yield "table", str(table.id), min(effect.days), max(effect.days), names
    for dashboard, _ in dashboards_reached(dashboards, found):
        yield "dashboard", dashboard.name, None, None, None


def _tables(found: "Impact") -> Iterator[str]:
    from lavoro_lake.quality.visibility import visible_columns

    yield "Tables"
    for table, effect in found.items():
        yield f"  {table.id}  {describe(effect.days)}"
        if effect.columns is None:
            yield "    every column" + (f": {effect.reason}" if effect.reason else "")
        else:
            shown = [name for name in visible_columns(table) if name in effect.columns]
            hidden = len(effect.columns) - len(shown)
            yield "    " + ", ".join([*shown, f"{hidden} hidden"] if hidden else shown)
        if table.declaration.keeps_closed_months:
            yield "    A closed month keeps its rows; the run reports the difference."


def _dashboards(dashboards: "list[BoundDashboard]", found: "Impact") -> Iterator[str]:
    from lavoro_lake.operations.impact.command import dashboards_reached

    yield "Dashboards"
    reached = dashboards_reached(dashboards, found)
    for dashboard, reads in reached:
        facts = [dashboard.name, ", ".join(dashboard.settings.owner), dashboard.settings.link]
        yield "  " + "  ".join(filter(None, facts))
        names = (".".join(filter(None, [read.table.id.name, read.column])) for read in reads)
        yield f"    reads {', '.join(names)}"
    if not reached:
        yield "  none is affected" if dashboards else "  none is declared in lake.yaml"


def _commands(found: "Impact") -> Iterator[str]:
    from lavoro_lake.operations.impact.command import repairs

    yield "To reprocess, once the cause is fixed"
    for tables, first, last in repairs(found):
        yield "  " + command("run", tables, (first, last), "--only")
