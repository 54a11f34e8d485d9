"""Thirty days of order files, with faults, and the result expected for each day."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.pipeline.runner import run_tables

DAYS = [date(2026, 3, 1) + timedelta(n) for n in range(30)]
HISTORY, DAILY = DAYS[:21], DAYS[21:]  # Loaded at once as the lake starts, and each morning.
# Hours after 06:00 at which a day is first loaded. Any other takes half an hour.
LATE = {DAYS[22]: 3.5, DAYS[23]: 2.9, DAYS[25]: 5}
FILE_CAME_LATE = DAYS[25]  # Tried in vain at 06:10, 06:20 and 08:00.
CORRECTED = DAYS[6]  # Sent again, without its bad row.
TRIED_EARLY = DAYS[27]  # Also loaded at noon of the day itself.
HELD = DAYS[29]  # Most of its rows are missing.
STARTED_AT = 5.9  # The hour of the first load.


def at(day, hours):
    midnight = datetime.combine(day, time(), ZoneInfo("America/Sao_Paulo"))
    return midnight + timedelta(hours=hours)


@dataclass
class Orders:
    day: date
    good: int
    bad_state: int = 0
    bad_price: int = 0
    blank: int = 0  # Of the good ones, without a category.

    @property
    def price(self):
        return Decimal("10.00") + Decimal(DAYS.index(self.day)) / 100

    @property
    def total(self):
        return self.good + self.bad_state + self.bad_price

    def lines(self):
        price = str(self.price).replace(".", ",")
        rows = [f"SP;{'' if n < self.blank else 'Sementes'};{price}" for n in range(self.good)]
        rows += [f"XX;Sementes;{price}"] * self.bad_state + ["SP;Sementes;-1,00"] * self.bad_price
        return [f"P{self.day:%d}-{n};{self.day};{row};2;pago" for n, row in enumerate(rows)]


@dataclass
class Month:
    lake: object
    orders: dict = field(default_factory=dict)  # As last sent.
    attempts: list = field(default_factory=list)


def live_a_month(lake):
    month, opened = Month(lake), lake.open()
    tables = opened.catalog.with_upstream(opened.catalog.named("fato_vendas_diarias"))

    def send(orders):
        month.orders[orders.day] = orders
        lake.drop_orders(f"{orders.day}.csv", *orders.lines())

    def load(days, when):
        with time_machine.travel(when):
            commits = run_tables(Run(opened, "test"), tables, days)
            month.attempts += [attempt for commit in commits for attempt in commit]

    def usual(day):
        n = DAYS.index(day)
        return Orders(day, 100 + n % 3, int(n % 6 == 0), 2 * (n == 12), blank=n % 4)

    for day in HISTORY:
        send(usual(day))
    load(HISTORY, at(DAILY[0], STARTED_AT))
    send(Orders(CORRECTED, 101))
    load([CORRECTED], at(DAILY[0], 15))
    for day in DAILY:
        morning = day + timedelta(1)
        if day == TRIED_EARLY:
            send(Orders(day, 40))
            load([day], at(day, 12))
        if day == FILE_CAME_LATE:
            for hours in (6 + 1 / 6, 6 + 2 / 6, 8):
                load([day], at(morning, hours))
        send(Orders(day, 40, bad_state=1) if day == HELD else usual(day))
        load([day], at(morning, 6 + LATE.get(day, 0.5)))
    return month
