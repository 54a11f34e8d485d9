"""Two companies over a week in which everything happens that a rebuild must not undo."""

from datetime import date

from lavoro_lake.pipeline.closing import close_month
from lavoro_lake.pipeline.lake import Run
from lavoro_lake_tests.pipeline.mini_erp import MINI, mini
from lavoro_lake_tests.pipeline.test_volume_holds import release

FIRST, LAST = "2026-01-30", "2026-02-05"
TABLES = ["fato_faturamento", "fato_balancete", "dim_2"]


def send(lake, company, day, *lines):
    rows = "".join(f"2026-{day};{line}\n" for line in lines)
    lake.write(f"entrada/{company}_mini_linhas/2026-{day}.csv", f"dia;codigo;texto;valor\n{rows}")


def start(lake, **settings):
    mini(lake)
    strict = MINI.replace("exact=True,", 'exact=True, on_failure={"REJEICAO_EXCESSIVA": "hold"},')
    lake.write("tables/mini.py", strict.replace("opening=True,", ""))
    company = {"system": "mini", "first_day": FIRST}
    lake.configure(FIRST, companies={"a": company, "b": company}, **settings)


def eventful_week(lake, **settings):
    start(lake, **settings)
    for number, day in enumerate(["01-30", "01-31", "02-01", "02-02", "02-03", "02-04", "02-05"]):
        send(lake, "a", day, f"A{number};ANA;100", f"X{number};ANA;1")
        send(lake, "b", day, f"B{number};RUI;10")
    lake.load(TABLES, FIRST, LAST)
    close_month(Run(lake.open(), "test"), "2026-01", None)

    send(lake, "a", "01-30", "A0;ANA;93", "X0;ANA;1")  # After the close.
    send(lake, "a", "02-01")  # Its rows vanish...
    send(lake, "b", "02-01", "B2;RUI;15")  # ...and gold keeps the other company's earlier load too.
    send(lake, "b", "02-02")  # These vanish as well, and somebody accepts it.
    send(lake, "a", "02-03", "A4;TORTO;200", "X4;ANA;1")  # Debits differ from credits.
    send(lake, "a", "02-04", "A5;ANA;cem", "X5;ANA;2", "Y5;ANA;5")  # Too much is rejected...
    send(lake, "a", "02-05", "A6;ANA;100", "X5;EVA;3", "X0;EVA;4")  # ...and it loses a key.
    lake.run(TABLES, FIRST, LAST)
    release(lake, "bronze.b_mini_linhas", date(2026, 2, 2))

    send(lake, "b", "01-31", "B1;RUI;11")  # Silver has yet to follow this one.
    lake.load("bronze.b_mini_linhas", "2026-01-31")
    return lake
