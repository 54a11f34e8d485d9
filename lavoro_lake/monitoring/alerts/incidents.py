"""The incidents that are open now. Pure: it reads only the lake's records and the clock."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import ONE_DAY, day_of, span, start_of
from lavoro_lake.model.incident import Incident, Kind, Level
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.phrases import command
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.alerts.signs import Sign, signs_of
from lavoro_lake.monitoring.alerts.wording import words_for
from lavoro_lake.monitoring.freshness import Freshness, freshness, last_occurrence
from lavoro_lake.records.attempt import State, States

WHOLE_LAKE = "lake"


def first_recent_day(settings: Settings, now: datetime) -> date:
    return day_of(now, settings.timezone) - timedelta(settings.alerts.recent_days)


def open_incidents(
    catalog: Catalog, states: States, now: datetime, stopped: Collection[str] = ()
) -> list[Incident]:
    """`stopped` names the companies whose ingestion is switched off."""
    if not any(states.values()):
        return []  # A lake that has never loaded is being set up.
    settings = catalog.home.settings
    first_day = first_recent_day(settings, now)
    since = start_of(first_day, settings.timezone)
    grouped: dict[tuple[Kind, str], list[Sign]] = {}
    for table in catalog.tables.values():
        for sign in signs_of(table, states, since, first_day):
            grouped.setdefault((sign.kind, sign.subject), []).append(sign)
    # Each incident, with the days that it keeps from being published.
    found = [
        (_incident(catalog, states, signs), [s.attempt.day for s in signs if s.blocks])
        for signs in grouped.values()
    ]
    if missed := _missed(catalog, states, now, stopped):
        found.append((missed, list(missed.days)))
    stale = [each for each in freshness(catalog, states, now) if each.level]
    unexplained = {each.table: each for each in stale}
    incidents = []
    for incident, blocked in found:
        caused = [each for each in stale if _is_caused_by(each, incident, blocked)]
        incidents.append(_with_stale_tables(incident, caused, settings.timezone))
        for each in caused:
            unexplained.pop(each.table, None)
    if unexplained:
        incidents.append(_stale(list(unexplained.values()), stopped, settings.timezone))
    return incidents


def reach(catalog: Catalog, roots: Collection[AnyTable]) -> tuple[TableId, ...]:
    """List the tables, then all that read them."""
    after = [table for table in catalog.with_downstream(roots) if table not in roots]
    return tuple(table.id for table in [*catalog.ordered(roots), *after])


def _incident(catalog: Catalog, states: States, signs: Sequence[Sign]) -> Incident:
    signs = sorted(signs, key=lambda sign: sign.attempt.day)
    kind, words = signs[0].kind, words_for(signs)
    tables = reach(catalog, {sign.table for sign in signs})
    blocked = {sign.attempt.day for sign in signs if sign.blocks}
    partial = [
        table
        for table in tables
        for known in [states.get(table, {})]
        if any(day in known and known[day].last.state is State.PARTIAL for day in blocked)
    ]
    without = [f"Publicadas como parciais, sem estes dados: {pt.listing(partial)}."]
    return Incident(
        kind=kind,
        subject=signs[0].subject,
        # A source that has lost a required column will not mend by itself.
        level=Level.CRITICAL if kind is Kind.SCHEMA_DRIFT and blocked else Level.WARNING,
        symptom=words.symptom,
        details=(*words.details, *(without if partial else ())),
        steps=tuple(words.steps),
        tables=tables,
        days=tuple(dict.fromkeys(sign.attempt.day for sign in signs)),
        scope=frozenset(words.scope),
        lapses_on=None if blocked else _lapses_on(signs, catalog.home.settings),
    )


def _lapses_on(signs: Sequence[Sign], settings: Settings) -> date | None:
    if signs[0].kind in (Kind.SCHEMA_DRIFT, Kind.CLOSED_MONTH):
        return None
    last = signs[-1].attempt.day
    if signs[0].kind is Kind.PARTIAL_DAY:
        built = (sign.attempt.finished_at for sign in signs)
        last = max((day_of(at, settings.timezone) for at in built if at), default=last)
    return last + timedelta(settings.alerts.recent_days + 1)


def _missed(
    catalog: Catalog, states: States, now: datetime, stopped: Collection[str]
) -> Incident | None:
    settings = catalog.home.settings
    allowed = timedelta(minutes=settings.alerts.load_minutes)
    scheduled = last_occurrence(settings.load_time, now - allowed, settings.timezone)
    due = day_of(scheduled, settings.timezone) - ONE_DAY

    def is_missed(table: AnyTable, day: date) -> bool:
        state = states.get(table.id, {}).get(day)
        if state is None:
            return day >= settings.start_date and table.is_active(day)
        began = state.last.started_at
        early = began is not None and began < start_of(day + ONE_DAY, settings.timezone)
        return early and table.id.layer is Layer.BRONZE

    resting = _resting(catalog.tables.values(), stopped)
    tables = [t for t in catalog.tables.values() if t not in resting and is_missed(t, due)]
    if not tables:
        return None
    recent = span(first_recent_day(settings, now), due)
    days = [day for day in recent if any(is_missed(table, day) for table in tables)]
    return Incident(
        kind=Kind.MISSED_LOAD,
        subject=WHOLE_LAKE,
        symptom=f"Faltam os dados de {pt.days(days)}: a carga diária não foi concluída",
        details=(f"Ela estava marcada para {pt.instant(scheduled, settings.timezone)}.",),
        steps=(
            "Veja na UI se carga_diaria_agendada está ligada, e se há um run parado ou na fila.",
            f"Carregue os dias: {command('run', [], days)}",
        ),
        tables=reach(catalog, set(tables)),
        days=tuple(days),
    )


def _resting(tables: Collection[AnyTable], stopped: Collection[str]) -> set[AnyTable]:
    """Find the tables that are not loaded while these companies are switched off."""
    if all(table.company.name in stopped for table in tables if table.company):
        return set(tables)
    resting: set[AnyTable] = set()
    for table in tables:
        daily = table.daily_inputs
        if (table.company and table.company.name in stopped) or (
            daily and resting.issuperset(daily)
        ):
            resting.add(table)
    return resting


def _is_caused_by(stale: Freshness, incident: Incident, blocked: Collection[date]) -> bool:
    newest = stale.newest_day or date.min
    return any(day >= newest for day in blocked) and stale.table.id in incident.tables


def _with_stale_tables(incident: Incident, stale: Sequence[Freshness], timezone: str) -> Incident:
    """A stale table is told as an effect of its cause, which it may make critical."""
    critical = any(each.level is Level.CRITICAL for each in stale)
    return incident.model_copy(
        update={
            "level": Level.CRITICAL if critical else incident.level,
            "details": (*incident.details, *pt.at_most(_ages(stale, timezone), 5)),
        }
    )


def _stale(stale: Sequence[Freshness], stopped: Collection[str], timezone: str) -> Incident:
    names = [str(each.table.id) for each in stale]
    off = sorted(name.upper() for name in stopped)
    what = f"{names[0]} está desatualizada" if len(names) == 1 else "Tabelas desatualizadas"
    return Incident(
        kind=Kind.STALE_TABLE,
        subject=WHOLE_LAKE,
        level=Level.CRITICAL if any(s.level is Level.CRITICAL for s in stale) else Level.WARNING,
        symptom=f"{what} no Data Lake",
        details=(
            *pt.at_most(_ages(stale, timezone), 50),
            *([f"A ingestão está desligada para {pt.listing(off)}."] if off else []),
        ),
        steps=(
            "Veja na UI se os agendamentos estão ligados, e os logs dos últimos runs.",
            "Teste o acesso às origens: lavoro doctor",
            "Veja os dias que faltam, e como carregá-los: lavoro status",
        ),
        tables=tuple(each.table.id for each in stale),
        scope=frozenset(names),
    )


def _ages(stale: Sequence[Freshness], timezone: str) -> list[str]:
    lines = []
    for each in sorted(stale, key=lambda each: each.level is not Level.CRITICAL):
        label, limit = (
            ("CRÍTICO", each.sla.critical)
            if each.level is Level.CRITICAL
            else ("AVISO", each.sla.warn)
        )
        when = "nunca foi carregada"
        if each.updated_at and each.newest_day:
            when = (
                f"última atualização em {pt.instant(each.updated_at, timezone)} "
                f"({pt.count(int(_hours(each.age)), 'hora', 'horas')} antes da verificação), "
                f"com dados até {pt.day(each.newest_day)}"
            )
        lines.append(f"{label} (> {_hours(limit):g} h): {each.table.id}, {when}.")
    return lines


def _hours(length: timedelta) -> float:
    return length / timedelta(hours=1)
