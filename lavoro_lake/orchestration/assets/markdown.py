"""Markdown for Dagster's metadata, in which a source's text is never read as a link or an image."""

import re
from collections.abc import Iterable, Sequence

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.records.ctl.differences import Difference

_MOST_DIFFERENCES = 50


def code(text: object) -> str:
    line = " ".join(str(text).splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def plain(text: str) -> str:
    """Keep a sentence as it is, unless Markdown would make something else of a part of it."""
    return code(text) if re.search(r"[\[<*@]|://|www\.", text) else text


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["-"] * len(header), *rows]
    return "\n".join(
        f"|{'|'.join(str(cell).replace('|', '¦') for cell in line)}|" for line in lines
    )


def differences_table(catalog: Catalog, found: Sequence[Difference]) -> str:
    """Show, by day and branch, how the source differs from the lake."""
    rows = []
    for each in found[:_MOST_DIFFERENCES]:
        gap = each.source - each.lake
        amounts = [f"{gap.amount:+,.2f}", f"{each.changed.amount:,.2f}"]
        if not catalog.tables[each.table].declaration.has_money:
            amounts = ["", ""]
        where = [each.table.name, each.day, code(each.branch) if each.branch else ""]
        rows.append([*where, f"{gap.rows:+,}", amounts[0], f"{each.changed.rows:,}", amounts[1]])
    header = ["Rows missing", "Amount missing", "Rows changed", "Amount changed"]
    more = len(found) - len(rows)
    rest = f"\n\nctl.reconciliacao has {more:,} more." if more else ""
    return table(["Table", "Day", "Branch", *header], rows) + rest
