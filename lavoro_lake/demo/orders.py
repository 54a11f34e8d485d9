"""Writes one file of orders for each day. About 1% of the rows are invalid."""

import random
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path

from lavoro_lake.demo.invention import daily_count

_HEADER = "pedido_id;data_pedido;uf;categoria;preco_unitario;quantidade;status"
_UFS = ["PR", "MT", "GO", "SP", "MG", "RS"]
_CATEGORIES = ["Sementes", "Defensivos", "Fertilizantes", "Nutrição", ""]
_BAD_VALUES = [("uf", "Minas"), ("preco", "0"), ("preco", "n/d"), ("status", "cancelado")]


def write_orders(folder: Path, days: Sequence[date], usual: int = 1200) -> dict[date, Decimal]:
    """Write the files, and return each day's true revenue."""
    folder.mkdir(parents=True, exist_ok=True)
    revenue = {}
    for day in days:
        rng = random.Random(f"orders {day}")
        lines, centavos = [_HEADER], 0
        for number in range(daily_count(usual, day, rng)):
            price, quantity = rng.randint(1_000, 50_000), rng.randint(1, 20)
            row = {
                "id": f"P{day:%y%m%d}{number:07}",
                "data": day.isoformat(),
                "uf": rng.choice(_UFS),
                "categoria": rng.choice(_CATEGORIES),
                "preco": f"{price // 100},{price % 100:02}",
                "quantidade": str(quantity),
                "status": "pago",
            }
            luck = rng.random()
            if luck < 0.008:
                row.update([rng.choice(_BAD_VALUES)])
            else:
                centavos += price * quantity
            lines += [";".join(row.values())] * (2 if luck > 0.998 else 1)
        (folder / f"pedidos_{day}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        revenue[day] = Decimal(centavos) / 100
    return revenue
