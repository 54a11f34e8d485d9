"""The two faults that leave no record: a run that dies, and a warehouse that cannot be reached."""

from collections.abc import Collection

from lavoro_lake.catalog.home import Home
from lavoro_lake.model.days import now
from lavoro_lake.model.incident import Incident, Kind, Level
from lavoro_lake.monitoring.alerts import channels
from lavoro_lake.monitoring.alerts.incidents import WHOLE_LAKE
from lavoro_lake.monitoring.alerts.messages import discreet
from lavoro_lake.monitoring.alerts.watch import deliver
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.records.alerts import Entry, Event

RUN = "run"

_BLIND = Incident(
    kind=Kind.BLIND,
    subject=WHOLE_LAKE,
    level=Level.CRITICAL,
    symptom="O Data Lake está inacessível: nada é carregado, e nenhum outro alerta pode ser dado",
    steps=("Teste o acesso ao warehouse e à bronze: lavoro doctor",),
)


def unrecorded_failure(lake: Lake, run_id: str) -> list[Incident]:
    """Describe a failed run, unless a day that it failed or held already speaks for it."""
    with lake.warehouse.reader() as session:
        if lake.control.exists(session) and session.rows(
            lake.control.sql("alerts_run_faults", run_id=run_id)
        ):
            return []
    address = lake.settings.alerts.ui_address.rstrip("/")
    incident = Incident(
        kind=Kind.FAILED_LOAD,
        subject=RUN,
        symptom="Podem faltar dados: a última carga falhou sem apontar um dia",
        details=("O run foi interrompido, ou há um arquivo que não pôde ser lido.",),
        steps=(
            f"Leia o erro em {address}/runs/{run_id}",
            "Corrija a causa e execute o run de novo; lavoro status mostra os dias que faltam.",
        ),
    )
    return [incident]


def tell_blind(home: Home, error: Exception, told: Collection[str]) -> tuple[str, ...]:
    """Tell the channels that do not know yet, with no log to keep. Returns those reached."""
    incident = discreet(_BLIND.model_copy(update={"details": (f"Detalhe técnico: {error}",)}))
    names = [name for name in channels.recipients(home, incident) if name not in told]
    return _tell(home, names, Event.OPENED, incident, Event.DELIVERED)


def tell_sighted(home: Home, told: Collection[str]) -> tuple[str, ...]:
    """Tell those channels that it is over. Returns those still to be reached."""
    return _tell(home, told, Event.RESOLVED, _BLIND, Event.UNDELIVERED)


def _tell(
    home: Home, names: Collection[str], event: Event, incident: Incident, wanted: Event
) -> tuple[str, ...]:
    entry = Entry("sem registro", 0, now(), event, incident)
    outcomes = deliver(home, [(name, entry) for name in names])
    return tuple(outcome.channels[0] for outcome in outcomes if outcome.event is wanted)
