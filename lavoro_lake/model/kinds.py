"""Gold tables that are more than the rows of each day."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import pandera.pandas as pa

from lavoro_lake.model.contract import Column, contract_of
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.transforms import Gold

COMPANY = "empresa"
VIEW = "visao"
ABSENT = "ausente_flag"
_NEEDS_COMPANY = f"it is judged by company, so its contract needs {COMPANY}"


def unchanged(contract: type[pa.DataFrameModel], source: str) -> dict[str, str]:
    """Return the `origins` of a table that copies a contract's columns from `source`."""
    return {
        name: f"Campo origem: {name} de {source}. Sem alteração. {column.description}"
        for name, column in contract_of(contract).columns.items()
    }


@dataclass(frozen=True, kw_only=True)
class Dimension(Gold):
    """Master data. The template returns each day's snapshot, and the lake keeps the history.

    Type 1 shows the latest values. Type 2 shows one row per version, with the days on which it
    held. Type 3 shows the latest values, and the previous one of each tracked column.
    """

    is_stored_by_day = False
    is_read_whole = True
    fills_missing_days = True
    repeats_rows_each_day = True

    day: str = "data_referencia"
    scd: Literal[1, 2, 3] = 1
    # Whose changes are kept, in types 2 and 3; by default, every column's. Others are overwritten.
    tracked: Sequence[str] = ()

    @property
    def attributes(self) -> list[str]:
        return [name for name in self.columns if name not in (*self.key, self.day)]

    @property
    def followed(self) -> list[str]:
        return list(self.tracked) or [name for name in self.attributes if name != COMPANY]

    @property
    def added(self) -> list[Column]:
        """List the columns that the lake derives from the history."""
        added = [_derived(ABSENT, "BOOL", "sumiu da origem; os valores são os últimos vistos")]
        if self.scd == 2:
            added += [
                _derived("versao_key", "STRING", "a chave e o dia em que a versão foi vista"),
                _derived("data_inicio_vigencia", "DATE", "primeiro dia; 1900-01-01 na primeira"),
                _derived("data_fim_vigencia", "DATE", "último dia; 9999-12-31 na versão atual"),
                _derived("vigente_flag", "BOOL", "é a versão atual"),
            ]
        for name in self.followed if self.scd == 3 else ():
            column = self.columns[name]
            before = _derived(f"{name}_anterior", column.type, f"{name} antes da última mudança")
            when = _derived(f"data_mudanca_{name}", "DATE", f"dia da última mudança de {name}")
            marks: dict[str, Any] = {"nullable": True, "hidden": column.hidden}
            added += [replace(before, pii=column.pii, **marks), replace(when, **marks)]
        return added

    def revealing(self, names: Collection[str]) -> set[str]:
        found = (
            {"versao_key"} if self.scd == 2 and any(k.lower() in names for k in self.key) else set()
        )
        for name in map(str.lower, self.followed if self.scd == 3 else ()):
            if name in names:
                found |= {f"{name}_anterior", f"data_mudanca_{name}"}
        return found

    @property
    def stored_as(self) -> str:
        return f"dimensao_{self.scd}"

    @property
    def history_note(self) -> str:
        return f"History: type {self.scd}."

    @property
    def deciding_columns(self) -> Sequence[str]:
        return [self.day, *self.key, *(self.followed if self.scd == 2 else ())]

    def made_from(self, name: str) -> Sequence[str]:
        if name not in (column.name for column in self.added):
            return [name]
        if name == ABSENT:
            return self.key
        tracked = [c for c in self.followed if name in (f"{c}_anterior", f"data_mudanca_{c}")]
        return tracked or [*self.key, self.day, *self.followed]

    def mistakes(self, table: AnyTable) -> Iterator[str]:
        yield from super().mistakes(table)
        if self.scd not in (1, 2, 3):
            yield f"scd is 1, 2 or 3, and not {self.scd!r}"
        if self.scd == 1 and self.tracked:
            yield "type 1 keeps no history, so remove tracked, or set scd to 2 or 3"
        if self.day in self.key:
            yield f"its key names a member on any day, so leave {self.day} out of it"
        if stray := [name for name in self.tracked if name not in self.attributes]:
            yield f"the tracked {', '.join(stray)} must be in its contract, outside the key"
        else:
            yield from _declared_twice(self)


@dataclass(frozen=True, kw_only=True)
class Generated(Gold):
    """A table that no source feeds, such as a calendar. Each run builds all of it.

    The template reads the columns that `seed` gives as `{{ seed() }}`.
    """

    is_stored_by_day = False
    is_built_whole = True
    is_read_whole = True
    has_seed = True
    repeats_rows_each_day = True

    seed: Callable[[Settings], Mapping[str, Sequence[Any]]]
    # The day under which its rows are checked. The lake adds it, and does not store it.
    day: str = "data_carga"

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        return {**super().columns, self.day: _derived(self.day, "DATE", "dia da carga")}

    @property
    def stored_as(self) -> str:
        return "gerada"

    def shows(self, name: str) -> bool:
        return name != self.day


@dataclass(frozen=True, kw_only=True)
class View(Gold):
    """A view over gold tables. Each day is checked like a table's, and nothing is stored."""

    stores_rows = False
    is_stored_by_day = False
    is_built_whole = True

    # Adds `confiavel_flag` and `ressalvas`: the status of each row's day, as in ctl.publicacao.
    show_status: bool = False

    @property
    def added(self) -> list[Column]:
        trusted = _derived("confiavel_flag", "BOOL", "o dia está publicado e não tem ressalvas")
        doubts = _derived("ressalvas", "STRING", "códigos das ressalvas do dia; veja ctl.ressalvas")
        return [trusted, replace(doubts, nullable=True)] if self.show_status else []

    @property
    def stored_as(self) -> str:
        return VIEW

    def mistakes(self, table: AnyTable) -> Iterator[str]:
        yield from super().mistakes(table)
        if any(read.table.id.layer is not Layer.GOLD for read in table.inputs):
            yield "a view reads only gold tables"
        if self.links:
            yield "a view has no links; declare them on the fact that it reads"


@dataclass(frozen=True, kw_only=True)
class Frozen(Gold):
    """Holds, for each closed month and company, what its template returned at the close."""

    is_stored_by_day = False
    keeps_closed_months = True

    @property
    def stored_as(self) -> str:
        return "congelada"

    @property
    def added(self) -> list[Column]:
        return [
            _derived("mes_fechamento", "STRING", "mês fechado, como 2026-01"),
            _derived("fechado_em", "TIMESTAMP", "instante do fechamento"),
        ]

    def mistakes(self, table: AnyTable) -> Iterator[str]:
        yield from super().mistakes(table)
        yield from _declared_twice(self)
        if COMPANY not in self.columns:
            yield _NEEDS_COMPANY


@dataclass(frozen=True)
class Balance:
    """A check that two SQL expressions have the same sum, for each company and day."""

    name: str
    left: str
    right: str
    description: str


@dataclass(frozen=True, kw_only=True)
class DoubleEntry(Gold):
    """An accounting table. A day on which a balance does not hold is held."""

    is_ledger = True

    balances: Sequence[Balance]

    def mistakes(self, table: AnyTable) -> Iterator[str]:
        yield from super().mistakes(table)
        if COMPANY not in self.columns:
            yield _NEEDS_COMPANY


def _declared_twice(declaration: Gold) -> Iterator[str]:
    for column in declaration.added:
        if column.name in declaration.columns:
            yield f"{column.name} is added by the lake, so leave it out of the contract"


def _derived(name: str, type: str, meaning: str) -> Column:
    return Column(name, type, f"Campo derivado: {meaning}.", nullable=False)
