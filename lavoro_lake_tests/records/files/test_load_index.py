"""Years of manifests are not read in every run, and what spares the reading is never believed."""

import os
import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.records.drift import SentColumn
from lavoro_lake.records.files import manifest_listing
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.manifest import Load
from lavoro_lake.records.ledger import Tally
from lavoro_lake.storage.places import open_place

TABLE = TableId(Layer.BRONZE, "operacoes", "vendas")
DAYS = 20


class Store(BronzeStore):
    """A process of its own, which counts the manifests that it reads."""

    def __init__(self, home):
        super().__init__(open_place(str(home / "bronze")), "dev", home / "cache")
        self.read = 0

    def read_manifest(self, kind, path):
        self.read += 1
        return super().read_manifest(kind, path)

    def add(self, number, on=None, column="valor"):
        day = date(2026, 1, 1) + timedelta(number if on is None else on)
        file = f"load_date={day}/{number:03}.parquet"
        with self.create(TABLE, file) as sink:
            sink.write(b"rows")
        load = Load(
            load_id=f"{number:03}",
            source="erp",
            extracted_at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(number),
            file=file,
            size=4,
            columns={column: "NUMERIC"},
            rows=number,
            days={day: Tally(number)},
            covers=(day, day),
            layout={column: SentColumn(type="NUMERIC", filled=number)},
        )
        self.record(TABLE, load)

    def rows(self):
        return sorted(load.rows for load in self.loads(TABLE))

    def manifest(self, number):
        return next(Path(self.path(TABLE)).glob(f"*/{number:03}.json"))


@pytest.fixture
def home(tmp_path):
    store = Store(tmp_path)
    for number in range(DAYS):
        store.add(number, column="valor" if number < 12 else "total")
    assert store.rows() == list(range(DAYS))
    return tmp_path


def test_a_later_run_reads_only_the_new_manifests_and_finds_the_same_loads(home):
    Store(home).add(DAYS, column="total")
    store = Store(home)
    indexed = store.loads(TABLE)
    shutil.rmtree(home / "cache")

    assert store.read == 1
    assert indexed == Store(home).loads(TABLE)
    assert [list(load.layout) for load in indexed] == [["valor"]] * 12 + [["total"]] * 9


def test_a_run_sees_at_once_what_another_adds_to_a_new_folder_or_an_old_one(home, monkeypatch):
    monkeypatch.setattr(manifest_listing, "_TICK_NS", 0)
    store, other = Store(home), Store(home)
    store.loads(TABLE)
    for number, on in [(20, 20), (21, 20), (22, 0), (23, 0)]:
        other.add(number, on)
        assert store.rows() == list(range(number + 1))


def test_a_second_look_opens_only_the_folders_that_may_have_changed(home, monkeypatch):
    newest = Store(home).manifest(DAYS - 1).parent
    os.utime(newest, (newest.stat().st_mtime + 60,) * 2)
    store, opened, scandir = Store(home), [], os.scandir
    store.loads(TABLE)
    monkeypatch.setattr(os, "scandir", lambda path: opened.append(Path(path)) or scandir(path))
    store.loads(TABLE)

    assert opened == [newest.parent, newest]


def test_a_load_whose_manifest_is_gone_does_not_live_on_in_the_index(home):
    Store(home).manifest(3).unlink()
    assert Store(home).rows() == [number for number in range(DAYS) if number != 3]


def test_a_manifest_that_is_damaged_after_it_was_indexed_is_refused(home):
    Store(home).manifest(3).write_text("{")
    with pytest.raises(LakeError, match=r"003\.json is damaged"):
        Store(home).loads(TABLE)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:-40],
        lambda text: text.replace(b'"rows":7', b'"rows":8'),
    ],
)
def test_a_damaged_index_is_made_again(home, damage):
    (index,) = (home / "cache/loads").iterdir()
    index.write_bytes(damage(index.read_bytes()))
    first, second = Store(home), Store(home)

    assert first.rows() == second.rows() == list(range(DAYS))
    assert (first.read, second.read) == (DAYS, 0)


def test_a_lake_whose_cache_cannot_be_written_still_has_its_loads(home):
    shutil.rmtree(home / "cache")
    (home / "cache").touch()
    assert Store(home).rows() == list(range(DAYS))


def test_a_file_that_is_damaged_at_the_same_size_is_not_intact(home):
    store = Store(home)
    load = store.loads(TABLE)[0]
    assert store.is_intact(TABLE, load)
    store.manifest(0).with_suffix(".parquet").write_bytes(b"rowz")

    assert not store.is_intact(TABLE, load)
    assert store.is_intact(TABLE, load.model_copy(update={"crc32": None}))
