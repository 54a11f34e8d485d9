"""`lavoro reconcile`: compares the sources with the lake."""

import sys
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from lavoro_lake.cli.arguments import First, Last, Names, days_between, tables_named
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, FormatOption, table_of, write_rows
from lavoro_lake.model.days import describe

if TYPE_CHECKING:
    from lavoro_lake.lake import Lake
    from lavoro_lake.operations.reconcile.source_check import Outcome
    from lavoro_lake.records.ctl.differences import Difference

_COLUMNS = (
    *("tabela", "data", "filial", "tipo", "linhas_origem", "linhas_lake", "linhas_faltantes"),
    *("valor_origem", "valor_lake", "valor_faltante", "linhas_alteradas", "valor_alterado"),
    *("colunas", "chegada_de", "chegada_ate", "chegada_segundo", "recarregada_em", "situacao"),
)
# The terminal gets those of these that are not all zero. --verbose and files get every column.
_MAIN_COLUMNS = (
    *("data", "filial", "tipo", "linhas_faltantes", "valor_faltante", "linhas_alteradas"),
    *("valor_alterado", "situacao"),
)


def reconcile(
    first: First,
    names: Names = None,
    last: Last = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Reload the days that differ, through to gold.")
    ] = False,
    format: FormatOption = Format.TABLE,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show every column.")] = False,
) -> None:
    """Compare the sources with the lake, by day and branch. Also lists what was repaired before."""
    from lavoro_lake.cli.run import load
    from lavoro_lake.operations.reconcile.command import review

    lake = open_lake()
    days = days_between(first, last, lake.settings)
    loader = partial(load, lake.catalog, verbose=verbose) if repair else None
    done = review(lake, tables_named(lake.catalog, names), days, loader)
    rows = [_row(lake, *each) for each in done.differences]
    if format is not Format.TABLE or (verbose and rows):
        write_rows(_COLUMNS, (list(row.values()) for row in rows), format)
    else:
        for table, group in groupby(rows, itemgetter("tabela")):
            own = list(group)
            filled = [column for column in _MAIN_COLUMNS if any(row[column] for row in own)]
            cells = [[row[column] for column in filled] for row in own]
            print(table, table_of(filled, cells), sep="\n", end="\n\n")
    problems = [
        *(text for each in done.outcomes for text in (each.notice, *each.faults) if text),
        *(_summary(outcome, repair) for outcome in done.outcomes if outcome.differences),
        *(f"{each.table.id} {each.trouble} on {describe(each.days)}." for each in done.troubles),
        *(["`lavoro status` gives the next steps."] if done.troubles else []),
    ]
    agreed = f"The lake agrees with its sources on {describe(days)}."
    print("\n".join(dict.fromkeys(problems)) or agreed, file=sys.stderr)
    if problems:
        raise typer.Exit(1)


def _row(lake: "Lake", found: "Difference", progress: str) -> dict[str, object]:
    def local(instant: datetime | None) -> str | None:
        zone = ZoneInfo(lake.settings.timezone)
        return instant.astimezone(zone).isoformat(" ", "seconds") if instant else None

    missing = found.source - found.lake
    values = (
        *(found.table.name, found.day, found.branch or None, found.kind.value),
        *(found.source.rows, found.lake.rows, missing.rows),
        *(found.source.amount, found.lake.amount, missing.amount),
        *(found.changed.rows, found.changed.amount, " ".join(found.columns) or None),
        *(*map(local, found.arrival), "CARIMBO" if found.is_stamped else "VERIFICACAO"),
        *(local(found.reloaded_at), str(progress)),
    )
    row: dict[str, object] = dict(zip(_COLUMNS, values, strict=True))
    if not lake.catalog.tables[found.table].declaration.has_money:
        row |= {column: None for column in row if column.startswith("valor_")}
    return row


def _summary(outcome: "Outcome", repaired: bool) -> str:
    found = outcome.differences
    rows = sum(each.source.rows - each.lake.rows for each in found)
    amount = sum(each.source.amount - each.lake.amount for each in found)
    money = f" and {amount:+,.2f} in amount" if outcome.table.declaration.has_money else ""
    advice = " Add --repair to reload." if outcome.reload and not repaired else ""
    return (
        f"{outcome.table.id} differs on {describe({each.day for each in found})}: the source has "
        f"{rows:+,} rows{money}, and {sum(each.changed.rows for each in found):,} changed.{advice}"
    )
