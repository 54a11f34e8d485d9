"""Masks personal data and hidden columns in profiles, checks, logs and alerts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from stdnum.br import cpf

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.warehouse.quoting import Sql, literal

MASK = "•••"
HIDDEN = "COLUNA_OCULTA"
EXAMPLES = 5
EXAMPLE_LENGTH = 60

# In the syntax that Python and BigQuery share.
CPF_SHAPE = r"\d{3}[. ]?\d{3}[. ]?\d{3}[-. /]?\d{2}"
EMAIL_SHAPE = r"[\w.%+-]{1,64}@[\w-]+\.[\w.-]*\w"
# In a file with no header, a CPF becomes the name of a column, in snake case.
_CPF = re.compile(rf"(?<!\d)({CPF_SHAPE}|(?:\d{{3}}_){{3}}\d\d)(?!\d)(?=([.,]\d)?)")
_EMAIL = re.compile(EMAIL_SHAPE)
_PERSONAL_NAME = re.compile(
    r"(?i)(^|_)(cpf|cgc|rg|pis|cnh|e_?mail|tel|telefone|fone|celular|whatsapp|endereco|logradouro"
    r"|nascimento|nasc|salario|senha)(_|$)"
    r"|^(nome|name)(_(d[oa]_)?(completo|cliente|funcionario|colaborador|contato|mae|pai))?$"
)


@dataclass(frozen=True)
class Privacy:
    """The names of a table's personal, hidden and declared columns, in lower case."""

    pii: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    declared: frozenset[str] = frozenset()

    @property
    def has_marks(self) -> bool:
        return bool(self.pii or self.hidden)

    def hides(self, column: str) -> bool:
        return column.lower() in self.hidden

    def masks(self, column: str) -> bool:
        """Tell whether the column's values must be masked.

        Nobody has reviewed an undeclared column, so it is masked if the table has any personal or
        hidden column, or if its name sounds personal.
        """
        name = column.lower()
        if name in self.pii or name in self.hidden:
            return True
        return name not in self.declared and (self.has_marks or sounds_personal(name))

    def without_hidden(self, text: str) -> str:
        for name in sorted(self.hidden, key=len, reverse=True):
            text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", HIDDEN, text)
        return text

    def redact(self, message: str) -> str:
        return scrub(self.without_hidden(message))

    def without_values(self, error: str) -> str:
        """Cut a warehouse error before the value that it quotes, which may be from any column."""
        if not self.has_marks:
            return scrub(error)
        cause = re.sub(r"^[\w ]+ Error: ", "", error)
        before = re.split(r"""['"`:(\[]|(?<![\w.])-?\d""", cause, maxsplit=1)[0]
        return f"{before.strip()} {MASK} (the table holds personal data, so the value is masked)"


def privacy_of(table: AnyTable, others: Iterable[AnyTable] = ()) -> Privacy:
    """Collect the pii and hidden marks of a table, its inputs, and the `others` that read it.

    A mark follows a column's name from layer to layer, so that it need only be written once.
    """
    readers = [other for other in others if any(read.table is table for read in other.inputs)]
    marks = [_inherited(table), *map(_own, readers)]
    return _combine(marks, table)


@lru_cache(maxsize=1024)
def _inherited(table: AnyTable) -> Privacy:
    return _combine([_own(table), *(_inherited(read.table) for read in table.inputs)], table)


def _own(table: AnyTable) -> Privacy:
    columns = table.columns.values()
    hidden = [column.name for column in columns if column.hidden]
    hidden += table.declaration.hidden if table.id.layer is Layer.BRONZE else ()
    pii = [column.name for column in columns if column.pii]
    pii += table.declaration.pii if table.id.layer is Layer.BRONZE else ()
    return Privacy(frozenset(map(str.lower, pii)), frozenset(map(str.lower, hidden)))


def _combine(marks: Sequence[Privacy], table: AnyTable) -> Privacy:
    pii = frozenset(name for each in marks for name in each.pii)
    hidden = frozenset(name for each in marks for name in each.hidden)
    revealing = table.declaration.revealing
    pii, hidden = pii | revealing(pii), hidden | revealing(hidden)
    return Privacy(pii, hidden, frozenset(map(str.lower, [*table.columns, *table.shown_columns])))


def sounds_personal(column: str) -> bool:
    return bool(_PERSONAL_NAME.search(column))


def scrub(text: str) -> str:
    """Mask whatever looks like a CPF or an e-mail address, wherever it came from."""
    return scrub_cpf(_EMAIL.sub(MASK, text) if "@" in text else text)


def scrub_cpf(text: str) -> str:
    def masked(found: re.Match[str]) -> str:
        # An amount of a hundred million or more can have eleven digits, as a CPF does.
        is_amount = (found[1].isdigit() and found[2]) or re.fullmatch(r"\d{9}\.\d\d", found[1])
        return found[0] if is_amount and not cpf.is_valid(found[1]) else MASK

    return _CPF.sub(masked, text)


def scrub_json(value: Any) -> Any:
    """Scrub every text in something that JSON can hold."""
    if isinstance(value, dict):
        return {scrub_json(key): scrub_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [scrub_json(item) for item in value]
    return scrub(value) if isinstance(value, str) else value


def example(value: str) -> str:
    """Mask and shorten a value for display. Masking comes first, or half a CPF could show."""
    # Stored as a number, a CPF loses its leading zeros.
    if re.fullmatch(r"[1-9]\d{8,9}", value) and cpf.is_valid(value.zfill(11)):
        return MASK
    text = scrub(value)
    return text if len(text) <= EXAMPLE_LENGTH else f"{text[: EXAMPLE_LENGTH - 1]}…"


def scrubbed(value: str) -> Sql:
    """Build SQL that casts a value to text, and masks what looks like a CPF or an e-mail."""
    pattern = literal(rf"(^|\D){CPF_SHAPE}($|\D)|{EMAIL_SHAPE}")
    masked = literal(rf"\1{MASK}\2")
    return Sql(f"REGEXP_REPLACE(CAST({value} AS STRING), {pattern}, {masked})")
