"""The demo as a newcomer meets it: by the tutorial, and in the real UI."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake_tests.installing import from_wheel, install, run
from lavoro_lake_tests.lakes import ORDERS, LakeFolder, demo_business

pytestmark = pytest.mark.slow

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.md"
HELD = "SELECT DISTINCT data_particao FROM ctl_dev.publicacao WHERE situacao != 'PUBLICADA'"
ODD = "SELECT DISTINCT data_origem FROM ctl_dev.ressalvas WHERE codigo = 'VALOR_ATIPICO'"
BILLED = "SELECT SUM(valor_total) FROM gold_operacoes_dev.fato_faturamento WHERE empresa = '{}'"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """The demo, loaded away from the checkout by a package installed from its wheel."""
    folder = tmp_path_factory.mktemp("demo")
    run(install(folder, from_wheel), "demo", "--no-ui", cwd=folder)
    return LakeFolder(folder / "lake")


@pytest.fixture
def demo(loaded, tmp_path):
    return loaded.copy_into(tmp_path)


def in_gold(lake, day):
    query = f"SELECT 1 FROM gold_operacoes_dev.fato_vendas_diarias WHERE data_pedido = '{day}'"
    return bool(lake.sql(query))


def typed(lake, program, *words):
    if program == "lavoro":
        return lake.call(*words)
    return subprocess.run([program, *words], cwd=lake.path.parent, capture_output=True)


def test_the_tour_finds_and_mends_the_five_incidents(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ((held,),) = demo.sql(HELD)
    lake = demo.open()
    first = lake.settings.start_date
    ((odd,),) = demo.sql(ODD)
    days = span(first, lake.today() - ONE_DAY)
    business, in_centavos = (demo_business(name, days) for name in ("desempar", "futuragro"))
    cancelled = sum(item.amount for item in business.invoices[0].items)
    assert demo.sql(BILLED.format("DESEMPAR")) == [(sum(business.revenue().values()),)]
    assert not in_gold(demo, held)

    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.S)
    lines = "".join(blocks).replace("HELD_DAY", str(held)).replace("FIRST_DAY", str(first))
    lines = lines.replace("ODD_DAY", str(odd))
    results = [typed(demo, *shlex.split(line)) for line in lines.splitlines()]
    status, _, schema, _, _, difference, _, missing, *_ = results
    assert [result.returncode for result in results] == [1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0], (
        results
    )
    assert f"lavoro release silver_operacoes.{ORDERS} {held}" in status.stdout
    assert "linha_produto" in schema.stdout
    assert str(cancelled) in difference.stdout
    assert "nfe of nova_geracao: 1 difference" in missing.stdout
    assert re.search(r"NF-e 2\b.*: SEM XML", missing.stdout)
    assert missing.stdout.count(f"agrees on {first}") == 3

    assert in_gold(demo, held)
    assert demo.sql(BILLED.format("DESEMPAR")) == [(sum(business.revenue().values()) - cancelled,)]
    assert demo.sql(BILLED.format("FUTURAGRO")) == [(sum(in_centavos.revenue().values()),)]
    assert demo.sql("SELECT * FROM ctl_dev.ressalvas") == []
    assert demo.call("status").returncode == 0
