"""What each reconciliation compared and found. It stays on record once it has been repaired."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from lavoro_lake.model.naming import TableId
from lavoro_lake.records.ctl.control import Control, whole_day
from lavoro_lake.records.ctl.schemas import DAY_COLUMNS, Columns, Declared
from lavoro_lake.records.ctl.table_rows import naming, table_of
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.differences import DIFFERENCES, keep_differences
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Session

_CHECK: Columns = {
    "comparacao_id": ("STRING", "Identifica a comparação de uma tabela com a sua origem."),
    "verificada_em": ("TIMESTAMP", "Quando a origem foi consultada."),
}
_DIFFERENCE: Columns = {
    **_CHECK,
    **DAY_COLUMNS,
    "filial": ("STRING", "Filial; nula se a tabela não tem filiais."),
    "tipo": (
        "STRING",
        "FALTAM ou SOBRAM linhas no lake, há ALTERADAS, ou dia NAO_CARREGADO. Em diferencas, "
        "DESFEITA encerra as anteriores.",
    ),
    "linhas_origem": ("INT64", "Linhas na origem, inclusive as canceladas."),
    "linhas_lake": ("INT64", "Linhas publicadas na bronze."),
    "linhas_alteradas": ("INT64", "Mínimo de linhas alteradas ou canceladas desde a extração."),
    "valor_origem": ("NUMERIC", "Soma do valor principal na origem."),
    "valor_lake": ("NUMERIC", "Soma do valor principal na bronze."),
    "valor_alterado": ("NUMERIC", "Valor que as linhas alteradas tinham no lake, se conhecido."),
    "colunas": ("STRING", "Colunas em que se viu a alteração, separadas por vírgula."),
    "extraida_em": ("TIMESTAMP", "Extração que o lake mostrava; a diferença veio depois dela."),
    "primeiro_carimbo_em": ("TIMESTAMP", "Primeiro carimbo das linhas que o lake não tinha."),
    "ultimo_carimbo_em": ("TIMESTAMP", "Último carimbo das linhas que o lake não tinha."),
}
TABLES: Declared = {
    DIFFERENCES: ("Cada diferença entre origem e lake, por dia e filial.", _DIFFERENCE),
    "comparacoes": (
        "Cada comparação de uma tabela com a sua origem, mesmo que nada difira.",
        {
            **_CHECK,
            **{name: DAY_COLUMNS[name] for name in ("camada", "projeto", "tabela")},
            "data_inicial": ("DATE", "Primeiro dia comparado."),
            "data_final": ("DATE", "Último dia comparado."),
            "dias_a_recarregar": ("STRING", "JSON com os dias cuja origem mudou."),
            "agendada_flag": ("BOOL", "Um sensor recarrega esses dias."),
            "falha": ("STRING", "Por que a origem não pôde ser lida por inteiro."),
        },
    ),
}
VIEWS: Declared = {
    "reconciliacao": (
        "As diferenças encontradas, e quando o dia de cada uma foi recarregado.",
        _DIFFERENCE
        | {
            "recarregada_em": ("TIMESTAMP", "Publicação seguinte do dia na bronze, se houve."),
            "desfeita_em": ("TIMESTAMP", "Quando a origem voltou a bater com o lake, sem recarga."),
        },
    )
}


class DifferenceKind(StrEnum):
    MISSING = "FALTAM"
    EXTRA = "SOBRAM"
    CHANGED = "ALTERADAS"
    NOT_LOADED = "NAO_CARREGADO"
    UNDONE = "DESFEITA"  # Only stored: it ends the differences before it.


@dataclass(frozen=True)
class Difference:
    table: TableId
    day: date
    branch: str
    kind: DifferenceKind
    source: Tally
    lake: Tally
    changed: Tally  # The rows that are on both sides but unlike, as the lake had them.
    columns: tuple[str, ...]
    checked_at: datetime
    extracted_at: datetime | None = None
    # The first and the last change mark among the rows that the lake lacked.
    stamps: tuple[datetime, datetime] | None = None
    reloaded_at: datetime | None = None
    undone_at: datetime | None = None  # When the source was seen to agree again, by itself.

    @property
    def place(self) -> tuple[object, ...]:
        """Give what stays the same as a difference grows."""
        return (self.table, self.day, self.branch, self.extracted_at)

    @property
    def is_open(self) -> bool:
        return not (self.reloaded_at or self.undone_at)

    @property
    def finding(self) -> tuple[object, ...]:
        """Give what is the same when a later check finds this same difference."""
        return (*self.place, self.source, self.lake, self.changed, self.columns, self.stamps)

    @property
    def is_stamped(self) -> bool:
        """A stamp older than the extraction that missed the row does not say when it arrived."""
        return bool(self.stamps and (not self.extracted_at or self.stamps[0] > self.extracted_at))

    @property
    def arrival(self) -> tuple[datetime | None, datetime]:
        """Give the instants between which the source changed."""
        if self.stamps and self.is_stamped:
            return self.stamps
        return self.extracted_at, self.checked_at


@dataclass(frozen=True)
class Comparison:
    id: str
    table: TableId
    checked_at: datetime
    first: date
    last: date
    reload: tuple[date, ...] = ()  # The days that extracting again would change.
    scheduled: bool = False
    fault: str = ""


def count(control: Control, session: Session) -> int:
    """Count the comparisons. While the count stands still, nothing new has been found."""
    if not control.exists(session, "comparacoes"):
        return 0
    return int(session.rows(control.sql("records/ctl/comparisons_count"))[0]["records"])


def read_checks(control: Control, session: Session, since: datetime) -> list[Comparison]:
    return defer_checks(control, session, since)()


def defer_checks(
    control: Control, session: Session, since: datetime
) -> Callable[[], list[Comparison]]:
    if not control.exists(session, "comparacoes"):
        return list
    query = control.sql("records/ctl/comparisons", since=whole_day(since))
    found = session.defer(query, ["verificada_em", "comparacao_id"])
    return lambda: [_comparison(row) for row in found.rows if row["verificada_em"] >= since]


def defer_differences(
    control: Control,
    session: Session,
    tables: Collection[TableId] | None = None,
    days: Collection[date] | None = None,
    *,
    since: datetime | None = None,
    open_only: bool = False,
) -> Callable[[], list[Difference]]:
    """Read, for each day, branch and extraction, the latest difference that was found."""
    if not control.exists(session, "reconciliacao") or not (tables is None or tables):
        return list
    first = since and whole_day(since)
    found = session.defer(
        control.sql(
            "records/ctl/differences", tables=tables, days=days, since=first, open=open_only
        )
    )
    return lambda: sorted(
        (_difference(row) for row in found.rows if not since or row["verificada_em"] >= since),
        key=lambda each: (each.table.name, each.day, each.branch, each.checked_at),
    )


def open_differences(
    control: Control, session: Session, tables: Collection[TableId]
) -> list[Difference]:
    """Read those that make a published day wrong. A day never loaded is in its table's states."""
    found = defer_differences(control, session, tables, open_only=True)()
    return [each for each in found if each.kind is not DifferenceKind.NOT_LOADED]


def record(
    control: Control,
    store: BronzeStore,
    session: Session,
    check: Comparison,
    found: Sequence[Difference],
    in_full: Collection[date] = (),
    outdated_loads: Mapping[date, datetime] | None = None,
) -> None:
    """Append the comparison and its news. On the days compared `in_full`, it missed nothing.

    A difference is news again if a held load came after it and differs from the source too.
    Otherwise releasing that load would count as its repair.
    """
    control.ensure(session)
    days = {*in_full, *(difference.day for difference in found)}
    earlier = defer_differences(control, session, [check.table], days)() if days else []
    shared = {
        "comparacao_id": check.id,
        "verificada_em": check.checked_at,
        **naming(check.table),
    }
    row = {
        "data_inicial": check.first,
        "data_final": check.last,
        "dias_a_recarregar": json.dumps([day.isoformat() for day in check.reload]),
        "agendada_flag": check.scheduled,
        "falha": check.fault or None,
    }
    changes = [control.append(session, "comparacoes", [shared | row])]
    if news := [
        shared | _row(each) for each in _news(earlier, found, in_full, outdated_loads or {})
    ]:
        # The copy first, so that a kill can only leave a rebuilt lake with one doubt too many.
        keep_differences(store, check.table, shared | row, news)
        changes.append(control.append(session, DIFFERENCES, news))
    session.commit(changes, control.sql("records/ctl/comparisons_count", new=check.id))


def _news(
    earlier: Sequence[Difference],
    found: Sequence[Difference],
    in_full: Collection[date],
    outdated_loads: Mapping[date, datetime],
) -> list[Difference]:
    """A difference keeps the time when it was first seen, and ends when it is seen no more."""
    known = {
        each.finding
        for each in earlier
        if not each.undone_at and each.checked_at >= outdated_loads.get(each.day, each.checked_at)
    }
    places = {each.place for each in found}
    gone = [d for d in earlier if d.is_open and d.day in in_full and d.place not in places]
    ended = [
        replace(
            each,
            kind=DifferenceKind.UNDONE,
            source=each.lake,
            changed=Tally(),
            columns=(),
            stamps=None,
        )
        for each in gone
    ]
    return [*(each for each in found if each.finding not in known), *ended]


def _row(difference: Difference) -> dict[str, Any]:
    first, last = difference.stamps or (None, None)
    return {
        "data_particao": difference.day,
        "filial": difference.branch or None,
        "tipo": difference.kind.value,
        "linhas_origem": difference.source.rows,
        "linhas_lake": difference.lake.rows,
        "linhas_alteradas": difference.changed.rows,
        "valor_origem": difference.source.amount,
        "valor_lake": difference.lake.amount,
        "valor_alterado": difference.changed.amount,
        "colunas": ", ".join(difference.columns) or None,
        "extraida_em": difference.extracted_at,
        "primeiro_carimbo_em": first,
        "ultimo_carimbo_em": last,
    }


def _comparison(row: Mapping[str, Any]) -> Comparison:
    return Comparison(
        row["comparacao_id"],
        table_of(row),
        row["verificada_em"],
        row["data_inicial"],
        row["data_final"],
        tuple(map(date.fromisoformat, json.loads(row["dias_a_recarregar"]))),
        row["agendada_flag"],
        row["falha"] or "",
    )


def _difference(row: Mapping[str, Any]) -> Difference:
    stamps = (row["primeiro_carimbo_em"], row["ultimo_carimbo_em"])
    return Difference(
        table=table_of(row),
        day=row["data_particao"],
        branch=row["filial"] or "",
        kind=DifferenceKind(row["tipo"]),
        source=Tally(row["linhas_origem"], row["valor_origem"]),
        lake=Tally(row["linhas_lake"], row["valor_lake"]),
        changed=Tally(row["linhas_alteradas"], row["valor_alterado"]),
        columns=tuple(filter(None, (row["colunas"] or "").split(", "))),
        checked_at=row["verificada_em"],
        extracted_at=row["extraida_em"],
        stamps=stamps if all(stamps) else None,
        reloaded_at=row["recarregada_em"],
        undone_at=row["desfeita_em"],
    )
