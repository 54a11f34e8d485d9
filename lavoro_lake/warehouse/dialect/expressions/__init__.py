"""Translating an expression, from its leaves up."""

from lavoro_lake.warehouse.dialect.expressions import (  # noqa: F401 (each registers its handlers)
    nested,
    operations,
)
from lavoro_lake.warehouse.dialect.expressions.dispatch import condition, expression
from lavoro_lake.warehouse.dialect.expressions.terms import implicit_name

__all__ = ["condition", "expression", "implicit_name"]
