"""Writes the lake that later versions must keep reading:

    python -m lavoro_lake_tests.upgrades.kept_lake

Once a format has been released, its archive is never written again.
"""

import tarfile
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import time_machine

from lavoro_lake.catalog.formats import FORMAT_VERSION
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.pipeline.transform.test_volume_holds import release
from lavoro_lake_tests.upgrades.shop import FIRST, TABLES, close_january, open_shops, send

_KEPT = ("lake.yaml", "lake.format", "lake.duckdb", "tables", "sql", "bronze")


def archive(version):
    return Path(__file__).with_name(f"format_{version}.tar.xz")


def unpack(file, folder):
    with tarfile.open(file) as kept:
        kept.extractall(folder, filter="data")
    return LakeFolder(folder)


def live(lake):
    open_shops(lake, "a", exemplo={"system": "arquivo"})
    paid, cancelled = "P-1;2026-01-30;SP;Bebidas;12,90;3;pago", "P-2;2026-01-30;SP;X;1;1;cancelado"
    lake.drop_orders("pedidos.csv", paid, cancelled)
    lake.load("fato_vendas_diarias", FIRST)

    send(lake, "a", "01-30", "V1;ANA;CURITIBA;100,01")
    send(lake, "a", "01-31", "V2;RUI;CASTRO;20")
    send(lake, "a", "02-01", "V3;ANA;LONDRINA;7")
    send(lake, "a", "02-02", "V4;EVA;TOLEDO;5")
    send(lake, "a", "02-03", "V5;RUI;CASTRO;2")
    send(lake, "a", "02-04", "V5;RUI;CASTRO;3")  # The same sale: the later day wins.
    lake.load(TABLES, FIRST, "2026-02-04")
    close_january(lake)

    send(lake, "a", "01-30", "V1;ANA;CURITIBA;93")
    send(lake, "a", "02-01")  # Held, for rows that vanished.
    send(lake, "a", "02-02")  # Held too, and released.
    lake.run(TABLES, FIRST, "2026-02-04")
    release(lake, "fato_vendas", date(2026, 2, 2))


def write(story, target):
    with tempfile.TemporaryDirectory() as folder:
        with time_machine.travel(datetime(2026, 2, 5, 12, tzinfo=UTC)):
            story(LakeFolder(folder))
        files = sorted(f for name in _KEPT for f in _files(Path(folder, name)))
        assert not [file for file in files if folder.encode() in file.read_bytes()]
        with tarfile.open(target, "w:xz", preset=9) as kept:
            for file in files:
                # Its name and bytes alone: no owner, and no time.
                entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
                entry.size = file.stat().st_size
                with file.open("rb") as content:
                    kept.addfile(entry, content)


def _files(path):
    return [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))


if __name__ == "__main__":
    write(live, archive(FORMAT_VERSION))
    print(f"Wrote {archive(FORMAT_VERSION).name}.")
