"""What a silver or gold table's stored rows depend on, as it was declared at each change."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

from lavoro_lake.model.naming import TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.ctl.schemas import DAY_COLUMNS, Declared
from lavoro_lake.warehouse.interface import Deferred, Session

if TYPE_CHECKING:
    from lavoro_lake.records.ctl.control import Control

SHAPES = "estruturas"
CONTRACT = "contract"  # Among an attempt's inputs, the digest of the shape that it was built in.

TABLES: Declared = {
    SHAPES: (
        "Estrutura de cada tabela da silver e da gold, na criação e a cada mudança de contrato.",
        {
            **{name: DAY_COLUMNS[name] for name in ("camada", "projeto", "tabela")},
            "revisao": ("INT64", "1 na criação, e uma a mais a cada mudança."),
            "tipo": ("STRING", "diaria, dimensao_1 a dimensao_3, congelada, gerada ou visao."),
            "chave": ("STRING", "Colunas da chave, separadas por vírgula."),
            "coluna_dia": ("STRING", "Coluna que dá o dia de cada linha."),
            "colunas": ("STRING", "JSON com o tipo de cada coluna."),
            "registrada_em": ("TIMESTAMP", "Quando a tabela passou a ter esta estrutura."),
            "run_id": ("STRING", "Run do Dagster."),
        },
    )
}


@dataclass(frozen=True)
class Shape:
    """Names are in lower case, as neither warehouse tells `UF` from `uf`."""

    kind: str
    key: tuple[str, ...]
    day: str
    columns: Mapping[str, str]

    @cached_property
    def digest(self) -> str:
        parts = (self.kind, self.key, self.day, sorted(self.columns.items()))
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    def row(self) -> dict[str, Any]:
        return {
            "tipo": self.kind,
            "chave": ", ".join(self.key),
            "coluna_dia": self.day,
            "colunas": json.dumps(self.columns),
        }

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Self:
        key = tuple(row["chave"].split(", "))
        return cls(row["tipo"], key, row["coluna_dia"], json.loads(row["colunas"]))


@dataclass(frozen=True)
class RecordedShape:
    revision: int = 0
    shape: Shape | None = None  # None for a table that has never been built.

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, Any]]) -> Self:
        return cls(rows[0]["revisao"], Shape.of_row(rows[0])) if rows else cls()


def defer_shape(control: "Control", session: Session, table: TableId) -> Deferred:
    return session.defer(control.sql("pipeline/commit/shape", table=table))


# The planner asks once for each day.
@lru_cache(maxsize=4096)
def shape_of(table: AnyTable) -> Shape:
    declaration = table.declaration
    # The status columns of a view are no part of what its days were built from.
    columns = table.shown_columns if declaration.stores_rows else table.columns
    return Shape(
        declaration.stored_as,
        tuple(sorted(name.lower() for name in declaration.key)),
        table.day_column.lower(),
        {name.lower(): column.type for name, column in columns.items()},
    )
