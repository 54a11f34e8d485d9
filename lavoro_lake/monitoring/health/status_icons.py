"""How the page draws a day's status."""

from dataclasses import dataclass

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.records.attempt import State
from lavoro_lake.status.day_status import NOT_LOADED, SEVERITY


@dataclass(frozen=True)
class StatusIcon:
    """Each has a symbol of its own, so that none relies on colour."""

    code: str
    style: str  # Its class in page.css.
    symbol: str
    label: str
    title: str = ""  # Of a cause, with a place for its tables.

    @property
    def severity(self) -> int:
        return SEVERITY.index(self.code)


ICONS = {
    icon.code: icon
    for icon in (
        StatusIcon(State.PUBLISHED, "PUBLISHED", "✓", "publicado"),
        StatusIcon(
            DoubtCode.UNUSUAL_VOLUME,
            "UNUSUAL",
            "!",
            "publicado com volume atípico",
            "O volume de {} fugiu do habitual",
        ),
        StatusIcon(
            DoubtCode.UNUSUAL_CONTENT,
            "UNUSUAL",
            "*",
            "publicado com conteúdo atípico",
            "O conteúdo de {} fugiu do habitual",
        ),
        StatusIcon(
            DoubtCode.UNUSUAL_AMOUNT,
            "UNUSUAL",
            "$",
            "publicado com valor atípico",
            "Os valores de {} fugiram do habitual",
        ),
        StatusIcon(
            DoubtCode.SCHEMA_CHANGED, "UNUSUAL", "§", "coluna alterada", "Mudou uma coluna de {}"
        ),
        StatusIcon(
            DoubtCode.UNVERIFIED_RULE,
            "UNUSUAL",
            "≈",
            "regra não verificada",
            "Uma regra de cálculo de {} precisa ser confirmada",
        ),
        StatusIcon(
            DoubtCode.OTHER_LOGIC,
            "STALE",
            "Δ",
            "calculado com outra regra",
            "A regra de cálculo de {} mudou",
        ),
        StatusIcon(
            DoubtCode.UNREADABLE_FILE,
            "PARTIAL",
            "¤",
            "arquivo ilegível",
            "Um arquivo de {} não pôde ser lido por inteiro",
        ),
        StatusIcon(
            DoubtCode.UNFINISHED,
            "MISSING",
            "…",
            "carregado antes do fim do dia",
            "Falta carregar {} depois do fim do dia",
        ),
        StatusIcon(State.PARTIAL, "PARTIAL", "½", "parcial", "Falta parte dos dados de {}"),
        StatusIcon(
            DoubtCode.STALE,
            "STALE",
            "↻",
            "desatualizado",
            "Falta atualizar {} com os dados mais recentes",
        ),
        StatusIcon(NOT_LOADED, "MISSING", "?", "não carregado", "Falta carregar {}"),
        StatusIcon(
            DoubtCode.TIE_OUT,
            "DIFFERS",
            "±",
            "difere dos documentos",
            "Os números de {} não batem com os documentos fiscais ou contábeis",
        ),
        StatusIcon(
            DoubtCode.DIFFERS,
            "DIFFERS",
            "≠",
            "difere da origem",
            "A origem de {} mudou depois da carga",
        ),
        StatusIcon(State.HELD, "HELD", "‖", "retido", "A publicação de {} está retida"),
        StatusIcon(State.FAILED, "FAILED", "✕", "com falha", "A carga de {} falhou"),
    )
}
NOT_JUDGED = StatusIcon(State.PUBLISHED, "UNJUDGED", "○", "publicado, com volume não julgado")
