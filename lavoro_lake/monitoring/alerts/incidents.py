"""Works out the open incidents from the lake's records and the time. It does no I/O."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.days import ONE_DAY, day_of, span, start_of
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.incident import Incident, IncidentKind, Level
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import command
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.alerts.symptoms import Symptom, symptoms_of
from lavoro_lake.monitoring.alerts.wording import text_for
from lavoro_lake.records.attempt import State, States
from lavoro_lake.status.freshness import Freshness, freshness, last_occurrence
from lavoro_lake.status.lake_status import LakeStatus

WHOLE_LAKE = "lake"


def first_recent_day(settings: Settings, now: datetime) -> date:
    return day_of(now, settings.timezone) - timedelta(settings.alerts.recent_days)


def open_incidents(
    catalog: Catalog,
    status: LakeStatus,
    states: States,
    now: datetime,
    stopped: Collection[str] = (),
) -> list[Incident]:
    """Return one incident for each root cause.

    `states` has the figures behind the `status`. `stopped` names the companies switched off.
    """
    if not any(states.values()):
        return []  # A lake that has never loaded is being set up.
    settings = catalog.home.settings
    first_day = first_recent_day(settings, now)
    since = start_of(first_day, settings.timezone)
    grouped: dict[tuple[IncidentKind, str], list[Symptom]] = {}
    for table in catalog.tables.values():
        for symptom in symptoms_of(table, status, states, since, first_day):
            grouped.setdefault((symptom.kind, symptom.subject), []).append(symptom)
    # Each incident, with the days that it keeps from being published.
    found = [
        (_incident(catalog, status, symptoms), [s.attempt.day for s in symptoms if s.blocks])
        for symptoms in grouped.values()
    ]
    if missed := _missed(catalog, status, now, stopped):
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


def affected_tables(catalog: Catalog, roots: Collection[AnyTable]) -> tuple[TableId, ...]:
    """List the root tables, then every table downstream of them."""
    after = [table for table in catalog.with_downstream(roots) if table not in roots]
    return tuple(table.id for table in [*catalog.ordered(roots), *after])


def _incident(catalog: Catalog, status: LakeStatus, symptoms: Sequence[Symptom]) -> Incident:
    symptoms = sorted(symptoms, key=lambda symptom: symptom.attempt.day)
    kind, text = symptoms[0].kind, text_for(symptoms)
    tables = affected_tables(catalog, {symptom.table for symptom in symptoms})
    blocked = {symptom.attempt.day for symptom in symptoms if symptom.blocks}
    partial = [
        t for t in tables if any(status.of(t, day).state is State.PARTIAL for day in blocked)
    ]
    without = [f"Publicadas como parciais, sem estes dados: {pt.listing(partial)}."]
    return Incident(
        kind=kind,
        subject=symptoms[0].subject,
        # A source that has lost a required column stays broken until someone fixes it.
        level=Level.CRITICAL if kind is IncidentKind.SCHEMA_DRIFT and blocked else Level.WARNING,
        symptom=text.symptom,
        details=(*text.details, *(without if partial else ())),
        steps=tuple(text.steps),
        tables=tables,
        days=tuple(dict.fromkeys(symptom.attempt.day for symptom in symptoms)),
        scope=frozenset(text.scope),
        lapses_on=None if blocked else _lapses_on(symptoms, catalog.home.settings),
    )


def _lapses_on(symptoms: Sequence[Symptom], settings: Settings) -> date | None:
    if symptoms[0].kind in (IncidentKind.SCHEMA_DRIFT, IncidentKind.CLOSED_MONTH):
        return None
    last = symptoms[-1].attempt.day
    if symptoms[0].kind in (IncidentKind.PARTIAL_DAY, IncidentKind.RESTATED_DAY):
        built = (symptom.attempt.finished_at for symptom in symptoms)
        last = max((day_of(at, settings.timezone) for at in built if at), default=last)
    return last + timedelta(settings.alerts.recent_days + 1)


def _missed(
    catalog: Catalog, status: LakeStatus, now: datetime, stopped: Collection[str]
) -> Incident | None:
    settings = catalog.home.settings
    allowed = timedelta(minutes=settings.alerts.load_minutes)
    scheduled = last_occurrence(settings.load_time, now - allowed, settings.timezone)
    due = day_of(scheduled, settings.timezone) - ONE_DAY

    def is_missed(table: AnyTable, day: date) -> bool:
        own = status.of(table.id, day)
        if own.state is None:
            return day >= settings.start_date and table.is_active(day)
        # A load that failed after the day ended has an alert of its own.
        return own.state.is_good and any(d.code is DoubtCode.UNFINISHED for d in own.own_doubts)

    paused = _paused_tables(catalog.tables.values(), stopped)
    tables = [t for t in catalog.tables.values() if t not in paused and is_missed(t, due)]
    if not tables:
        return None
    recent = span(first_recent_day(settings, now), due)
    days = [day for day in recent if any(is_missed(table, day) for table in tables)]
    return Incident(
        kind=IncidentKind.MISSED_LOAD,
        subject=WHOLE_LAKE,
        symptom=f"Faltam os dados de {pt.days(days)}: a carga diária não foi concluída",
        details=(f"Ela estava marcada para {pt.instant(scheduled, settings.timezone)}.",),
        steps=(
            "Veja na UI se carga_diaria_agendada está ligada, e se há um run parado ou na fila.",
            f"Carregue os dias: {command('run', [], days)}",
        ),
        tables=affected_tables(catalog, set(tables)),
        days=tuple(days),
    )


def _paused_tables(tables: Collection[AnyTable], stopped: Collection[str]) -> set[AnyTable]:
    """Find the tables that are not loaded while these companies are switched off."""
    if all(table.company.name in stopped for table in tables if table.company):
        return set(tables)
    paused: set[AnyTable] = set()
    for table in tables:
        daily = table.daily_inputs
        if (table.company and table.company.name in stopped) or (
            daily and paused.issuperset(daily)
        ):
            paused.add(table)
    return paused


def _is_caused_by(stale: Freshness, incident: Incident, blocked: Collection[date]) -> bool:
    newest = stale.newest_day or date.min
    return any(day >= newest for day in blocked) and stale.table.id in incident.tables


def _with_stale_tables(incident: Incident, stale: Sequence[Freshness], timezone: str) -> Incident:
    """Add stale tables to the incident that caused them. They may make it critical."""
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
        kind=IncidentKind.STALE_TABLE,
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
