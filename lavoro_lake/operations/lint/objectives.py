"""Objectives that do not mean what they seem to."""

from collections.abc import Iterator
from math import ceil

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.objectives import CostObjective, LoadObjective
from lavoro_lake.monitoring.lint.finding import Convention, Finding


def objective_findings(catalog: Catalog) -> Iterator[Finding]:
    for name, objective in catalog.home.settings.objectives.items():
        subject = f"objectives.{name}"
        if not objective.enabled:
            continue
        if isinstance(objective, CostObjective):
            yield from _cost_findings(catalog, subject, objective)
            continue
        if not objective.allowed:
            yield _no_budget(subject, objective)
        for table in objective.tables:
            try:
                catalog.named(table)
            except UsageError as error:
                problem = f"nothing is measured for {table!r}"
                yield Finding(Convention.OBJECTIVE_SCOPE, subject, problem, str(error).rstrip("."))


def _no_budget(subject: str, objective: LoadObjective) -> Finding:
    target, loads = objective.target_percent, objective.window_days
    remedy = f"Lower target_percent to {100 * (loads - 1) // loads}" if loads > 1 else ""
    if target < 100:
        longer = f"window_days to {ceil(100 / (100 - target))}"
        remedy = f"{remedy}, or raise {longer}" if remedy else f"Raise {longer}"
    return Finding(
        Convention.ERROR_BUDGET,
        subject,
        f"{target}% of {loads} loads allows no bad load, so the first one spends the budget",
        remedy or "Lower target_percent, and raise window_days",
    )


def _cost_findings(catalog: Catalog, subject: str, objective: CostObjective) -> Iterator[Finding]:
    known = sorted({table.project for table in catalog.tables})
    for project in objective.projects:
        if project not in known:
            problem = f"this lake has no project {project!r}"
            yield Finding(Convention.OBJECTIVE_SCOPE, subject, problem, f"Try: {', '.join(known)}")
