"""The measures on order files alone."""

from collections.abc import Iterator
from functools import cache

from benchmarks import orders
from benchmarks.figures import Cost, Figure
from benchmarks.lakes import Lake, Sitting

DAYS = 90


def backfill(sitting: Sitting) -> Iterator[Figure]:
    yield _backfilled(sitting)[0]


def one_day_again(sitting: Sitting) -> Iterator[Figure]:
    lake = _backfilled(sitting)[1].copy_to(sitting.lake("again"))
    day, unchanged = sitting.days(1), _files(sitting, sitting.rows)[:-1]
    runs = []
    for edition in range(1, sitting.runs + 1):
        changed = orders.order_file(sitting.scratch, day[0], sitting.rows, edition)
        lake.drop(orders.DROP_FOLDER, [changed.path])
        runs.append(lake.load(day, orders.GOLD))
        orders.require_gold(lake, [*unchanged, changed])
    lake.remove()
    yield Figure("One day again, its file changed", runs)


def ten_times(sitting: Sitting) -> Iterator[Figure]:
    usual = _backfilled(sitting)[0]
    lake = sitting.lake("ten_times")
    cost = _backfill(sitting, lake, 10 * sitting.rows)
    lake.remove()
    yield Figure("Ten times the rows, from files", [cost], times=(11, usual), mebibytes=2048)


def commands(sitting: Sitting) -> Iterator[Figure]:
    lake, files = _backfilled(sitting)[1], _files(sitting, sitting.rows)
    runs = range(sitting.runs)
    yield Figure("`lavoro --help`", [lake.lavoro("--help")[0] for _ in runs], seconds=0.3)
    yield Figure("`lavoro sql`", [orders.require_gold(lake, files) for _ in runs], seconds=1.5)
    yield Figure("`lavoro status`", [lake.lavoro("status")[0] for _ in runs], seconds=1.5)


@cache
def _backfilled(sitting: Sitting) -> tuple[Figure, Lake]:
    runs = []
    for _ in range(sitting.runs):
        lake = sitting.lake("backfill")
        runs.append(_backfill(sitting, lake, sitting.rows))
    return Figure(f"The backfill: {DAYS} files of {sitting.rows:,} orders", runs), lake


def _backfill(sitting: Sitting, lake: Lake, rows: int) -> Cost:
    days, files = sitting.days(DAYS), _files(sitting, rows)
    lake.configure(start_date=days[0], companies=orders.COMPANY)
    lake.drop(orders.DROP_FOLDER, (file.path for file in files))
    cost = lake.load(days, orders.GOLD)
    orders.require_gold(lake, files)
    return cost


def _files(sitting: Sitting, rows: int) -> list[orders.OrderFile]:
    return [orders.order_file(sitting.scratch, day, rows) for day in sitting.days(DAYS)]
