"""Compares incidents with the log, to decide which alerts to open, escalate, close or resend."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import pairwise

from lavoro_lake.model.incident import Incident, IncidentKind, Level
from lavoro_lake.records.ctl.alerts import AlertEvent, Event, Log

RETRY_FOR = timedelta(days=7)
_FIRST_RETRY = timedelta(minutes=2)
_SLOWEST_RETRY = timedelta(hours=1)
# The shortest time between two messages about an incident that is spreading.
_REPEAT_AFTER = timedelta(hours=1)
# A longer gap between an incident's days starts a new episode. Carnival is four days long.
_EPISODE_GAP = timedelta(days=5)
_BLOCKING_KINDS = {
    IncidentKind.FAILED_LOAD,
    IncidentKind.MISSED_LOAD,
    IncidentKind.HELD_DAY,
    IncidentKind.DROP,
    IncidentKind.SCHEMA_DRIFT,
}

Router = Callable[[Incident], Collection[str]]


@dataclass(frozen=True)
class PendingMessage:
    """A message that has not reached one of its channels."""

    entry: AlertEvent
    channel: str
    due: datetime
    failure: str


def open_alerts(log: Log) -> dict[str, list[AlertEvent]]:
    """Return each open alert's history, without the deliveries, by its incident's key."""
    histories: dict[str, list[AlertEvent]] = {}
    for entry in log.entries:
        if entry.message is None:
            histories.setdefault(entry.alert_id, []).append(entry)
    return {s[0].incident.key: s for s in histories.values() if not s[-1].event.closes}


def changes(
    incidents: Sequence[Incident], log: Log, route: Router, now: datetime, today: date
) -> list[AlertEvent]:
    """Return the entries that bring the log up to date. Each names the channels to notify."""
    entries: list[AlertEvent] = []

    def add(
        history: Sequence[AlertEvent], event: Event, what: Incident, to: Collection[str]
    ) -> None:
        sequence = log.length + len(entries) + 1
        alert_id = history[0].alert_id if history else f"{today:%Y%m%d}-{sequence}"
        entries.append(AlertEvent(alert_id, sequence, now, event, what, tuple(sorted(to))))

    histories = open_alerts(log)
    for incident in incidents:
        history = histories.pop(incident.key, [])
        if history and history[-1].incident.level is Level.CRITICAL:
            # The alert stays critical, so that the same people are notified until it closes.
            incident = incident.model_copy(update={"level": Level.CRITICAL})
        if event := _event(history, incident, now, today):
            add(history, event, incident, () if event is Event.UPDATED else route(incident))
    for history in histories.values():
        last = history[-1].incident
        lapsed = last.lapses_on is not None and last.lapses_on <= today
        notified = {channel for entry in history for channel in entry.channels}
        add(history, Event.LAPSED if lapsed else Event.RESOLVED, last, notified)
        if successor := next((other for other in incidents if _continues(other, last)), None):
            entries[-1] = replace(entries[-1], detail=successor.symptom)
    return entries


def _continues(other: Incident, closed: Incident) -> bool:
    """Tell whether another incident still blocks the data of a closed one.

    A missed load may become a failed load. Its closing must not suggest that all is well.
    """
    if other.kind not in _BLOCKING_KINDS or other.lapses_on:
        return False
    same_days = not closed.days or not set(closed.days).isdisjoint(other.days)
    return same_days and not set(closed.tables).isdisjoint(other.tables)


def _event(
    history: Sequence[AlertEvent], incident: Incident, now: datetime, today: date
) -> Event | None:
    if not history:
        return Event.OPENED
    last = history[-1].incident
    if incident.level is not last.level:
        return Event.ESCALATED
    known = {member for entry in history for member in entry.incident.scope}
    if incident.scope - known or _is_new_episode(history, incident, today):
        notified_at = max(entry.at for entry in history if entry.event is not Event.UPDATED)
        return Event.WIDENED if now - notified_at >= _REPEAT_AFTER else None
    # The details are left out: an age in hours would add a row each hour.
    same = all(
        getattr(incident, field) == getattr(last, field)
        for field in ("symptom", "tables", "days", "scope", "lapses_on")
    )
    return None if same else Event.UPDATED


def _is_new_episode(history: Sequence[AlertEvent], incident: Incident, today: date) -> bool:
    """Tell whether the fault has come back. An alert that is still open must not hide that."""
    latest = max((day for entry in history for day in entry.incident.days), default=None)
    if latest is None:
        return False
    days = [latest, *sorted(day for day in incident.days if day > latest)]
    # Only recent days count. Otherwise a backfill would send messages as it advanced.
    return any(b - a > _EPISODE_GAP and today - b <= RETRY_FOR for a, b in pairwise(days))


def undelivered(log: Log, channels: Collection[str], now: datetime) -> Iterator[PendingMessage]:
    """Yield the messages that existing channels have not received. Each retry waits twice as long.

    A message's own entry and each REENVIO reserve one try. So two watchers never both send it,
    and if one dies before it records the result, the message is sent again.
    """
    deliveries: dict[tuple[int, str], list[AlertEvent]] = {}
    for entry in log.entries:
        for channel in entry.channels:
            deliveries.setdefault((entry.message or entry.sequence, channel), []).append(entry)
    for (_, channel), history in deliveries.items():
        arrived = any(entry.event is Event.DELIVERED for entry in history)
        if arrived or channel not in channels or now - history[0].at > RETRY_FOR:
            continue
        retries = sum(entry.event is Event.RETRIED for entry in history)
        wait = min(_FIRST_RETRY * 2 ** min(retries, 10), _SLOWEST_RETRY)
        failure = next((entry.detail for entry in reversed(history[1:]) if entry.detail), "")
        yield PendingMessage(history[0], channel, history[-1].at + wait, failure)
