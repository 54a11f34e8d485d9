"""Something wrong with the lake, as its readers would put it. The words are Portuguese."""

from datetime import date
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from lavoro_lake.model.naming import TableId


class Kind(StrEnum):
    """In lake.yaml and docs/alerts.md a kind goes by its name in lower case."""

    FAILED_LOAD = "CARGA_COM_FALHA"
    MISSED_LOAD = "CARGA_NAO_EXECUTADA"
    HELD_DAY = "DIA_RETIDO"
    PARTIAL_DAY = "DIA_PARCIAL"
    DROP = "QUEDA"
    SPIKE = "ALTA"
    SILENT_BRANCHES = "FILIAIS_SEM_MOVIMENTO"
    SCHEMA_DRIFT = "MUDANCA_DE_ESQUEMA"
    CLOSED_MONTH = "MES_FECHADO_ALTERADO"
    STALE_TABLE = "TABELA_DESATUALIZADA"
    DIFFERENCE = "DIVERGENCIA"
    FAILED_RECONCILIATION = "RECONCILIACAO_COM_FALHA"
    ERROR_BUDGET = "ORCAMENTO_DE_ERRO"
    BLIND = "MONITOR_SEM_ACESSO"


class Level(StrEnum):
    WARNING = "AVISO"
    CRITICAL = "CRITICO"


class Incident(BaseModel):
    """One root cause. It stays the same incident while its kind and subject do."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    subject: str  # Where the cause is: a table, a company or the whole lake.
    level: Level = Level.WARNING
    symptom: str  # One line.
    details: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    tables: tuple[TableId, ...] = ()  # Where it began, then all that it reaches.
    days: tuple[date, ...] = ()
    # What it has struck, such as tables or branches. One more of them is worth another message.
    scope: frozenset[str] = frozenset()
    # The day on which it drops out of sight even if nobody mends it.
    lapses_on: date | None = None

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}"
