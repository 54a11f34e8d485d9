"""What may be shown of a table's values, in a profile, a check, a log or an alert."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from stdnum.br import cpf

from lavoro_lake.model.kinds import Dimension
from lavoro_lake.model.sources import Source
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
    """A table's marked columns, in lower case."""

    pii: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    declared: frozenset[str] = frozenset()

    @property
    def has_marks(self) -> bool:
        return bool(self.pii or self.hidden)

    def hides(self, column: str) -> bool:
        return column.lower() in self.hidden

    def masks(self, column: str) -> bool:
        """Nobody has vouched for an undeclared column, so beside personal data it is personal."""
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
        """Cut an engine's error short of the value that it quotes, whose column is unknown."""
        if not self.has_marks:
            return scrub(error)
        cause = re.sub(r"^[\w ]+ Error: ", "", error)
        before = re.split(r"""['"`:(\[]|(?<![\w.])-?\d""", cause, maxsplit=1)[0]
        return f"{before.strip()} {MASK} (the table holds personal data, so the value is masked)"


def privacy_of(table: AnyTable, others: Iterable[AnyTable] = ()) -> Privacy:
    """Gather the marks of a table, of all that it reads, and of those `others` that read it.

    A mark follows a column's name from layer to layer, so that it need only be written once.
    """
    readers = [other for other in others if any(read.table is table for read in other.inputs)]
    marks = [_inherited(table), *map(_own, readers)]
    return _together(marks, table)


@lru_cache(maxsize=1024)
def _inherited(table: AnyTable) -> Privacy:
    return _together([_own(table), *(_inherited(read.table) for read in table.inputs)], table)


def _own(table: AnyTable) -> Privacy:
    columns = table.columns.values()
    hidden = [column.name for column in columns if column.hidden]
    hidden += table.declaration.hidden if isinstance(table.declaration, Source) else ()
    pii = [column.name for column in columns if column.pii]
    pii += table.declaration.pii if isinstance(table.declaration, Source) else ()
    return Privacy(frozenset(map(str.lower, pii)), frozenset(map(str.lower, hidden)))


def _together(marks: Sequence[Privacy], table: AnyTable) -> Privacy:
    pii = frozenset(name for each in marks for name in each.pii)
    hidden = frozenset(name for each in marks for name in each.hidden)
    if isinstance(dimension := table.declaration, Dimension):
        pii, hidden = pii | dimension.revealing(pii), hidden | dimension.revealing(hidden)
    return Privacy(pii, hidden, frozenset(map(str.lower, [*table.columns, *table.shown_columns])))


def sounds_personal(column: str) -> bool:
    return bool(_PERSONAL_NAME.search(column))


def scrub(text: str) -> str:
    """Mask whatever looks like a CPF or an e-mail address, wherever it came from."""

    def masked(found: re.Match[str]) -> str:
        # From a hundred million, an amount has eleven digits with its centavos or without them.
        is_amount = (found[1].isdigit() and found[2]) or re.fullmatch(r"\d{9}\.\d\d", found[1])
        return found[0] if is_amount and not cpf.is_valid(found[1]) else MASK

    return _CPF.sub(masked, _EMAIL.sub(MASK, text) if "@" in text else text)


def scrub_facts(facts: Any) -> Any:
    """Scrub every text in something that JSON can hold."""
    if isinstance(facts, dict):
        return {scrub_facts(key): scrub_facts(value) for key, value in facts.items()}
    if isinstance(facts, list | tuple):
        return [scrub_facts(item) for item in facts]
    return scrub(facts) if isinstance(facts, str) else facts


def example(value: str) -> str:
    """Make one value fit to show. It is cut last, or half a CPF would get through."""
    # Stored as a number, a CPF loses its leading zeros.
    if re.fullmatch(r"[1-9]\d{8,9}", value) and cpf.is_valid(value.zfill(11)):
        return MASK
    text = scrub(value)
    return text if len(text) <= EXAMPLE_LENGTH else f"{text[: EXAMPLE_LENGTH - 1]}…"


def scrubbed(value: str) -> Sql:
    """Spell a value as text in SQL, with whatever looks like a CPF or an address masked."""
    pattern = literal(rf"(^|\D){CPF_SHAPE}($|\D)|{EMAIL_SHAPE}")
    masked = literal(rf"\1{MASK}\2")
    return Sql(f"REGEXP_REPLACE(CAST({value} AS STRING), {pattern}, {masked})")
