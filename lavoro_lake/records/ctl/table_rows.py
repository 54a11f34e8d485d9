"""How a row of the ctl tables names a table."""

from collections.abc import Mapping
from typing import Any

from lavoro_lake.model.naming import Layer, TableId


def naming(table: TableId) -> dict[str, str]:
    return {"camada": table.layer.value, "projeto": table.project, "tabela": table.name}


def table_of(row: Mapping[str, Any]) -> TableId:
    return TableId(Layer(row["camada"]), row["projeto"], row["tabela"])
