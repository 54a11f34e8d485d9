"""What reconciliation has found, or could not look at, as one incident for each company."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.incident import Incident, Kind
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import command
from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.alerts.incidents import reach
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.records import differences
from lavoro_lake.records.attempt import State
from lavoro_lake.records.differences import Comparison, Difference, read_checks, read_differences

# A repair may beat the sensor, and readers must still learn that the figures were wrong.
_TOLD_FOR = timedelta(hours=1)
# One failed night is most often an outage, which the next load tells of. Two are told here.
_TWO_NIGHTS = timedelta(hours=20)
_COMPARISONS_READ = timedelta(days=8)


def difference_incidents(lake: Lake, now: datetime) -> list[Incident]:
    control = lake.control
    with lake.warehouse.reader() as session:
        recent = read_differences(control, session, since=now - _TOLD_FOR)
        found = [
            *read_differences(control, session, open_only=True),
            *(each for each in recent if each.reloaded_at and not each.undone_at),
        ]
        comparisons = read_checks(control, session, now - _COMPARISONS_READ)
        states = control.states(session, {d.table for d in found}, {d.day for d in found})

    def is_held(difference: Difference) -> bool:
        state = states.get(difference.table, {}).get(difference.day)
        return state is not None and state.last.state is State.HELD

    # A day that is held, or was never loaded, has an alert of its own.
    loaded = (each for each in found if each.kind is not differences.Kind.NOT_LOADED)
    return [
        *incidents_of(lake.catalog, (each for each in loaded if not is_held(each))),
        *failing_comparisons(lake.catalog, comparisons),
    ]


def failing_comparisons(catalog: Catalog, comparisons: Sequence[Comparison]) -> list[Incident]:
    """Daily loads may go on passing while nobody looks for late rows. They come oldest first."""
    failures: dict[TableId, list[Comparison]] = {}
    for each in (each for each in comparisons if each.scheduled and each.table in catalog.tables):
        failures[each.table] = [*failures.get(each.table, ()), each] if each.fault else []
    by_company: dict[str, list[Comparison]] = {}
    for table, failed in failures.items():
        if failed and failed[-1].checked_at - failed[0].checked_at >= _TWO_NIGHTS:
            by_company.setdefault(catalog.tables[table].owner.name, []).append(failed[-1])
    return [
        Incident(
            kind=Kind.FAILED_RECONCILIATION,
            subject=company,
            symptom=f"Lançamentos atrasados ou alterados de {company.upper()} podem faltar: a "
            "conferência com a origem vem falhando",
            details=tuple(pt.at_most(sorted({f"Detalhe técnico: {c.fault}" for c in last}), 3)),
            steps=("Corrija a causa, e execute o job reconciliacao na UI.",),
            tables=reach(catalog, [catalog.tables[each.table] for each in last]),
            scope=frozenset(str(each.table) for each in last),
        )
        for company, last in by_company.items()
    ]


def incidents_of(catalog: Catalog, found: Iterable[Difference]) -> list[Incident]:
    by_company: dict[str, list[Difference]] = {}
    for each in found:
        if table := catalog.tables.get(each.table):
            by_company.setdefault(table.owner.name, []).append(each)
    return [_incident(catalog, company, own) for company, own in by_company.items()]


def _incident(catalog: Catalog, company: str, found: Sequence[Difference]) -> Incident:
    tables = catalog.ordered(catalog.tables[each.table] for each in found)
    days = sorted({each.day for each in found})
    repair = command("reconcile", tables, days, "--repair")
    steps = ["Avise quem já usou os números desses dias."]
    if all(each.reloaded_at for each in found):
        steps.append("Os dias já foram recarregados; ctl.reconciliacao guarda cada diferença.")
    else:
        steps.append(f"Se o reparo agendado não vier, recarregue: {repair}")
    return Incident(
        kind=Kind.DIFFERENCE,
        subject=company,
        symptom=f"Os números de {company.upper()} em {pt.days(days)} não batiam com a origem",
        details=tuple(_figures([d for d in found if d.table == table.id]) for table in tables),
        steps=tuple(steps),
        tables=reach(catalog, tables),
        days=tuple(days),
        scope=frozenset(str(table.id) for table in tables),
    )


def _figures(found: Sequence[Difference]) -> str:
    """Keep what is missing apart from what is extra, or the two would cancel out."""
    gaps = [each.source - each.lake for each in found]
    amount = sum((gap.amount for gap in gaps), Decimal(0))
    counts = {
        "a menos no lake": sum(gap.rows for gap in gaps if gap.rows > 0),
        "a mais no lake": -sum(gap.rows for gap in gaps if gap.rows < 0),
        "com alteração ou cancelamento": sum(each.changed.rows for each in found),
    }
    parts = [f"{pt.count(n, 'linha', 'linhas')} {how}" for how, n in counts.items() if n]
    sentences = [f"{found[0].table}: {pt.listing(parts) or 'há valores alterados'}."]
    if amount:
        sentences.append(f"Origem menos lake: {pt.money(amount)}.")
    if changed := sum((each.changed.amount for each in found), Decimal(0)):
        sentences.append(f"As linhas alteradas valiam {pt.money(changed)}.")
    if branches := sorted({each.branch for each in found if each.branch}):
        sentences.append(f"Filiais: {pt.listing(branches)}.")
    return " ".join(sentences)
