"""Objectives as written in lake.yaml, and the arithmetic of their budgets."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from lavoro_lake.catalog.home import parse_settings
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import Table
from lavoro_lake.monitoring.objectives.budgets import (
    DueLoad,
    History,
    Spending,
    budgets_of,
    cost_budgets_of,
)
from lavoro_lake_tests.monitoring.month import at

TODAY = date(2026, 6, 10)
YESTERDAY = TODAY - timedelta(1)
TABLE = Table(TableId(Layer.GOLD, "operacoes", "fato"), None)


def settings(objectives="{}"):
    return parse_settings(f"start_date: 2026-01-01\nobjectives: {objectives}", "lake.yaml")


def freshness(loads, now, first_attempt=at(date(2026, 1, 1), 5), written="{}"):  # noqa: B008
    lake = settings(f"{{freshness: {written}}}")
    histories = {TABLE: History(first_attempt, loads)}
    return budgets_of(lake.objectives["freshness"], histories, lake, now)[0]


def on_time(days):
    return {TODAY - timedelta(n): DueLoad(delay=3.0) for n in days}


@pytest.mark.parametrize(
    ("target", "loads", "allowed"), [(95, 90, 4), (98, 30, 0), (90, 30, 3), ("99.9", 1000, 1)]
)
def test_a_budget_is_whole_loads_rounded_down(target, loads, allowed):
    written = f"{{quality: {{target_percent: {target}, window_days: {loads}}}}}"

    assert settings(written).objectives["quality"].allowed == allowed


def test_a_lake_that_loads_on_time_spends_nothing():
    budget = freshness(on_time(range(1, 120)), at(TODAY, 12))

    assert (budget.judged, budget.left, budget.is_spent) == (90, 4, False)


def test_a_load_that_has_not_come_is_late_only_once_its_hours_are_up():
    loads = on_time(range(2, 120))

    assert freshness(loads, at(TODAY, 8.99)).bad_days == ()
    assert freshness(loads, at(TODAY, 9.01)).bad_days == (YESTERDAY,)


def test_the_history_that_a_new_table_starts_with_is_not_late():
    loads = {TODAY - timedelta(n): DueLoad(delay=24.0 * n) for n in range(1, 60)}

    assert freshness(loads, at(TODAY, 16), first_attempt=at(TODAY, 15)).judged == 0


def test_a_budget_is_spent_by_its_last_load_and_one_of_zero_by_the_first():
    strict = "{target_percent: 98, window_days: 30}"
    noon = at(TODAY, 12)

    assert [freshness(on_time(range(n, 120)), noon).is_spent for n in (4, 5)] == [False, True]
    spent = [freshness(on_time(range(n, 120)), noon, written=strict).is_spent for n in (1, 2)]
    assert spent == [False, True]


def test_a_projects_allowance_counts_this_month_and_the_loads_that_still_fit():
    objective = settings("{cost: {monthly_budget: 100, monthly_hours: 5}}").objectives["cost"]
    spending = [
        Spending(project, TODAY - timedelta(n), 1, Decimal(1800), 0, Decimal(money))
        for project, money in {"operacoes": 7, "cdp": 900}.items()
        for n in range(20)
    ]

    hours, money = cost_budgets_of(objective, ["operacoes"], spending, TODAY)

    assert (money.spent, money.left, money.is_spent) == (70, 4, False)
    assert (hours.spent, hours.left, hours.is_spent) == (5, 0, True)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("{fechamento: {indicator: quality}}", "justification: Field required"),
        ("{fechamento: {owner: Ana}}", "fechamento needs an `indicator`"),
        ("{freshness: {target_percent: 0.95}}", "target_percent"),
        ("{freshness: {rejected_percent: 1}}", "no such setting"),
        ("{quality: {owner: ' '}}", "owner"),
        ("{quality: sim}", "objectives.quality"),
        ("[quality]", "objectives"),
    ],
)
def test_a_wrong_objective_is_refused_with_its_place(written, said):
    with pytest.raises(UsageError, match=said):
        settings(written)


def test_lint_points_out_a_budget_of_no_loads_and_a_table_that_is_not_there(lake):
    freshness = {"target_percent": 98, "window_days": 30, "tables": ["fato_venda_diaria"]}
    lake.configure(objectives={"freshness": freshness, "cost": {"projects": ["rh"]}})

    call = lake.call("lint", "--no-data")

    assert call.returncode == 1 and "3 findings" in call.stdout
    assert "[error-budget]: 98% of 30 loads allows no bad load" in call.stdout
    assert "Lower target_percent to 96, or raise window_days to 50." in call.stdout
    assert "Try: fato_vendas_diarias" in call.stdout and "no project 'rh'" in call.stdout
