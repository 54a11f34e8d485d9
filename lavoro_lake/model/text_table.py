"""Lays rows out as text that fits the terminal. No value is ever cut."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

import tabulate

from lavoro_lake.model.phrases import printable

_GAP = 2  # Between two columns.
tabulate.MIN_PADDING = 0  # By default it keeps two more beside each heading.
_NARROWEST_TEXT = 16


def text_table(
    names: Sequence[str], rows: Sequence[Sequence[str]], is_number: Sequence[bool] = ()
) -> str:
    """Break headings and sentences if the table is too wide, or else give each row as a block."""
    width = shutil.get_terminal_size((sys.maxsize, 0)).columns  # A pipe has no width.
    cells = [[printable(cell) for cell in row] for row in rows]
    align = ["right" if each else "left" for each in is_number] if rows and is_number else None

    def table(headings: Sequence[str], body: Sequence[Sequence[str]]) -> str:
        return tabulate.tabulate(body, headings, disable_numparse=True, colalign=align)

    text = table(names, cells)
    if _widest(text) <= width or not rows:
        return text
    headings = [name.replace("_", "\n") for name in names]
    if limit := _longest_line(headings, cells, width):
        return table(headings, [[_wrapped(cell, limit) for cell in row] for row in cells])
    label = max(map(len, names))
    blocks = (zip(names, row, strict=True) for row in cells)
    return "\n\n".join(
        "\n".join(
            f"{name:<{label}}  "
            + _wrapped(cell, width - label - _GAP).replace("\n", "\n" + " " * (label + _GAP))
            for name, cell in block
        )
        for block in blocks
    )


def _longest_line(headings: Sequence[str], cells: Sequence[Sequence[str]], width: int) -> int:
    """Find the length at which breaking the sentences makes the table fit, or 0."""
    columns = list(zip(*cells, strict=True))
    longest = [max(map(len, column)) for column in columns]
    least = [
        max(_widest(heading), *(len(word) for cell in column for word in cell.split(" ")))
        for heading, column in zip(headings, columns, strict=True)
    ]

    def total(limit: int) -> int:
        widths = (max(low, min(high, limit)) for low, high in zip(least, longest, strict=True))
        return sum(widths) + _GAP * (len(columns) - 1)

    return max((n for n in range(_NARROWEST_TEXT, width) if total(n) <= width), default=0)


def _wrapped(cell: str, limit: int) -> str:
    limit = max(limit, _NARROWEST_TEXT)
    return textwrap.fill(cell, limit, break_long_words=False, break_on_hyphens=False)


def _widest(text: str) -> int:
    return max(map(len, text.splitlines()), default=0)
