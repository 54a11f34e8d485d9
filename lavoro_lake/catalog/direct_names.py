"""Refuses a template that names one of the lake's tables, where it should refer to it."""

import re
from contextlib import suppress

import sqlglot
from sqlglot import exp

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer

_DATASET = re.compile(rf"\b({'|'.join(Layer)})_\w+(?=`?\s*\.|$)", re.IGNORECASE)


def require_references(template: str, query: str) -> None:
    """Refuse a table named directly: its holds, days and environment would be ignored."""
    # These avoid parsing every template each time a lake opens. The first is far the quicker.
    lower = query.lower()
    if not (any(f"{layer}_" in lower for layer in Layer) and _DATASET.search(query)):
        return
    with suppress(sqlglot.errors.SqlglotError):  # Its own run says what is wrong with it.
        for table in sqlglot.parse_one(query, read="bigquery").find_all(exp.Table):
            if dataset := _DATASET.fullmatch(table.db):
                layer = dataset[1].lower()
                short = " without the company and the system" if layer != Layer.GOLD else ""
                raise UsageError(
                    f"sql/{template} names {table.db}.{table.name} directly, so the lake would "
                    "neither wait for that table nor follow its changes. Write "
                    f"{{{{ {layer}('name') }}}}, with the table's name{short}."
                )
