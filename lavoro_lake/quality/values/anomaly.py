"""One way in which a day departs from its table's history, and how it is put in words."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple, Self

from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.phrases import counted, printable
from lavoro_lake.records.attempt import Finding
from lavoro_lake.records.check_details import Details


class AnomalyKind(StrEnum):
    """The kinds, most telling first."""

    COPIED = "DIA_REPETIDO"
    TYPICAL = "VALOR_TIPICO"
    NEGATIVE = "SINAL"
    REPEATED = "LINHAS_REPETIDAS"
    GARBLED = "TEXTO_CORROMPIDO"
    BLANK = "COLUNA_VAZIA"
    CONSTANT = "COLUNA_CONSTANTE"
    NEW_CODE = "CODIGO_NOVO"
    TYPICAL_WITHIN = "VALOR_TIPICO_NO_GRUPO"
    LARGEST = "MAIOR_VALOR"
    VANISHED = "VALOR_SUMIU"
    MIX = "PROPORCAO"


class Anomaly(Details):
    kind: AnomalyKind
    column: str | None = None
    value: str | None = None  # Of the column.
    observed: float = 0  # An amount or a share, as the kind's sentence says.
    expected: float = 0
    rows: int  # The rows involved, and their amount where it is known.
    amount: Decimal | None = None
    other_day: date | None = None
    never_happens: bool = False  # No trusted day has come near it, so it may hold the day.

    def of_sample(self, sampled: int, rows: int) -> Self:
        """Scale its rows up, if its column was measured on a sample of the day."""
        scaled = {"rows": round(self.rows * rows / sampled), "amount": None}
        return self if sampled == rows else self.model_copy(update=scaled)

    @property
    def sentence(self) -> str:
        """Describe it for engineers."""
        spell = "{:,.2f}" if _WORDS[self.kind].is_amount else "{:.0%}"
        text = _WORDS[self.kind].english.format(
            column=self.column,
            value=f'"{printable(self.value or "")}"',
            observed=spell.format(self.observed),
            expected=spell.format(self.expected),
            day=self.other_day,
        )
        worth = "" if self.amount is None else f", worth {self.amount:,.2f}"
        return f"{text} ({counted(self.rows, 'row')}{worth})."

    @property
    def finding(self) -> Finding:
        words = _WORDS[self.kind]

        def spell(figure: float) -> str:
            return pt.money(figure) if words.is_amount else f"{pt.number(100 * figure)}%"

        text = words.portuguese.format(
            column=self.column,
            value=f'"{printable(self.value or "")}"',
            observed=spell(self.observed),
            expected=spell(self.expected),
            day=self.other_day and pt.day(self.other_day),
        )
        worth = "" if self.amount is None else f", {pt.money(self.amount)}"
        cause = f"{text} ({pt.count(self.rows, 'linha', 'linhas')}{worth})."
        key = digest_of((self.kind.value, self.column, self.value), 12)
        return Finding(words.code, cause, self.amount, key)


class _Words(NamedTuple):
    english: str
    portuguese: str
    is_amount: bool = False
    code: DoubtCode = DoubtCode.UNUSUAL_CONTENT


_AMOUNT = DoubtCode.UNUSUAL_AMOUNT
_WORDS = {
    AnomalyKind.COPIED: _Words(
        "{observed} of the rows are those of {day} under a new date, and {expected} is usual",
        "{observed} das linhas são as de {day} com outra data, e o habitual é {expected}",
    ),
    AnomalyKind.TYPICAL: _Words(
        "The typical row's {column} is {observed}, and {expected} is usual",
        "A linha típica tem {column} de {observed}, e o habitual é {expected}",
        True,
        _AMOUNT,
    ),
    AnomalyKind.NEGATIVE: _Words(
        "{column} is negative in {observed} of the rows, and {expected} is usual",
        "{observed} das linhas têm sinal negativo em {column}, e o habitual é {expected}",
        False,
        _AMOUNT,
    ),
    AnomalyKind.REPEATED: _Words(
        "{observed} of the rows are the same as another but for the key, and {expected} is usual",
        "{observed} das linhas só diferem de outra pela chave, e o habitual é {expected}",
    ),
    AnomalyKind.GARBLED: _Words(
        "{column} has garbled accents, as when text is read in the wrong encoding",
        "A coluna {column} tem acentos corrompidos",
    ),
    AnomalyKind.BLANK: _Words(
        "{column} is blank, zero or its default in {observed} of the rows, and {expected} is usual",
        "A coluna {column} está vazia ou zerada em {observed} das linhas, e o habitual é "
        "{expected}",
    ),
    AnomalyKind.CONSTANT: _Words(
        "{column} has a single value, and its most common one usually has {expected} of the rows",
        "A coluna {column} tem um único valor, e o mais comum costuma ter {expected} das linhas",
    ),
    AnomalyKind.NEW_CODE: _Words(
        "{column} has the new value {value}, which no filter on this column names",
        "A coluna {column} tem o valor novo {value}, que nenhum filtro dela prevê",
    ),
    AnomalyKind.TYPICAL_WITHIN: _Words(
        "Where {column} is {value}, the typical amount is {observed}, and {expected} is usual",
        "Em {column} {value}, o valor típico é {observed}, e o habitual é {expected}",
        True,
        _AMOUNT,
    ),
    AnomalyKind.LARGEST: _Words(
        "A row's {column} is {observed}, and no trusted day has had over {expected}",
        "Uma linha tem {column} de {observed}, e o maior já visto é {expected}",
        True,
        _AMOUNT,
    ),
    AnomalyKind.VANISHED: _Words(
        "No row has {column} {value}, which usually has {expected} of them",
        "Nenhuma linha tem {column} {value}, que costuma ter {expected} delas",
    ),
    AnomalyKind.MIX: _Words(
        "{column} is {value} in {observed} of the rows, and {expected} is usual",
        "{observed} das linhas têm {column} {value}, e o habitual é {expected}",
    ),
}
