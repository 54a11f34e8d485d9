"""UPPER and TRIM on DuckDB, for every character."""

import unicodedata

import pyarrow as pa
import pytest

from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.quoting import literal

CHARACTERS = [chr(n) for n in range(1, 0x10000) if unicodedata.category(chr(n)) not in ("Cs", "Cn")]


@pytest.fixture
def computed(tmp_path):
    def compute(expression, texts):
        with DuckDBWarehouse(tmp_path / "lake.duckdb", 5).reader() as session:
            staged = literal(session.stage_rows(pa.table({"s": texts})))
            return {r["s"]: r["r"] for r in session.rows(f"SELECT s, {expression} r FROM {staged}")}

    return compute


def test_a_letter_whose_capital_is_several_letters_gets_them_all(computed):
    texts = [f"ç{letter}|a{letter}ß" for letter in CHARACTERS if len(letter.upper()) > 1]

    assert len(texts) == 102
    assert computed("UPPER(s)", texts) == {text: text.upper() for text in texts}


def test_trim_removes_unicodes_white_space_and_nothing_else(computed):
    texts = [f"{each}\t{each}x y{each}\t{each}" for each in CHARACTERS]
    # Python also takes the four separators of files and records for white space.
    spaces = "".join(each for each in CHARACTERS if each.isspace() and not "\x1c" <= each <= "\x1f")

    assert computed("TRIM(s)", texts) == {text: text.strip(spaces) for text in texts}
