"""One line of the output of `lavoro doctor`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from lavoro_lake.model.errors import LakeError, UsageError


class DiagnosisLevel(StrEnum):
    OK = "ok"
    NOTE = "note"  # Worth knowing, but loads will run.
    FAULT = "FAULT"
    SETTING = "WRONG"  # A fault in the settings themselves.


@dataclass(frozen=True)
class Diagnosis:
    level: DiagnosisLevel
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.level:<5}  {self.subject}: {' '.join(self.text.split())}"


def run_check(
    subject: str, check: Callable[[], Iterable[tuple[DiagnosisLevel, str]]]
) -> Iterator[Diagnosis]:
    """Yield the results of one check. If it raises an error, that becomes its last result."""
    try:
        for level, text in check():
            yield Diagnosis(level, subject, text)
    except UsageError as error:
        yield Diagnosis(DiagnosisLevel.SETTING, subject, str(error))
    except LakeError as error:
        yield Diagnosis(DiagnosisLevel.FAULT, subject, str(error))
    except OSError as error:
        yield Diagnosis(
            DiagnosisLevel.FAULT, subject, f"{error}. Check the path and its permissions."
        )
