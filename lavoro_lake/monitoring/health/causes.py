"""Where each doubt begins, and what to do about it. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.health.marks import Mark, Marks
from lavoro_lake.monitoring.health.verdict import passing_on
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records.attempt import Attempt, State

_MOST_JOBS = 6  # In one command.
_MEASURES = {"LINHAS": ", em linhas", "VALOR": ", em valor"}


@dataclass(frozen=True)
class Step:
    text: str
    command: str = ""


@dataclass(frozen=True)
class Cause:
    """Where a trouble begins. What merely inherits it is in `reaches`."""

    mark: Mark
    tables: Sequence[AnyTable]
    days: Sequence[date]
    reaches: Sequence[AnyTable]  # In gold.
    is_pressing: bool  # An unusual volume that is over can wait.
    title: str
    figures: Sequence[str]
    steps: Sequence[Step]
    technical: Sequence[str]  # The records' own messages, which are in English.


def causes_of(catalog: Catalog, marks: Marks, planner: Planner, day: date) -> list[Cause]:
    """List those that strike `day` first, then the worst, then the latest."""
    grouped: dict[tuple[Mark, str], dict[AnyTable, list[date]]] = {}
    for table, days in marks.items():
        for struck, mark in days.items():
            if mark is not Mark.PUBLISHED and not _is_inherited(table, struck, marks, planner):
                # An outage is one cause, however many tables it stops.
                shared = {Mark.MISSING: "", Mark.STALE: "", Mark.FAILED: table.job}
                key = (mark, shared.get(mark, str(table.id)))
                grouped.setdefault(key, {}).setdefault(table, []).append(struck)
    causes = [_cause(catalog, planner, key[0], struck, day) for key, struck in grouped.items()]
    return sorted(causes, key=lambda c: (day in c.days, c.mark.gravity, c.days[-1]), reverse=True)


def _is_inherited(table: AnyTable, day: date, marks: Marks, planner: Planner) -> bool:
    mark = marks[table][day]
    above = [marks[read.table].get(day, Mark.PUBLISHED) for read in table.inputs]
    if mark in (Mark.MISSING, Mark.STALE):
        return any(each in (Mark.MISSING, Mark.STALE, Mark.FAILED) for each in above)
    state = planner.state(table, day)
    if mark in (Mark.UNUSUAL, Mark.DIFFERS) or state is None:
        return False
    explained = any(each.is_unusable or each is Mark.PARTIAL for each in above)
    explained |= any(read.reading is Reading.HISTORY for read in table.inputs)
    return explained and planner.gate(table, day).state is state.last.state


def _cause(
    catalog: Catalog, planner: Planner, mark: Mark, struck: dict[AnyTable, list[date]], judged: date
) -> Cause:
    tables = list(struck)
    days = sorted({day for own in struck.values() for day in own})
    states = (planner.state(t, day) for t in tables for day in sorted(struck[t], reverse=True))
    attempts = [state.last for state in states if state]
    fed = _fed_by(catalog, tables)
    reaches = [table for table in fed if table.id.layer is Layer.GOLD]
    # A run loads what its tables depend on, so naming the last ones mends the whole way down.
    read = {each.table for table in fed for each in table.inputs}
    ends = [table for table in fed if table not in read]
    return Cause(
        mark,
        tables,
        days,
        reaches,
        mark is not Mark.UNUSUAL or judged in days,
        _TITLES[mark].format(_who(tables)),
        _figures(mark, attempts),
        _steps(mark, tables, ends, days, attempts),
        _technical(mark, attempts),
    )


def _fed_by(catalog: Catalog, tables: Collection[AnyTable]) -> list[AnyTable]:
    fed = set(tables)
    for table in catalog.tables.values():
        if fed.intersection(passing_on(table)):
            fed.add(table)
    return catalog.ordered(fed)


_TITLES = {
    Mark.FAILED: "A carga de {} falhou",
    Mark.HELD: "A publicação de {} está retida",
    Mark.DIFFERS: "A origem de {} mudou depois da carga",
    Mark.MISSING: "Falta carregar {}",
    Mark.STALE: "Falta atualizar {} com os dados mais recentes",
    Mark.PARTIAL: "Falta parte dos dados de {}",
    Mark.UNUSUAL: "O volume de {} fugiu do habitual",
}


def _who(tables: Sequence[AnyTable]) -> str:
    if len(tables) == 1:
        return tables[0].id.name
    companies = {table.company.name.upper() if table.company else "" for table in tables}
    owner = companies.pop() if len(companies) == 1 else ""
    return f"{len(tables)} tabelas de {owner}".removesuffix(" de ")


def _named(tables: Sequence[AnyTable]) -> Sequence[object]:
    """Name one table, or else their jobs, or else nothing, which means the whole lake."""
    jobs = sorted({table.job for table in tables})
    return tables if len(tables) == 1 else jobs if len(jobs) <= _MOST_JOBS else []


def _technical(mark: Mark, attempts: Sequence[Attempt]) -> list[str]:
    if mark not in (Mark.FAILED, Mark.HELD, Mark.PARTIAL):
        return []
    messages = (attempt.message for attempt in attempts if attempt.state is not State.PUBLISHED)
    return list(dict.fromkeys(filter(None, messages)))[:3]


def _figures(mark: Mark, attempts: Sequence[Attempt]) -> list[str]:
    if mark is Mark.PARTIAL:
        amount = sum((attempt.missing_amount for attempt in attempts), Decimal(0))
        absent = sorted({name.upper() for a in attempts for name in a.missing_companies})
        return [
            *([f"Ficaram de fora {pt.money(amount)}."] if amount else []),
            *([f"Empresas que faltam: {pt.listing(absent)}."] if absent else []),
        ]
    if mark not in (Mark.HELD, Mark.UNUSUAL):
        return []
    found = []
    for attempt in attempts[:3]:
        for check in attempt.checks:
            if not check.passed and (check.holds or check.name == VOLUME):
                branch = f", filial {check.facts['branch']}" if "branch" in check.facts else ""
                measure = _MEASURES.get(check.facts.get("measure", ""), "")
                reason = check.facts.get("reason", f"Não passou na verificação {check.name}.")
                found.append(f"{pt.day(attempt.day)}{branch}{measure}: {reason}")
    return found


def _steps(
    mark: Mark,
    tables: Sequence[AnyTable],
    ends: Sequence[AnyTable],
    days: Sequence[date],
    attempts: Sequence[Attempt],
) -> list[Step]:
    reload = command("run", _named(ends), days)
    latest = attempts[0] if attempts else None
    checks = latest.checks if latest else ()
    release = next((str(c.facts["release"]) for c in checks if "release" in c.facts), "")
    if mark is Mark.FAILED:
        return [
            Step("Veja a causa no detalhe técnico, e teste o acesso às origens:", "lavoro doctor"),
            Step("Corrigida a causa, carregue de novo:", reload),
        ]
    if mark is Mark.HELD and release:
        return [
            Step("Confira o dia na origem. Se faltavam dados, carregue de novo:", reload),
            Step("Se o movimento foi mesmo esse, libere o dia:", release),
        ]
    if mark is Mark.UNUSUAL:
        accept = f'lavoro release {tables[0].id} {days[-1]} --reason "motivo"'
        return [Step("Confira o dia na origem. Se o movimento foi mesmo esse, aceite-o:", accept)]
    if mark is Mark.DIFFERS:
        return [Step("Traga as mudanças:", command("reconcile", _named(tables), days, "--repair"))]
    if mark in (Mark.HELD, Mark.PARTIAL):
        return [
            Step("Corrija na origem o que o detalhe técnico aponta, e carregue de novo:", reload)
        ]
    return [Step("Se não há uma carga em andamento, rode:", reload)]
