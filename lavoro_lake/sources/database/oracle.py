"""Makes conditions on text mean in Oracle, whose empty text is NULL, what they mean elsewhere."""

import re
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql import operators, visitors

from lavoro_lake.sources.database.layout import reflected

_COMPARISONS = (operators.eq, operators.ne, operators.lt, operators.le, operators.gt, operators.ge)
_PATTERN = re.compile(r"(not_)?i?(like|startswith|endswith|contains)_op")


def with_empty_texts(condition: Any) -> Any:
    """Rewrite the comparisons of Oracle's columns with texts. Any others stay as they are."""
    options: dict[str, Any] = {}
    is_oracle = isinstance(condition, sa.ColumnElement) and _column_in(condition) is not None
    return visitors.replacement_traverse(condition, options, _rewritten) if is_oracle else condition


def _rewritten(element: Any, **_: Any) -> Any:
    """An empty text gives TRUE or FALSE, and never NULL, so that a NOT around it works too."""
    if not isinstance(element, sa.BinaryExpression):
        return None
    operator: Any = element.operator
    value, texts = element.left, _texts(element.right)
    if operator in (operators.between_op, operators.not_between_op):
        low, high = element.right.clauses
        within = with_empty_texts((value >= low) & (value <= high))
        return (within if operator is operators.between_op else ~within).self_group()
    if not texts or (column := _column_in(value)) is None:
        return None
    filled: Any = element
    if operator in _COMPARISONS:
        holds_if_empty = bool(operator("", texts[0]))
        if not texts[0]:  # Every text that is filled gives the same answer.
            filled = value.is_not(None) if operator("x", "") else sa.false()
    elif operator in (operators.in_op, operators.not_in_op):
        holds_if_empty = ("" in texts) == (operator is operators.in_op)
        if others := [text for text in texts if text]:
            filled = operator(value, others)
        else:
            filled = sa.false() if holds_if_empty else value.is_not(None)
    elif pattern := _PATTERN.fullmatch(operator.__name__):
        holds_if_empty = bool(texts[0].strip("%")) == bool(pattern[1])
    else:
        return None
    is_empty: sa.ColumnElement[bool] = value.is_(None)
    if not (isinstance(reflected(column).get("kind"), sa.String) and column.nullable):
        # This column holds no empty text, so its own NULL is a real one.
        is_empty &= column.is_not(None)
    return (filled | is_empty if holds_if_empty else filled & ~is_empty).self_group()


def _texts(side: Any) -> list[str]:
    if isinstance(side, sa.BindParameter):
        values = side.effective_value if side.expanding else [side.effective_value]
        return [value for value in values or () if isinstance(value, str)]
    is_literal = isinstance(side, sa.ColumnClause) and side.is_literal and side.name[0] == "'"
    return [side.name[1:-1].replace("''", "'")] if is_literal else []


def _column_in(value: sa.ColumnElement[Any]) -> sa.Column[Any] | None:
    columns = (part for part in visitors.iterate(value) if isinstance(part, sa.Column))
    return next((column for column in columns if reflected(column).get("empty_is_null")), None)
