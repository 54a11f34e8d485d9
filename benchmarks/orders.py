"""Invents daily order files, about 1% of their rows dirty, and works out what gold must show."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.figures import Cost
from benchmarks.lakes import ScratchLake

DROP_FOLDER = "exemplo_arquivo_pedidos"
COMPANY = {"exemplo": {"system": "arquivo"}}
GOLD = "fato_vendas_diarias"
NO_PRICE = "a combinar"

_UFS = pa.array(["BA", "GO", "MA", "MG", "MS", "MT", "PI", "PR", "RS", "SP"])
_CATEGORIES = pa.array(["Adjuvantes", "Biológicos", "Defensivos", "Nutrição", "Sementes", None])
# Each is a column and a value for which the row is rejected.
_DIRT = [
    ("uf", "Paraná"),
    ("preco_unitario", "0,00"),
    ("preco_unitario", NO_PRICE),
    ("quantidade", None),
    ("status", "cancelado"),
]
_DIRTY_SHARE, _REPEATED_SHARE = 0.008, 0.002


@dataclass(frozen=True)
class OrderFile:
    path: Path
    valid: int
    centavos: int


def order_file(scratch: Path, day: date, rows: int, edition: int = 0) -> OrderFile:
    """Get a day's file, written now if the scratch folder lacks it. Editions differ throughout."""
    path = scratch / "orders" / f"{rows}_{edition}" / f"pedidos_{day}.csv"
    rng = np.random.default_rng([day.toordinal(), edition])
    centavos, quantity = rng.integers(100, 100_000, rows), rng.integers(1, 41, rows)
    dirt = np.where(rng.random(rows) < _DIRTY_SHARE, rng.integers(len(_DIRT), size=rows), -1)
    if not path.exists():
        columns = {
            "pedido_id": _joined(f"P{day:%y%m%d}", _digits(np.arange(rows), 7), ""),
            "data_pedido": pa.repeat(str(day), rows),
            "uf": _UFS.take(rng.integers(len(_UFS), size=rows)),
            "categoria": _CATEGORIES.take(rng.integers(len(_CATEGORIES), size=rows)),
            "preco_unitario": _joined(_digits(centavos // 100), _digits(centavos % 100, 2), ","),
            "quantidade": _digits(quantity),
            "status": pa.repeat("pago", rows),
        }
        for kind, (name, value) in enumerate(_DIRT):
            columns[name] = pc.if_else(dirt == kind, pa.scalar(value, pa.string()), columns[name])
        copies = 1 + (rng.random(rows) < _REPEATED_SHARE)
        _write(path, pa.table(columns).take(np.repeat(np.arange(rows), copies)))
    clean = dirt < 0
    return OrderFile(path, int(clean.sum()), int((centavos * quantity)[clean].sum()))


def require_gold(lake: ScratchLake, files: Iterable[OrderFile]) -> Cost:
    valid, centavos = map(sum, zip(*((file.valid, file.centavos) for file in files), strict=True))
    query = f"SELECT SUM(quantidade_pedidos), SUM(receita) FROM gold_operacoes_dev.{GOLD}"
    return lake.require(query, valid, Decimal(centavos) / 100)


def _digits(numbers: object, width: int = 0) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def _joined(left: object, right: object, separator: str) -> pa.Array:
    return pc.binary_join_element_wise(left, right, separator)


def _write(path: Path, rows: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".partial")
    plain = csv.WriteOptions(delimiter=";", quoting_style="none", quoting_header="none")
    csv.write_csv(rows, draft, plain)
    draft.rename(path)
