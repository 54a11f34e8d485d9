"""The two faults that leave no record: a run that dies, and a warehouse that cannot be reached."""

from collections.abc import Collection

from lavoro_lake.catalog.home import Home
from lavoro_lake.lake import Lake
from lavoro_lake.model.days import now
from lavoro_lake.model.incident import Incident, IncidentKind, Level
from lavoro_lake.monitoring.alerts import channels
from lavoro_lake.monitoring.alerts.incidents import WHOLE_LAKE
from lavoro_lake.monitoring.alerts.messages import redact_incident
from lavoro_lake.monitoring.alerts.watch import deliver
from lavoro_lake.records.ctl.alerts import AlertEvent, Event

RUN = "run"

_OUTAGE = Incident(
    kind=IncidentKind.BLIND,
    subject=WHOLE_LAKE,
    level=Level.CRITICAL,
    symptom="O Data Lake está inacessível: nada é carregado, e nenhum outro alerta pode ser dado",
    steps=("Teste o acesso ao warehouse e à bronze: lavoro doctor",),
)


def unrecorded_failure(lake: Lake, run_id: str) -> list[Incident]:
    """Describe a failed run, unless it recorded a failed or held day, which has its own alert."""
    with lake.warehouse.reader() as session:
        if lake.control.exists(session) and session.rows(
            lake.control.sql("monitoring/alerts/alerts_run_faults", run_id=run_id)
        ):
            return []
    address = lake.settings.alerts.ui_address.rstrip("/")
    incident = Incident(
        kind=IncidentKind.FAILED_LOAD,
        subject=RUN,
        symptom="Podem faltar dados: a última carga falhou sem apontar um dia",
        details=("O run foi interrompido, ou há um arquivo que não pôde ser lido.",),
        steps=(
            f"Leia o erro em {address}/runs/{run_id}",
            "Corrija a causa e execute o run de novo; lavoro status mostra os dias que faltam.",
        ),
    )
    return [incident]


def notify_outage(home: Home, error: Exception, notified: Collection[str]) -> tuple[str, ...]:
    """Notify the channels that do not know yet, and return those reached. Nothing is logged."""
    incident = redact_incident(
        _OUTAGE.model_copy(update={"details": (f"Detalhe técnico: {error}",)})
    )
    names = [name for name in channels.recipients(home, incident) if name not in notified]
    return _notify(home, names, Event.OPENED, incident, Event.DELIVERED)


def notify_outage_over(home: Home, notified: Collection[str]) -> tuple[str, ...]:
    """Notify those channels that the outage is over, and return those not reached."""
    return _notify(home, notified, Event.RESOLVED, _OUTAGE, Event.UNDELIVERED)


def _notify(
    home: Home, names: Collection[str], event: Event, incident: Incident, wanted: Event
) -> tuple[str, ...]:
    entry = AlertEvent("sem registro", 0, now(), event, incident)
    outcomes = deliver(home, [(name, entry) for name in names])
    return tuple(outcome.channels[0] for outcome in outcomes if outcome.event is wanted)
