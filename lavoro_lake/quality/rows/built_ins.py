"""pandera's built-in checks, each as a condition in SQL."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import pandera.pandas as pa

from lavoro_lake.model.contract import Column
from lavoro_lake.warehouse.quoting import identifier, literal


def compiled(check: pa.Check, column: Column) -> tuple[str, str] | None:
    """Return the suffix of the rule's name and its SQL, or None if only pandera can run it."""
    # A custom check may borrow a built-in's name, but it has no statistics.
    if check.name not in _BUILT_IN or not check.statistics:
        return None
    suffix, condition = _BUILT_IN[str(check.name)]
    values = {key: _typed(value, column) for key, value in check.statistics.items()}
    return suffix, condition(identifier(column.name), values)


def _typed(value: Any, column: Column) -> Any:
    """Keep a limit such as 0.1 exact when it is compared with NUMERIC."""
    if isinstance(value, list | tuple | set | frozenset):
        return sorted((_typed(item, column) for item in value), key=str)
    exact = column.base_type == "NUMERIC" and isinstance(value, float)
    return Decimal(str(value)) if exact else value


_Condition = Callable[[str, Mapping[str, Any]], str]


def _compare(operator: str, statistic: str) -> _Condition:
    return lambda column, values: f"{column} {operator} {literal(values[statistic])}"


def _call(function: str, statistic: str, pattern: str = "{}") -> _Condition:
    def condition(column: str, values: Mapping[str, Any]) -> str:
        text = getattr(values[statistic], "pattern", values[statistic])
        return f"{function}({column}, {literal(pattern.format(text))})"

    return condition


def _in_range(column: str, values: Mapping[str, Any]) -> str:
    above = _compare(">=" if values["include_min"] else ">", "min_value")
    below = _compare("<=" if values["include_max"] else "<", "max_value")
    return f"{above(column, values)} AND {below(column, values)}"


def _length(column: str, values: Mapping[str, Any]) -> str:
    limits = {"min_value": ">=", "max_value": "<=", "exact_value": "="}
    given = [_compare(op, key) for key, op in limits.items() if values.get(key) is not None]
    return " AND ".join(limit(f"LENGTH({column})", values) for limit in given)


_BUILT_IN: Mapping[str, tuple[str, _Condition]] = {
    "equal_to": ("FORA_DO_DOMINIO", _compare("=", "value")),
    "isin": ("FORA_DO_DOMINIO", _compare("IN", "allowed_values")),
    "not_equal_to": ("PROIBIDO", _compare("!=", "value")),
    "notin": ("PROIBIDO", _compare("NOT IN", "forbidden_values")),
    "greater_than": ("FORA_DA_FAIXA", _compare(">", "min_value")),
    "greater_than_or_equal_to": ("FORA_DA_FAIXA", _compare(">=", "min_value")),
    "less_than": ("FORA_DA_FAIXA", _compare("<", "max_value")),
    "less_than_or_equal_to": ("FORA_DA_FAIXA", _compare("<=", "max_value")),
    "in_range": ("FORA_DA_FAIXA", _in_range),
    "str_matches": ("FORA_DO_FORMATO", _call("REGEXP_CONTAINS", "pattern", "^(?:{})")),
    "str_contains": ("FORA_DO_FORMATO", _call("REGEXP_CONTAINS", "pattern")),
    "str_startswith": ("FORA_DO_FORMATO", _call("STARTS_WITH", "string")),
    "str_endswith": ("FORA_DO_FORMATO", _call("ENDS_WITH", "string")),
    "str_length": ("FORA_DO_FORMATO", _length),
}
