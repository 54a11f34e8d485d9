"""The inputs and results of the volume rule."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum

from lavoro_lake.model.calendar import Calendar
from lavoro_lake.model.volume import VolumeLimits


class VolumeStatus(StrEnum):
    NORMAL = "NORMAL"
    DROP = "QUEDA"
    SPIKE = "ALTA"
    NO_REFERENCE = "SEM_REFERENCIA"


class Measure(StrEnum):
    ROWS = "LINHAS"
    AMOUNT = "VALOR"  # Signed. In a negative series a drop is a move towards zero.


class SeriesMark(StrEnum):
    """How a day was settled, which decides whether later days are compared with it."""

    PASSED = "APROVADO"
    FLAGGED = "SINALIZADO"  # Kept out of references.
    ACCEPTED = "ACEITO"  # Someone released it.
    NEW_NORMAL = "NOVO_NORMAL"  # Accepted, and the days before it no longer count.


@dataclass(frozen=True, slots=True)
class Observation:
    """One day of one series. An empty day has the value 0; a missing day has no observation."""

    day: date
    value: float | Decimal
    mark: SeriesMark | None = None  # With no mark, the day's own verdict decides.
    rows: int | None = None  # How many rows an amount adds up, if that is known.


@dataclass(frozen=True)
class VolumeRule:
    limits: VolumeLimits = field(default_factory=VolumeLimits)
    calendar: Calendar = field(default_factory=Calendar)
    measure: Measure = Measure.ROWS
    together: int = 1  # How many series are judged each night and share one alert.

    def __post_init__(self) -> None:
        if self.together < 1:
            raise ValueError("`together` counts the series judged, so it is at least 1")


@dataclass(frozen=True, slots=True)
class ExpectedVolume:
    """The reference for a day, and the shares of it between which the day is normal."""

    reference: float
    compared: tuple[date, ...]
    low: float
    high: float
    note: str = ""
    known: bool = True  # If False, a day outside the range is not judged, instead of being flagged.


@dataclass(frozen=True, slots=True)
class VolumeVerdict:
    day: date
    status: VolumeStatus
    observed: float
    reference: float | None = None
    # Percentages of the reference. The limit is the one on the side that the day fell, and is
    # None where the series is too irregular to have one.
    deviation: float | None = None
    limit: float | None = None
    compared: tuple[date, ...] = ()
    note: str = ""
    # The least and the most that would have been normal, where there is such a limit.
    band: tuple[float | None, float | None] = (None, None)

    @property
    def flagged(self) -> bool:
        return self.status in (VolumeStatus.DROP, VolumeStatus.SPIKE)

    @property
    def reason(self) -> str:
        """Explain the verdict in one Portuguese sentence, for an alert."""
        text = f"Observado {_number(self.observed)}"
        if self.reference is not None and self.deviation is not None:
            side = "abaixo" if self.deviation < 0 else "acima"
            text += (
                f", {_number(round(abs(self.deviation), 1))}% {side} da referência "
                f"de {_number(self.reference)}"
            )
            if self.limit is not None:
                text += f" (limite de {_number(round(self.limit, 1))}%)"
        return f"{text}; {self.note}." if self.note else f"{text}."


def _number(value: float) -> str:
    text = f"{value:,.2f}".rstrip("0").rstrip(".")
    return text.translate(str.maketrans(",.", ".,"))
