"""Decodes JSON. Numbers keep the digits as written, and never become floats."""

import json
from typing import Any


class Number(str):
    """A JSON number, as it was written."""


class Repeating(dict[str, Any]):
    """An object that gave a key twice, with different values."""


def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and any(members[key] != value for key, value in pairs):
        return Repeating(members)
    return members


DECODER = json.JSONDecoder(
    parse_float=lambda number: Number(number.removesuffix(".0")),
    parse_int=Number,
    # pandas and Python write a missing number as NaN.
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=as_object,
    strict=False,
)
