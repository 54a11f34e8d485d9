"""The page's yes or no, from each table's marks."""

from datetime import date, timedelta

import pytest

from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.health.causes import causes_of
from lavoro_lake.monitoring.health.marks import Mark
from lavoro_lake.monitoring.health.verdict import Answer, verdict_of
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake_tests.lakes import LakeFolder

DAY = date(2026, 1, 9)
EVE = DAY - timedelta(1)
GOLD = "gold_operacoes.fato_vendas_diarias"
SILVER, BRONZE = (f"{layer}_operacoes.matriz_arquivo_pedidos" for layer in ("silver", "bronze"))
OPTIONAL = "bronze_operacoes.loja_arquivo_pedidos"


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    companies = {"matriz": {"system": "arquivo"}, "loja": {"system": "arquivo", "required": False}}
    return LakeFolder(tmp_path_factory.mktemp("lake")).configure(companies=companies).open().catalog


def marked(catalog, troubles, day=DAY):
    well = dict.fromkeys([EVE, DAY], Mark.PUBLISHED)
    return {t: well | {day: troubles.get(str(t), Mark.PUBLISHED)} for t in catalog.tables.values()}


@pytest.mark.parametrize(
    ("troubles", "day", "answer"),
    [
        ({}, DAY, Answer.YES),
        ({GOLD: Mark.MISSING}, DAY, Answer.NO),
        ({BRONZE: Mark.DIFFERS}, DAY, Answer.NO),
        ({SILVER: Mark.STALE}, DAY, Answer.NO),
        ({OPTIONAL: Mark.FAILED}, DAY, Answer.WITH_CARE),
        ({SILVER: Mark.UNUSUAL}, DAY, Answer.WITH_CARE),
        ({SILVER: Mark.UNUSUAL}, EVE, Answer.YES),
        ({GOLD: Mark.HELD}, EVE, Answer.WITH_CARE),
    ],
)
def test_gold_is_only_as_good_as_what_it_needs(catalog, troubles, day, answer):
    assert verdict_of(marked(catalog, troubles, day), DAY).answer is answer


def test_a_day_that_nothing_loaded_is_one_cause_with_one_command(catalog):
    marks = marked(
        catalog, {str(t): Mark.MISSING for t in catalog.with_upstream(catalog.named(GOLD))}
    )

    (cause,) = causes_of(catalog, marks, Planner(catalog.home.settings, {}), DAY)

    assert cause.title == "Falta carregar 2 tabelas"
    assert [step.command for step in cause.steps] == [f"lavoro run {GOLD} --from {DAY}"]


def test_what_rounds_to_zero_has_no_minus_sign():
    assert (pt.number(-0.04, 1, "+"), pt.money(-0.004)) == ("+0,0", "R$ 0,00")
    assert pt.money(-1234.5) == "-R$ 1.234,50"
