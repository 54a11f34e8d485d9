"""The demo as a newcomer meets it: by the README's tour, and in the real UI."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from lavoro_lake.demo.invention import invent
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake_tests.browser import chromium, dagster_page, wait_until
from lavoro_lake_tests.installing import from_wheel, install, run
from lavoro_lake_tests.lakes import ORDERS, LakeFolder

pytestmark = pytest.mark.slow

README = Path(__file__).parents[1] / "README.md"
HELD = "SELECT DISTINCT data_particao FROM ctl_dev.publicacao WHERE situacao != 'PUBLICADA'"
BILLED = (
    "SELECT SUM(valor_total) FROM gold_operacoes_dev.fato_faturamento WHERE empresa = 'DESEMPAR'"
)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """The demo, loaded away from the checkout by a package installed from its wheel."""
    folder = tmp_path_factory.mktemp("demo")
    run(install(folder, from_wheel), "demo", "--no-ui", cwd=folder)
    return LakeFolder(folder / "lake")


@pytest.fixture
def demo(loaded, tmp_path):
    return LakeFolder(shutil.copytree(loaded.path, tmp_path / "lake"))


def in_gold(lake, day):
    query = f"SELECT 1 FROM gold_operacoes_dev.fato_vendas_diarias WHERE data_pedido = '{day}'"
    return bool(lake.sql(query))


def test_the_tour_finds_and_mends_the_three_incidents(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ((held,),) = demo.sql(HELD)
    lake = demo.open()
    first = lake.settings.start_date
    business = invent(
        "desempar",
        span(first, lake.today() - ONE_DAY),
        ["lavoro", "futuragro", "nova_geracao", "qualicitrus"],
    )
    cancelled = sum(item.amount for item in business.invoices[0].items)
    assert demo.sql(BILLED) == [(sum(business.revenue().values()),)]
    assert not in_gold(demo, held)

    blocks = re.findall(r"```sh\n(.*?)```", README.read_text(encoding="utf-8"), re.S)
    lines = "".join(blocks).replace("HELD_DAY", str(held)).replace("FIRST_DAY", str(first))
    results = [demo.call(*shlex.split(line)[1:]) for line in lines.splitlines()]
    status, _, schema, _, difference, *_ = results
    assert [result.returncode for result in results] == [1, 0, 0, 0, 1, 0, 0, 0], results
    assert f"lavoro release silver_operacoes.{ORDERS} {held}" in status.stdout
    assert "linha_produto" in schema.stdout
    assert str(cancelled) in difference.stdout

    assert in_gold(demo, held)
    assert demo.sql(BILLED) == [(sum(business.revenue().values()) - cancelled,)]
    assert demo.call("status").returncode == 0


@pytest.mark.ui
def test_the_ui_materializes_a_day_backfills_a_range_and_releases_the_held_day(request):
    chromium()
    demo = request.getfixturevalue("demo")
    ((held,),) = demo.sql(HELD)
    first = demo.open().settings.start_date

    def attempts(layer, table, day):
        where = f"camada = '{layer}' AND tabela = '{table}' AND data_particao = '{day}'"
        return demo.sql(f"SELECT COUNT(*) FROM ctl_dev.execucao WHERE {where}")[0][0]

    with dagster_page(demo) as page:
        page.goto(f"/assets/silver/operacoes/{ORDERS}?view=checks&checkDetail=volume")
        page.get_by_role("tab", name="Execution history").click()
        failed = page.get_by_role("row").filter(has_text="Failed").inner_text()
        assert str(held) in failed
        assert "below the reference" in failed

        page.goto(f"/assets/gold/operacoes/fato_vendas_diarias?view=partitions&partition={first}")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("button", name="Launch 1 run").click()
        page.get_by_text("Launched run").wait_for()

        page.goto("/locations/lavoro_lake/jobs/exemplo_arquivo")
        page.get_by_role("button", name="Materialize all").first.click()
        days = page.get_by_role("dialog").get_by_role("textbox").first
        days.fill(f"[{first + ONE_DAY}...{first + 3 * ONE_DAY}]")
        days.press("Enter")
        page.get_by_role("button", name="Launch backfill").click()
        page.get_by_role("dialog").wait_for(state="hidden")

        page.goto("/locations/lavoro_lake/jobs/liberar_dia/playground")
        config = {"table": ORDERS, "day": str(held), "by": "Ana", "reason": "Greve"}
        editor = page.locator(".CodeMirror").first
        editor.evaluate(
            "(e, text) => e.CodeMirror.setValue(text)",
            yaml.safe_dump({"ops": {"liberar": {"config": config}}}),
        )
        page.get_by_text("No errors").wait_for()
        page.get_by_role("button", name="Launch Run").click()

        wait_until(lambda: attempts("gold", "fato_vendas_diarias", first) == 2)
        wait_until(lambda: attempts("silver", ORDERS, first + 3 * ONE_DAY) == 2)
        wait_until(lambda: in_gold(demo, held))
    assert demo.sql("SELECT liberada_por, motivo FROM ctl_dev.liberacoes") == [("Ana", "Greve")]
