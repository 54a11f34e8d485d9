"""The open incidents, for `lavoro status`. They show with no channel set and no daemon running."""

from collections.abc import Sequence
from dataclasses import dataclass

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import describe, now
from lavoro_lake.model.incident import Incident, IncidentKind
from lavoro_lake.monitoring.alerts.changes import open_alerts, undelivered
from lavoro_lake.monitoring.alerts.channels import recipients
from lavoro_lake.monitoring.alerts.detection import detect_incidents
from lavoro_lake.monitoring.alerts.run_failures import RUN
from lavoro_lake.monitoring.alerts.watch import alert_log
from lavoro_lake.records.ctl.alerts import AlertEvent, Event, Log
from lavoro_lake.status.lake_status import LakeStatus

_MOST_NAMES = 6
# `lavoro status` lists the other kinds among its own entries, with their causes and next steps.
_TEXTS = {
    IncidentKind.STALE_TABLE: "Not updated within their SLA: {}.\n  Next: lavoro doctor",
    IncidentKind.DIFFERENCE: "Tell whoever used these days. After their repair, the alert still "
    "lasts until an hour after the finding.",
    IncidentKind.ERROR_BUDGET: "The error budget is spent: {}.\n"
    "  Next: the page of `lavoro report` gives the days, the owner and the consequence",
    IncidentKind.FAILED_RECONCILIATION: "Late or changed rows may be missing, because these could "
    "not be compared with their source: {}.\n  Next: read the last run of reconciliacao",
}
_RUN_FAILED = (
    "The last load failed without naming a day, so rows may be missing.\n"
    "  Next: read that run's error in the UI, fix the cause, and run it again"
)


@dataclass(frozen=True)
class OpenAlert:
    incident: Incident
    delivery: str

    def __str__(self) -> str:
        """The alert's own text is in Portuguese, for its readers, and is in ctl.alertas."""
        incident, kind = self.incident, self.incident.kind.name.lower()
        heading = f"ALERT  {incident.level.name.lower()}  {kind}  {incident.subject}"
        lines = [f"{heading}  {describe(incident.days)}".strip()]
        if text := _RUN_FAILED if incident.subject == RUN else _TEXTS.get(incident.kind):
            names = sorted(incident.scope)
            more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
            lines.append(text.format(", ".join(names[:_MOST_NAMES]) + more))
        return "\n  ".join([*lines, self.delivery])


def alerts(lake: Lake, status: LakeStatus) -> list[OpenAlert]:
    log = alert_log(lake)
    histories = open_alerts(log)
    # Only Dagster knows of a run that died, and budgets are measured once a day.
    latest = (history[-1].incident for history in histories.values())
    recorded = [
        each for each in latest if each.subject == RUN or each.kind is IncidentKind.ERROR_BUDGET
    ]
    return [
        OpenAlert(
            incident, _describe_delivery(lake, log, incident, histories.get(incident.key, ()))
        )
        for incident in [*detect_incidents(lake, now(), status), *recorded]
    ]


def _describe_delivery(
    lake: Lake, log: Log, incident: Incident, history: Sequence[AlertEvent]
) -> str:
    if not history and recipients(lake.home, incident):
        return "Not sent yet: the daemon's sensor `alertas` sends it."
    alert_id = history[0].alert_id if history else None
    own = [entry for entry in log.entries if entry.alert_id == alert_id]
    delivered = sorted({entry.channels[0] for entry in own if entry.event is Event.DELIVERED})
    pending = {
        each.channel: each.failure
        for each in undelivered(log, lake.settings.alerts.channels, now())
        if each.entry.alert_id == alert_id
    }
    sentences = [f"Sent to {', '.join(delivered)}."] if delivered else []
    sentences += [f"Not delivered to {name}. {why}".strip() for name, why in pending.items()]
    return " ".join(sentences) or "Sent to nobody. Channels are set in lake.yaml: docs/alerts.md."
