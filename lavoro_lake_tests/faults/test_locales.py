"""The same lake, on machines with other time zones, languages and encodings."""

import json
import os
import subprocess
import sys

import pytest

from lavoro_lake_tests.faults.sight import look
from lavoro_lake_tests.lakes import ORDERS

pytestmark = pytest.mark.faults

# Python would otherwise turn the plain C locale into UTF-8.
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Pacific/Kiritimati"}


@pytest.fixture(scope="module")
def latin_1(tmp_path_factory):
    """Decimal commas and one byte a letter. Where it cannot be built, it reads as ASCII."""
    folder, name = tmp_path_factory.mktemp("locales"), "pt_BR.ISO-8859-1"
    command = ["localedef", "-i", "pt_BR", "-f", "ISO-8859-1", folder / name]
    subprocess.run(command, capture_output=True)
    return ASCII | {"LC_ALL": name, "LOCPATH": str(folder), "TZ": "Pacific/Pago_Pago"}


def lavoro(lake, variables, *arguments):
    """Not a fork, since Python reads the locale only as it starts."""
    command = [sys.executable, "-m", "lavoro_lake", *map(str, arguments)]
    environment = os.environ | variables | {"LAVORO_HOME": str(lake.path)}
    result = subprocess.run(command, env=environment, capture_output=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_backfill_gives_the_same_tables_in_any_locale_and_zone(scenarios, latin_1, tmp_path):
    lake = scenarios.again.copy_to(tmp_path / "lake")
    lavoro(lake, latin_1, *scenarios.again.command)
    assert not scenarios.again.judge_end(look(lake))


def test_a_file_with_accents_is_one_delivery_whatever_reads_its_name(lake, latin_1):
    day = "2026-01-05"
    lake.drop_orders("março.csv", f"P1;{day};SP;Grãos ☃;10,00;1;pago")
    # As an old Windows share names it.
    lake.drop_orders(os.fsdecode("março.csv".encode("cp1252")), f"P2;{day};SP;Soja;5,00;1;pago")
    lake.load(ORDERS, day)
    lavoro(lake, ASCII, "run", ORDERS, "--from", day)

    query = f"SELECT brz_source_file, categoria FROM bronze_operacoes_dev.{ORDERS} ORDER BY 2"
    assert json.loads(lavoro(lake, latin_1, "sql", query, "--format", "json").decode()) == [
        {"brz_source_file": "março.csv", "categoria": "Grãos ☃"},
        {"brz_source_file": "mar\\xe7o.csv", "categoria": "Soja"},
    ]
    assert b"Gr\\xe3os \\u2603" in lavoro(lake, ASCII, "sql", query)
