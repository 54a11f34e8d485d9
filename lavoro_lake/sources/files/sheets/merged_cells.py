"""Gives a cell that is merged down to each of its rows, unless it is an amount."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files.column_formats import NUMBER_TYPES
from lavoro_lake.sources.files.inference import AMOUNT_NAME, CODE_NAME
from lavoro_lake.sources.files.sheets.sheet import Cell, SheetRow, is_blank

_LABEL_NAME = re.compile(r"(^|_)(filial|loja|empresa|numero|nota|pedido|ano|mes|dia)(_|$)")
_COUNT_NAME = re.compile(r"(^|_)(quantidade|qtde?|qty|unidades|volumes|itens)(_|$)")


class MergedCells:
    """A label, a code or a date belongs to every row. An amount must be counted once."""

    def __init__(self, names: Mapping[int, str], types: Mapping[str, str]) -> None:
        self._names, self._types = names, types  # Of the declared columns.
        self._open: dict[int, tuple[int, Cell, bool | None]] = {}  # Last row, value, is it copied.
        self._unsure: Counter[str] = Counter()

    def fill(self, row: SheetRow, is_record: Callable[[SheetRow], bool]) -> None:
        takes_values = bool(self._open) and is_record(row)
        for position, (last, value, is_copied) in list(self._open.items()):
            if row.number >= last:
                del self._open[position]
            if row.number <= last and takes_values:
                if is_copied:
                    row.cells[position] = value
                elif is_copied is None:
                    self._unsure[self._names[position]] += 1
        for position, last in row.merged.items():
            if not is_blank(value := row.cells.get(position, "")):
                self._open[position] = last, value, self._is_copied(position, value)

    def unread(self) -> Iterator[Unread]:
        for name, count in self._unsure.items():
            yield Unread(
                f"of column {name}, under a merged number that may be a code or an amount,",
                f"da coluna {name}, sob um número mesclado,",
                count,
                "Unmerge the cells and fill in each row",
                unit="cell",
                is_misread=True,
            )

    def _is_copied(self, position: int, value: Cell) -> bool | None:
        """Give None if nothing tells."""
        if (name := self._names.get(position)) is None:
            if isinstance(value, str):
                return bool(value.strip("0123456789.,-R$() "))
            return not isinstance(value, float)
        if self._types[name] not in NUMBER_TYPES:
            return True
        if self._types[name] != "INT64" or AMOUNT_NAME.search(name) or _COUNT_NAME.search(name):
            return False
        return True if CODE_NAME.search(name) or _LABEL_NAME.search(name) else None
