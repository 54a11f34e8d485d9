"""São Paulo's 23- and 25-hour days, on a machine in any time zone: each row lands once."""

import os
import time
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.postgres import Postgres

SHORT, LONG = date(2018, 11, 4), date(2019, 2, 16)
# Summer time, from the decree and not from a library: 00:00 became 01:00, and later 23:00 again.
SUMMER = (datetime(2018, 11, 4, 3, tzinfo=UTC), datetime(2019, 2, 17, 2, tzinfo=UTC))
SOURCES = ("arquivo_utc", "arquivo_local", "texto", "com_fuso", "sem_fuso")
TABLES = """
    from datetime import datetime
    from lavoro_lake.declare import SourceFiles, SourceTable

    COMMON = dict(description="Vendas.", day="momento", columns={"id": int, "momento": datetime})
    UTC = SourceFiles(system="f", name="arquivo_utc", delivery="irregular", **COMMON)
    LOCAL = SourceFiles(system="f", name="arquivo_local", delivery="irregular", **COMMON)
    TEXTO = SourceTable(system="s", name="texto", table="texto", **COMMON)
    COM = SourceTable(system="p", name="com_fuso", table="com_fuso", **COMMON)
    SEM = SourceTable(system="p", name="sem_fuso", table="sem_fuso", **COMMON)
"""


def on_the_wall(instant):
    return instant.astimezone(
        timezone(timedelta(hours=-2 if SUMMER[0] <= instant < SUMMER[1] else -3))
    )


def instants():
    """Each hour's first and last microsecond, for two days on either side of both changes."""
    hours = [change + timedelta(hours=n) for change in SUMMER for n in range(-50, 50)]
    return dict(enumerate(t for hour in hours for t in (hour - timedelta(microseconds=1), hour)))


def around(day):
    return [day + timedelta(n) for n in (-1, 0, 1)]


@pytest.fixture(scope="module")
def erp(postgresql):
    erp = Postgres(postgresql)
    erp.sql(f"ALTER DATABASE {erp.name} SET timezone = 'Asia/Kathmandu'")
    rows = ", ".join(f"({n}, '{on_the_wall(t)}')" for n, t in instants().items())
    for table, kind in {"com_fuso": "timestamptz", "sem_fuso": "timestamp"}.items():
        erp.sql(f"CREATE TABLE {table} (id int, momento {kind}); INSERT INTO {table} VALUES {rows}")
    return erp


@pytest.fixture
def set_zone():
    before = os.environ.get("TZ")

    def set_zone(name):
        os.environ.pop("TZ", None) if name is None else os.environ.update(TZ=name)
        time.tzset()

    yield set_zone
    set_zone(before)


def test_the_generators_days_have_23_and_25_hours():
    days = [on_the_wall(instant).date() for instant in instants().values()]
    assert [days.count(day) / 2 for day in (*around(SHORT), *around(LONG))] == [
        24,
        23,
        24,
        24,
        25,
        24,
    ]


def test_each_row_lands_once_though_each_run_is_in_another_zone(erp, set_zone, tmp_path):
    lake, moments = LakeFolder(tmp_path), instants()
    in_utc = {n: instant.isoformat() for n, instant in moments.items()}
    local = {n: str(on_the_wall(instant).replace(tzinfo=None)) for n, instant in moments.items()}
    url = lake.database(
        "erp",
        "CREATE TABLE texto (id int, momento text)",
        f"INSERT INTO texto VALUES {', '.join(map(str, in_utc.items()))}",
    )
    companies = {"f": {}, "s": {"url": url}, "p": {"url": erp.url}}
    lake.configure("2018-11-01", companies={n: {"system": n, **c} for n, c in companies.items()})
    lake.write("tables/vendas.py", TABLES)
    names = [f"{system}_{system}_{name}" for system, name in zip("ffspp", SOURCES, strict=True)]
    for name, spelled in zip(names, (in_utc, local), strict=False):
        for change in SUMMER:
            near = (n for n, instant in moments.items() if abs(instant - change) < timedelta(9))
            lines = "".join(f"{n};{spelled[n]}\n" for n in near)
            lake.write(f"entrada/{name}/{change:%Y}.csv", f"id;momento\n{lines}")

    # Each odd day is on the edge of two runs, where a row could be read twice or not at all.
    zones = iter(("Pacific/Kiritimati", "Pacific/Pago_Pago", "America/Sao_Paulo", "Asia/Kolkata"))
    one = timedelta(1)
    for days in ((SHORT - one,), (SHORT, SHORT + one), (LONG - one, LONG), (LONG + one,)):
        set_zone(next(zones))
        lake.load(names, *days)

    expected = defaultdict(list)
    for number, instant in moments.items():
        expected[on_the_wall(instant).date()].append(number)
    for name in names:
        rows = lake.sql(f"SELECT id, brz_day, momento FROM bronze_operacoes_dev.{name} ORDER BY id")
        for day in (*around(SHORT), *around(LONG)):
            assert [number for number, own, _ in rows if own == day] == expected[day], (name, day)
        # With no offset, the hour that came twice is read as its first time.
        wrong = [number for number, _, instant in rows if instant != moments[number]]
        twice = [
            n for n, t in moments.items() if timedelta(0) <= t - SUMMER[1] < timedelta(hours=1)
        ]
        assert wrong == (twice if name.endswith(("local", "sem_fuso")) else []), name
