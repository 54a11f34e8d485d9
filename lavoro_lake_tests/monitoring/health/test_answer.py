"""The page's yes or no, from the status of each table."""

from datetime import date, timedelta

import pytest
import time_machine

from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.days import now
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.monitoring.health.answer import Answer, summary_of
from lavoro_lake.monitoring.health.facts import gather
from lavoro_lake.records.attempt import State
from lavoro_lake.status.day_status import DayStatus, Doubt
from lavoro_lake_tests.lakes import ORDERS_HEADER, LakeFolder

DAY = date(2026, 1, 9)
EVE = DAY - timedelta(1)
GOLD = "gold_operacoes.fato_vendas_diarias"
SILVER, BRONZE = (f"{layer}_operacoes.matriz_arquivo_pedidos" for layer in ("silver", "bronze"))
OPTIONAL = "bronze_operacoes.loja_arquivo_pedidos"
COMPANIES = {"matriz": {"system": "arquivo"}, "loja": {"system": "arquivo", "required": False}}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return LakeFolder(tmp_path_factory.mktemp("lake")).configure(companies=COMPANIES).open().catalog


def statuses(catalog, troubles, day):
    """A trouble is a state, None for a day never loaded, or a doubt, which also reaches gold."""
    found = {
        table: {each: DayStatus(table.id, each, State.PUBLISHED) for each in (EVE, DAY)}
        for table in catalog.tables.values()
    }
    for name, trouble in troubles.items():
        (table,) = catalog.named(name)
        if isinstance(trouble, DoubtCode):
            doubts = (Doubt(trouble, table.id, day, "", "", table.owner.name),)
            for each in catalog.with_downstream([table]):
                found[each][day] = DayStatus(each.id, day, State.PUBLISHED, doubts)
        else:
            found[table][day] = DayStatus(table.id, day, trouble)
    return found


@pytest.mark.parametrize(
    ("troubles", "day", "answer"),
    [
        ({}, DAY, Answer.YES),
        ({GOLD: None}, DAY, Answer.NO),
        ({BRONZE: DoubtCode.DIFFERS}, DAY, Answer.NO),
        ({SILVER: DoubtCode.STALE}, DAY, Answer.NO),
        ({OPTIONAL: State.FAILED}, DAY, Answer.WITH_CARE),
        ({OPTIONAL: DoubtCode.DIFFERS}, DAY, Answer.WITH_CARE),
        ({SILVER: DoubtCode.UNUSUAL_VOLUME}, DAY, Answer.WITH_CARE),
        ({SILVER: DoubtCode.UNUSUAL_VOLUME}, EVE, Answer.YES),
        ({BRONZE: DoubtCode.SCHEMA_CHANGED}, DAY, Answer.WITH_CARE),
        ({GOLD: State.HELD}, EVE, Answer.WITH_CARE),
    ],
)
def test_gold_is_only_as_good_as_what_it_needs(catalog, troubles, day, answer):
    assert summary_of(statuses(catalog, troubles, day), DAY).answer is answer


@time_machine.travel("2026-01-10 12:00-03:00")
def test_a_day_that_nothing_loaded_is_one_cause_with_one_command(lake):
    lake.configure(str(EVE), companies=COMPANIES)
    for company in COMPANIES:
        order = f"{company};{EVE};SP;Sementes;10,00;1;pago"
        lake.write(f"entrada/{company}_arquivo_pedidos/a.csv", f"{ORDERS_HEADER}\n{order}\n")
    lake.load([GOLD, "dim_calendario"], EVE)

    (cause,) = gather(lake.open(), now(), 30).causes

    assert cause.title == "Falta carregar 2 tabelas"
    assert [step.command for step in cause.steps] == [f"lavoro run {GOLD} --from {DAY}"]


def test_what_rounds_to_zero_has_no_minus_sign():
    assert (pt.number(-0.04, 1, "+"), pt.money(-0.004)) == ("+0,0", "R$ 0,00")
    assert pt.money(-1234.5) == "-R$ 1.234,50"
