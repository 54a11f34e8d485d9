"""How datasets and tables are named."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

Environment = Literal["dev", "qa", "prd"]
NAME_PATTERN = r"^[a-z][a-z0-9_]*$"

WHOLE_LAKE_JOB = "carga_diaria"


class Layer(StrEnum):
    BRONZE = "bronze"
    SILVER = "silver"
    GOLD = "gold"


@dataclass(frozen=True)
class Relation:
    """A table or view as a warehouse addresses it."""

    dataset: str
    name: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.name}"


class TableId(NamedTuple):
    """Identifies a table. A name alone does not, since names repeat across layers and projects."""

    layer: Layer
    project: str
    name: str

    def __str__(self) -> str:
        return f"{self.layer}_{self.project}.{self.name}"

    def relation(self, environment: Environment) -> Relation:
        return Relation(_dataset(f"{self.layer}_{self.project}", environment), self.name)


def control_relation(name: str, environment: Environment) -> Relation:
    return Relation(_dataset("ctl", environment), name)


def _dataset(stem: str, environment: Environment) -> str:
    return stem if environment == "prd" else f"{stem}_{environment}"
