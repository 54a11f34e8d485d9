"""Objectives in Portuguese, for the health page and for the alert of a spent budget."""

from datetime import datetime
from decimal import Decimal

from lavoro_lake.lake import Lake
from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.incident import Incident, IncidentKind
from lavoro_lake.model.objectives import (
    AnyObjective,
    CostObjective,
    FreshnessObjective,
    QualityObjective,
)
from lavoro_lake.model.settings import Settings
from lavoro_lake.monitoring.alerts.incidents import WHOLE_LAKE
from lavoro_lake.monitoring.objectives.measure import Measured, measure

_INDICATORS = {
    "freshness": "Atualidade",
    "completeness": "Completude",
    "quality": "Qualidade",
    "cost": "Custo",
}


def title_of(measured: Measured) -> str:
    indicator = _INDICATORS[measured.objective.indicator]
    return indicator if measured.name in _INDICATORS else f"{indicator} ({measured.name})"


def wording_of(objective: AnyObjective, settings: Settings) -> str:
    if isinstance(objective, CostObjective):
        money, hours = objective.monthly_budget, objective.monthly_hours
        limits = [f"{settings.telemetry.currency} {pt.number(money, 2)}"] if money else []
        limits += [f"{_plain(hours)} h de processamento"] if hours else []
        return f"Cada projeto dentro de {' e '.join(limits) or 'seu orçamento'} por mês."
    if isinstance(objective, FreshnessObjective):
        hours = objective.within_hours
        good = f"prontas até {_plain(hours)} h depois das {settings.load_time:%H:%M}"
    elif isinstance(objective, QualityObjective):
        good = f"com até {_plain(objective.rejected_percent)}% de linhas rejeitadas"
    else:
        good = "completas e com volume dentro da faixa de referência"
    return f"{_plain(objective.target_percent)}% das cargas de {objective.window_days} dias {good}."


def budget_incidents(lake: Lake, now: datetime) -> list[Incident]:
    """Return one incident for the whole lake, so that a bad quarter sends only one alert."""
    with lake.warehouse.reader() as session:
        spent = [measured for measured in measure(lake, session, now) if measured.spent]
    if not spent:
        return []
    tables = [budget.table.id for each in spent for budget in each.budgets if budget.is_spent]
    incident = Incident(
        kind=IncidentKind.ERROR_BUDGET,
        subject=WHOLE_LAKE,
        symptom=f"Acabou o orçamento de erro de {pt.listing([title_of(each) for each in spent])}",
        details=tuple(line for each in spent for line in _details(each, lake.settings)),
        steps=(
            *(
                f"{title_of(each)}, com {each.objective.owner}: {each.objective.consequence}"
                for each in spent
            ),
            "Estabilize essas cargas antes de trazer novas fontes. Os dias estão na página de "
            "saúde: lavoro report --out saude.html",
        ),
        tables=tuple(dict.fromkeys(tables)),
        scope=frozenset(each.name for each in spent),
    )
    return [incident]


def _details(measured: Measured, settings: Settings) -> list[str]:
    lines = [
        f"{budget.table.id}: {pt.count(len(budget.bad_days), 'carga', 'cargas')} fora da meta, "
        f"para um orçamento de {budget.allowed} ({pt.days(budget.bad_days)})."
        for budget in measured.budgets
        if budget.is_spent
    ]
    lines += [
        f"Projeto {each.project}: {pt.number(each.spent, 2)} de {pt.number(each.limit, 2)} "
        f"{settings.telemetry.currency if each.in_money else 'h'} neste mês."
        for each in measured.cost_budgets
        if each.is_spent
    ]
    promise = f"{title_of(measured)}: {wording_of(measured.objective, settings)}"
    return [promise, *pt.at_most(lines, 5)]


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}".replace(".", ",")
