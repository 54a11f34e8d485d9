"""One line of a diagnosis."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from lavoro_lake.model.errors import LakeError, UsageError


class Grade(StrEnum):
    OK = "ok"
    NOTE = "note"  # Worth knowing, but loads will run.
    FAULT = "FAULT"
    SETTING = "WRONG"  # A fault in the settings themselves.


@dataclass(frozen=True)
class Remark:
    grade: Grade
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.grade:<5}  {self.subject}: {' '.join(self.text.split())}"


def examined(subject: str, examine: Callable[[], Iterable[tuple[Grade, str]]]) -> Iterator[Remark]:
    """Give an examination's remarks, with the error that ends it as the last of them."""
    try:
        for grade, text in examine():
            yield Remark(grade, subject, text)
    except UsageError as error:
        yield Remark(Grade.SETTING, subject, str(error))
    except LakeError as error:
        yield Remark(Grade.FAULT, subject, str(error))
    except OSError as error:
        yield Remark(Grade.FAULT, subject, f"{error}. Check the path and its permissions.")
