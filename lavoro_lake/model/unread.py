"""A part of a loaded file that looks like data, and was not loaded or may have been misread."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from lavoro_lake.model.phrases import counted

_KEY_PREFIX = "parte-"


@dataclass(frozen=True)
class Unread:
    """It doubts the file's days. Its texts say where to look, and never quote a cell.

    It is stored in the load's manifest, so never rename a field, and give a new one a default.
    """

    what: str  # Follows the count, as in "3 rows | in sheet 'Plan2' | were not loaded".
    what_in_portuguese: str  # The same, as in "3 linhas | da aba 'Plan2' | não foram carregadas".
    count: int
    remedy: str  # A sentence in English, without its full stop.
    unit: Literal["row", "cell"] = "row"
    is_misread: bool = False  # It was loaded, but perhaps with wrong values.
    days: tuple[date, ...] = ()  # The days that its rows seem to have. They are doubted too.

    def summary(self, file: str) -> str:
        left_out = "was not loaded" if self.count == 1 else "were not loaded"
        outcome = "may be misread" if self.is_misread else left_out
        return f"{file}: {counted(self.count, self.unit)} {self.what} {outcome}. {self.remedy}."

    def notice(self, file: str) -> str:
        """Write the sentence for business readers."""
        noun = "linha" if self.unit == "row" else "célula"
        if self.count == 1:
            outcome = "pode ter valor errado" if self.is_misread else "não foi carregada"
        else:
            noun += "s"
            outcome = "podem ter valor errado" if self.is_misread else "não foram carregadas"
        count = f"{self.count:,}".replace(",", ".")
        return f"No arquivo {file}, {count} {noun} {self.what_in_portuguese} {outcome}."


def unread_key(digest: str) -> str:
    """Make a finding's key that tells an unread part from a file that could not be read at all."""
    return _KEY_PREFIX + digest


def is_unread_key(key: str) -> bool:
    return key.startswith(_KEY_PREFIX)
