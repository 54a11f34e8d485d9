"""What a silver or gold table's stored rows depend on, as it was declared at each change."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from lavoro_lake.model.kinds import Dimension, Frozen, Generated, View
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.control_schemas import DAY_COLUMNS, Declared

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

VIEW = "visao"
_KINDS = {Frozen: "congelada", Generated: "gerada", View: VIEW}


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


# The planner asks once for each day.
@lru_cache(maxsize=4096)
def shape_of(table: AnyTable) -> Shape:
    declaration = table.declaration
    kind = next((name for kind, name in _KINDS.items() if isinstance(declaration, kind)), "diaria")
    return Shape(
        f"dimensao_{declaration.scd}" if isinstance(declaration, Dimension) else kind,
        tuple(sorted(name.lower() for name in declaration.key)),
        table.day_column.lower(),
        {name.lower(): column.type for name, column in table.shown_columns.items()},
    )
