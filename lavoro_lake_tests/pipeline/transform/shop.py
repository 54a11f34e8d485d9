"""Five steady weeks of orders, and the day after them."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.model.days import span
from lavoro_lake.operations.release.command import apply_releases, plan_releases
from lavoro_lake_tests.lakes import ORDERS, LakeFolder

GOLD = "fato_vendas_diarias"
FIRST, DAY = date(2026, 7, 14), date(2026, 8, 18)
NEXT = DAY + timedelta(1)
STATES = ("PR", "SC", "RS", "SP", "MG", "GO")
CATEGORIES = ("SEMENTES", "DEFENSIVOS", "ADUBOS", "NUTRIÇÃO", "PEÇAS")


@dataclass(frozen=True)
class Order:
    id: str
    day: date
    uf: str
    category: str
    price: Decimal
    quantity: int
    status: str = "PAGO"

    def __str__(self):
        return ";".join(map(str, vars(self).values()))


def orders(day, count=500):
    chance = random.Random(day.toordinal())
    return [
        Order(
            f"{day:%m%d}-{number}",
            day,
            chance.choice(STATES),
            chance.choices(CATEGORIES, (30, 30, 20, 13, 7))[0],
            Decimal(chance.randint(1_000, 50_000)) / 100,
            chance.randint(1, 20),
        )
        for number in range(round(count * chance.uniform(0.98, 1.02)))
    ]


def changed(rows, where=lambda order: True, **changes):
    """Each change is a value, or a function of the order."""
    return [
        replace(row, **{k: v(row) if callable(v) else v for k, v in changes.items()})
        if where(row)
        else row
        for row in rows
    ]


def revenue(rows):
    return sum(row.price * row.quantity for row in rows)


def morning_after(day):
    return time_machine.travel(datetime.combine(day + timedelta(1), time(9), UTC))


def steady_weeks(path, **settings):
    lake = LakeFolder(path).configure(str(FIRST), **settings)
    days = span(FIRST, DAY)[:-1]
    for day in days:
        lake.drop_orders(f"{day}.csv", *map(str, orders(day)))
    with morning_after(days[-1]):
        lake.load(GOLD, FIRST, days[-1])
    return lake


def deliver(lake, day, rows):
    lake.drop_orders(f"{day}.csv", *map(str, rows))
    return lake.run(GOLD, day)["silver", ORDERS, str(day)]


def release(folder, *days, **options):
    lake = folder.open()
    plan = plan_releases(lake, ORDERS, days, by="ana", reason="Conferido.", **options)
    list(apply_releases(Run(lake, "test"), plan))


def status(lake, day):
    """Give gold's state and doubts."""
    query = "SELECT situacao, ressalvas FROM ctl_dev.publicacao"
    (found,) = lake.sql(f"{query} WHERE tabela = '{GOLD}' AND data_particao = '{day}'")
    return found


def in_gold(lake, day):
    query = f"SELECT SUM(receita) FROM gold_operacoes_dev.{GOLD} WHERE data_pedido = '{day}'"
    return lake.sql(query)[0][0]


def check(attempt, name):
    return next(each for each in attempt.checks if each.name == name)
