"""One round of alerting: record what has changed, send it, and record how the sending went."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count

from lavoro_lake.catalog.home import Home
from lavoro_lake.lake import Lake
from lavoro_lake.model.days import day_of, now
from lavoro_lake.model.deadline import DeadlineError, within
from lavoro_lake.model.incident import Incident, IncidentKind
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.monitoring.alerts import channels
from lavoro_lake.monitoring.alerts.changes import RETRY_FOR, changes, open_alerts, undelivered
from lavoro_lake.monitoring.alerts.detection import read_incidents
from lavoro_lake.monitoring.alerts.messages import messages_for, redact_incident
from lavoro_lake.monitoring.objectives.wording import budget_incidents
from lavoro_lake.records.ctl.alerts import (
    ALERTS,
    AlertEvent,
    Event,
    Log,
    append_log,
    defer_log,
    read_log,
)
from lavoro_lake.records.ctl.control import whole_day
from lavoro_lake.warehouse.conflicts import retry_on_conflict

log = logging.getLogger(__name__)

# A writer session needs a table, which names its lock and labels its cost.
_WRITER = TableId(Layer.GOLD, "ctl", ALERTS)


@dataclass(frozen=True)
class WatchResult:
    incidents: Sequence[Incident]
    changes: Sequence[AlertEvent]
    deliveries: Sequence[AlertEvent]
    next_retry: datetime | None


def watch(lake: Lake, others: Sequence[Incident] = (), *, budgets: bool = False) -> WatchResult:
    """Run one round of alerting. `others` are the incidents that the records cannot show.

    Measuring the error `budgets` reads a quarter's records, which is too slow for a sensor.
    Without it, their alert stays as it was.
    """
    incidents, changed, to_send, known = _record_changes(
        lake, others, budget_incidents(lake, now()) if budgets else None
    )
    deliveries = deliver(lake.home, to_send)
    if deliveries:
        _record_deliveries(lake, deliveries)
    if changed or to_send:
        known = alert_log(lake)
    pending = undelivered(known, lake.settings.alerts.channels, now())
    return WatchResult(
        incidents, changed, deliveries, min((each.due for each in pending), default=None)
    )


def alert_log(lake: Lake) -> Log:
    with lake.warehouse.reader() as session:
        return read_log(lake.control, session, now() - RETRY_FOR)


def deliver(home: Home, to_send: Sequence[tuple[str, AlertEvent]]) -> list[AlertEvent]:
    """Send each channel its entries, and return the result of each delivery.

    The channels are sent to side by side, so that one that hangs does not hold up the others.
    Their threads do not inherit the caller's deadline: a slow reading takes no time from them.
    """
    by_channel: dict[str, list[AlertEvent]] = {}
    for channel, entry in to_send:
        if channel in home.settings.alerts.channels:
            by_channel.setdefault(channel, []).append(entry)
    with ThreadPoolExecutor(len(by_channel) or 1) as senders:
        sending = [
            senders.submit(_deliver_to, home, channel, entries)
            for channel, entries in by_channel.items()
        ]
    return [result for each in sending for result in each.result()]


def _deliver_to(home: Home, channel: str, entries: Sequence[AlertEvent]) -> list[AlertEvent]:
    results, failure = [], None
    for message in messages_for(entries, home):
        # After one failure the rest wait too, which keeps them in order.
        try:
            send = partial(channels.send, home, channel, message)
            failure = failure or within(channels.SEND_SECONDS, send)
        except DeadlineError:
            failure = f"The server did not answer in time. Check alerts.channels.{channel}.url."
        event = Event.UNDELIVERED if failure else Event.DELIVERED
        results += [_delivery_entry(e, event, channel, failure or "") for e in message.entries]
    if failure:
        log.warning("An alert did not reach %s, and will be sent again. %s", channel, failure)
    return results


@retry_on_conflict
def _record_changes(
    lake: Lake, others: Sequence[Incident], spent: Sequence[Incident] | None
) -> tuple[list[Incident], list[AlertEvent], list[tuple[str, AlertEvent]], Log]:
    """Record the changes. Return the incidents, the changes, what to send and the earlier log.

    If two watchers run at once, the second write is refused, and its retry finds nothing new.
    """
    # The log goes with the first statement, so the incidents are never older than the log.
    instant = now()
    with lake.warehouse.reader() as session:
        deferred = defer_log(lake.control, session, whole_day(instant - RETRY_FOR))
        detected, known = read_incidents(lake, session, instant), deferred()
    if spent is None:
        recorded = (history[-1].incident for history in open_alerts(known).values())
        spent = [incident for incident in recorded if incident.kind is IncidentKind.ERROR_BUDGET]
    incidents = [*detected, *map(redact_incident, [*others, *spent])]
    route = partial(channels.recipients, lake.home)
    changed = changes(incidents, known, route, instant, day_of(instant, lake.settings.timezone))
    fresh = [(channel, entry) for entry in changed for channel in entry.channels]
    pending = undelivered(known, lake.settings.alerts.channels, instant)
    # A channel's failed messages go with its new ones, so no closing arrives before its opening.
    due = [p for p in pending if p.due <= instant or (p.failure and p.channel in dict(fresh))]
    retries = [_delivery_entry(each.entry, Event.RETRIED, each.channel) for each in due]
    if changed or retries:
        _append(lake, [*changed, *retries], known.length)
    return incidents, changed, [*((each.channel, each.entry) for each in due), *fresh], known


@retry_on_conflict
def _record_deliveries(lake: Lake, deliveries: Sequence[AlertEvent]) -> None:
    _append(lake, deliveries, alert_log(lake).length)


def _append(lake: Lake, entries: Sequence[AlertEvent], length: int) -> None:
    numbered = [replace(e, sequence=n) for e, n in zip(entries, count(length + 1), strict=False)]
    with lake.warehouse.writer(_WRITER) as session:
        append_log(lake.control, session, numbered)


def _delivery_entry(sent: AlertEvent, event: Event, channel: str, detail: str = "") -> AlertEvent:
    return replace(
        sent, at=now(), event=event, channels=(channel,), message=sent.sequence, detail=detail
    )
