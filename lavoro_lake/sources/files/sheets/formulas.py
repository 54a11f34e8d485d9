"""Finds the formulas whose stored value is not their result.

A library that writes a workbook cannot calculate. It stores nothing, 0 or empty text.
"""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import time
from functools import lru_cache
from typing import Any

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files.sheets.sheet import Cell, SheetRow, Uncalculated, column_number

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST_FORMULA = 200
_HALF_A_CENT = 0.005  # With "precision as displayed", Excel stores anything smaller as 0.


class FormulaCheck:
    def __init__(self, columns: Mapping[int, str], is_calculated: bool) -> None:
        self._columns = columns  # The declared ones, by position.
        self._is_calculated = is_calculated
        self._wrong: Counter[int] = Counter()
        self._unproven: Counter[int] = Counter()
        self._with_results: set[int] = set()

    def add(self, row: SheetRow) -> None:
        for position in row.formulas.keys() & self._columns.keys():
            value = row.cells.get(position, "")
            if isinstance(value, Uncalculated):
                self._wrong[position] += 1
            elif not _is_placeholder(value):
                self._with_results.add(position)
            elif (result := _result(row.formulas[position], row)) is None:
                self._unproven[position] += not self._is_calculated
            elif abs(result) >= _HALF_A_CENT:
                self._wrong[position] += 1

    def unread(self) -> Iterator[Unread]:
        for position, name in self._columns.items():
            # A zero among real results is a result too.
            unproven = 0 if position in self._with_results else self._unproven[position]
            if count := self._wrong[position] + unproven:
                yield Unread(
                    f"of column {name}, with a formula that was never calculated,",
                    f"da coluna {name}, com fórmula que não foi calculada,",
                    count,
                    "Recalculate the workbook in Excel and save it, or export values, not formulas",
                    unit="cell",
                    is_misread=True,
                )


def _is_placeholder(value: Cell) -> bool:
    """A date format shows 0 as midnight, and a code's format as 000."""
    return not value.strip("0") if isinstance(value, str) else not value or value == time()


def _result(formula: str, row: SheetRow) -> float | None:
    """Work out plain arithmetic on the numbers of the same row. Give None for any other formula."""
    if len(formula) > _LONGEST_FORMULA:
        return None
    own_row = re.sub(rf"\b([A-Z]{{1,3}}){row.number + 1}\b", r"_\1", formula.replace("$", ""))
    try:
        return _evaluate(_parse(own_row), row)
    except (ValueError, ArithmeticError):
        return None


@lru_cache(maxsize=1024)
def _parse(formula: str) -> ast.expr | None:
    if not re.fullmatch(r"(_[A-Z]+\b|[\d.]+(?![\d.\w])|[-+*/ )]|(?<![\w)])\()+", formula):
        return None
    try:
        return ast.parse(formula.strip(), mode="eval").body
    except SyntaxError:
        return None


def _evaluate(node: ast.expr | None, row: SheetRow) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _evaluate(operand, row) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return float(_OPERATORS[type(op)](_evaluate(left, row), _evaluate(right, row)))
        case ast.Name(id=name):
            position = column_number(name[1:])
            value = row.cells.get(position, 0.0)
            # Another formula's 0 proves nothing.
            if isinstance(value, float) and (value or position not in row.formulas):
                return value
    raise ValueError("Not plain arithmetic.")
