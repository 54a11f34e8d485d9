"""Any order of reruns gives the same tables, with keys repeated across days and files."""

import random
from collections import Counter
from datetime import date

import pytest

from lavoro_lake_tests.lakes import ORDERS

pytestmark = pytest.mark.slow

DAYS = (1, 2, 3, 4)
FILES = ("a.csv", "b.csv", "c.csv")


def invent(rng, days):
    """Rows of (key, day, price, is_valid). Few keys, so that most of them collide."""
    return [
        (f"K{rng.randrange(9)}", rng.choice(days), rng.randint(1, 999), rng.random() > 0.15)
        for _ in range(8)
    ] + [(f"K{rng.randrange(9)}", day, rng.randint(1, 999), True) for day in days]


def drop(lake, name, rows):
    lines = [
        f"{k};2026-01-0{d};{'SP' if ok else 'XX'};A;{price},00;1;pago" for k, d, price, ok in rows
    ]
    lake.drop_orders(name, *lines)


def expected(files):
    """Among valid rows, the later day wins, then the later file name, then the first line."""
    rows = [(*row, name, line) for name in files for line, row in enumerate(files[name], 2)]
    winners = {}
    for key, day, price, ok, name, line in sorted(rows, key=lambda r: (r[1], r[4], -r[5])):
        if ok:
            winners[key] = (day, price, name, line)
    kept = {(name, line) for _, _, name, line in winners.values()}
    rejects = {
        (name, line, day, "DUPLICATA" if ok else "UF_FORA_DO_DOMINIO")
        for _, day, _, ok, name, line in rows
        if (name, line) not in kept
    }
    return {key: won[:2] for key, won in winners.items()}, rejects


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_reruns_gives_the_tables_that_the_last_files_imply(lake, seed):
    rng = random.Random(seed)
    files = {name: invent(rng, DAYS) for name in FILES}
    for name, rows in files.items():
        drop(lake, name, rows)
    for step in range(4):
        if step % 2:
            name = rng.choice(FILES)
            files[name] = invent(rng, DAYS)
            drop(lake, name, files[name])
        first = rng.choice(DAYS)
        last = min(4, first + rng.randrange(2))
        lake.load("fato_vendas_diarias", date(2026, 1, first), date(2026, 1, last))
    for day in rng.sample(DAYS, 4):
        lake.load("fato_vendas_diarias", date(2026, 1, day))

    winners, rejects = expected(files)
    silver = lake.sql(
        "SELECT REGEXP_EXTRACT(pedido_id, 'K[0-9]'), EXTRACT(DAY FROM data_pedido), receita "
        f"FROM silver_operacoes_dev.{ORDERS}"
    )
    assert sorted(silver) == sorted((key, *won) for key, won in winners.items())
    revenue, count = Counter(), Counter()
    for day, price in winners.values():
        revenue[day] += price
        count[day] += 1
    gold = (
        "SELECT EXTRACT(DAY FROM data_pedido), receita FROM gold_operacoes_dev.fato_vendas_diarias"
    )
    assert sorted(lake.sql(gold)) == sorted(revenue.items())
    assert sorted(
        lake.sql(
            "SELECT brz_source_file, brz_row, EXTRACT(DAY FROM data_particao), motivo "
            "FROM ctl_dev.rejeitados"
        )
    ) == sorted(rejects)
    assert lake.sql(
        "SELECT EXTRACT(DAY FROM data_particao), linhas, valor FROM ctl_dev.publicacao "
        "WHERE camada = 'silver' ORDER BY 1"
    ) == [(day, count[day], revenue[day]) for day in DAYS]
