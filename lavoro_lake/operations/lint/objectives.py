"""Finds objectives that have no error budget, or name a table or project that does not exist."""

from collections.abc import Iterator
from math import ceil

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.objectives import CostObjective, LoadObjective
from lavoro_lake.operations.lint.finding import Convention, LintFinding


def objective_findings(catalog: Catalog) -> Iterator[LintFinding]:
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
                yield LintFinding(
                    Convention.OBJECTIVE_SCOPE, subject, problem, str(error).rstrip(".")
                )


def _no_budget(subject: str, objective: LoadObjective) -> LintFinding:
    target, loads = objective.target_percent, objective.window_days
    remedy = f"Lower target_percent to {100 * (loads - 1) // loads}" if loads > 1 else ""
    if target < 100:
        longer = f"window_days to {ceil(100 / (100 - target))}"
        remedy = f"{remedy}, or raise {longer}" if remedy else f"Raise {longer}"
    return LintFinding(
        Convention.ERROR_BUDGET,
        subject,
        f"{target}% of {loads} loads allows no bad load, so the first one spends the budget",
        remedy or "Lower target_percent, and raise window_days",
    )


def _cost_findings(
    catalog: Catalog, subject: str, objective: CostObjective
) -> Iterator[LintFinding]:
    known = sorted({table.project for table in catalog.tables})
    for project in objective.projects:
        if project not in known:
            problem = f"this lake has no project {project!r}"
            yield LintFinding(
                Convention.OBJECTIVE_SCOPE, subject, problem, f"Try: {', '.join(known)}"
            )
