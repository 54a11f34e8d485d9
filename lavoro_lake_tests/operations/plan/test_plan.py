"""A change of logic in a shop that sold on 30 and 31 January, and on 1 February."""

import csv
import json
import shutil
from datetime import UTC, date, datetime

import dagster as dg
import pytest
import time_machine

from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.operations.plan.changes import apply, applying, doubted, edit, tick
from lavoro_lake_tests.pipeline.transform.test_volume_holds import release
from lavoro_lake_tests.upgrades.contents import contents, lose_all_but_bronze, rebuilt
from lavoro_lake_tests.upgrades.kept_lake import archive, unpack
from lavoro_lake_tests.upgrades.shop import FIRST, GOLD, close_january, open_shops, send, text

pytestmark = pytest.mark.slow

LAST = "2026-02-01"
DECLARATIONS, SILVER = "tables/loja.py", "sql/silver/loja_vendas.sql"
EVERY_DAY = [30, 31, 1]
REACHED = ["a_loja_vendas", "fato_vendas", "visao_vendas", "dim_compradores", "fato_acumulado"]
SALES = f"SELECT codigo, valor FROM {GOLD}.fato_vendas ORDER BY 1"
AS_SOLD = ["V1 100.01", "V2 5.00", "V3 20.00", "V4 7.00"]
DOUBLED_IN_CASTRO = ["V1 100.01", "V2 10.00", "V3 40.00", "V4 7.00"]


@pytest.fixture(autouse=True)
def _on_the_second_of_february():
    with time_machine.travel(datetime(2026, 2, 2, 15, tzinfo=UTC)):
        yield


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("shop"))
    open_shops(lake, "a")
    edit(lake, DECLARATIONS, 'column("Cliente.")', 'column("Cliente.", pii=True)')
    edit(lake, DECLARATIONS, 'name="visao_vendas",', 'name="visao_vendas", show_status=True,')
    send(lake, "a", "01-30", "V1;ANA;CURITIBA;100,01", "V2;RUI;CASTRO;5")
    send(lake, "a", "01-31", "V3;RUI;CASTRO;20")
    send(lake, "a", "02-01", "V4;EVA;TOLEDO;7")
    with time_machine.travel(datetime(2026, 2, 2, 12, tzinfo=UTC)):
        lake.load("carga_diaria", FIRST, LAST)
    return lake


@pytest.fixture
def lake(loaded, tmp_path):
    return loaded.copy_into(tmp_path)


def double_castro(lake):
    edit(lake, SILVER, "cidade, valor,", "cidade, IF(cidade = 'CASTRO', 2, 1) * valor AS valor,")


def planned(lake, *arguments, table="fato_vendas"):
    result = lake.call("plan", "--format", "csv", *arguments)
    assert result.returncode == 0, result.stderr
    header, *rows = csv.reader(result.stdout.splitlines())
    assert ",".join(header) == (
        "tabela,data_particao,empresa,linhas_novas,linhas_removidas,linhas_alteradas,valor_antes,"
        "valor_depois"
    )
    return [" ".join(row[1:]) for row in rows if row[0] == table]


def files(lake):
    return {file: file.read_bytes() for file in (lake.path / "bronze").rglob("*.*")}


def test_an_edit_doubts_every_day_through_gold_and_undoing_it_ends_that(lake):
    double_castro(lake)
    assert doubted(lake) == dict.fromkeys(REACHED, EVERY_DAY)
    assert tick(lake, daily=True) == set()
    assert text(lake, f"SELECT DISTINCT ressalvas FROM {GOLD}.visao_vendas") == ["LOGICA_ALTERADA"]
    assert "lavoro plan" in lake.call("status").stdout
    with pytest.raises(LakeError, match="built with other logic"):
        close_january(lake)

    edit(lake, SILVER, "IF(cidade = 'CASTRO', 2, 1) * valor AS valor,", "valor, -- As sold.\n")
    assert doubted(lake) == {}
    assert apply(lake) == []
    assert text(lake, SALES) == AS_SOLD


def test_a_daemon_that_was_not_reloaded_tells_sql_readers_of_an_edit(lake):
    definitions = assemble(lake.open().catalog)
    double_castro(lake)
    with (
        dg.instance_for_test() as instance,
        dg.build_sensor_context(
            instance, definitions=definitions, resources=definitions.resources
        ) as context,
    ):
        result = definitions.resolve_sensor_def("dias_desatualizados").evaluate_tick(context)
    assert not result.run_requests
    assert text(lake, f"SELECT DISTINCT confiavel_flag FROM {GOLD}.visao_vendas") == ["False"]


def test_a_plan_shows_what_moves_and_writes_nothing_and_apply_publishes_just_that(lake):
    close_january(lake)
    lake.load("fato_fechadas", FIRST, LAST, only=True)
    edit(
        lake,
        SILVER,
        "cliente, cidade, valor,",
        "IF(codigo = 'V3', 'RUY', cliente) AS cliente, cidade, "
        "IF(cidade = 'CASTRO', 2, 1) * valor AS valor, "
        "IF(codigo = 'V1', 'AMOSTRA', NULL) AS motivo_filtro,",
    )
    shutil.rmtree(lake.path / "entrada")
    before = contents(lake), files(lake)
    assert planned(lake) == [
        "2026-01-30 A 0 1 1 105.01 10.00",
        "2026-01-31 A 0 0 1 20.00 40.00",
    ]
    shown = lake.call("plan").stdout
    assert (contents(lake), files(lake)) == before
    assert "+SELECT codigo" in shown and "'AMOSTRA'" in shown
    assert "changed  2026-01-31 codigo V3: cliente ••• -> •••, valor 20.00 -> 40.00" in shown
    assert "RUI" not in shown and "ANA" not in shown
    assert ["fato_fechadas", "2026-01", "A", "2", "-75.01"] in map(str.split, shown.splitlines())
    assert "fato_acumulado 2026-02-01 0 0 1" in " ".join(shown.split())

    last_day = (
        f"SELECT tabela, publicada_em FROM ctl_dev.publicacao WHERE data_particao = '{LAST}' "
        "AND tabela IN ('a_loja_vendas', 'fato_vendas') ORDER BY 1, 2"
    )
    written = lake.sql(last_day)
    result = lake.call("apply", "--reason", "Castro vale o dobro.", "--by", "ana")
    assert result.returncode == 0, result.stderr
    assert text(lake, SALES) == DOUBLED_IN_CASTRO[1:]
    totals = text(lake, f"SELECT total FROM {GOLD}.fato_acumulado ORDER BY dia")
    assert totals == ["10.00", "50.00", "57.00"]
    assert text(lake, f"SELECT SUM(valor) FROM {GOLD}.fato_fechadas") == ["125.01"]
    assert lake.sql("SELECT * FROM ctl_dev.ressalvas") == []
    assert lake.sql(last_day) == written
    who = "SELECT DISTINCT aplicada_por, motivo_aplicacao FROM ctl_dev.execucao"
    assert set(text(lake, who)) == {"None None", "ana Castro vale o dobro."}
    assert "nothing to apply" in lake.call("plan").stdout


def test_an_apply_that_stops_after_any_commit_is_finished_by_the_next(lake):
    double_castro(lake)
    steps = 0
    while next(applying(lake), None):
        steps += 1
        trusted = text(
            lake, f"SELECT codigo, valor FROM {GOLD}.visao_vendas WHERE confiavel_flag ORDER BY 1"
        )
        assert set(trusted) <= set(DOUBLED_IN_CASTRO)
    assert steps >= len(REACHED)
    assert text(lake, SALES) == DOUBLED_IN_CASTRO
    assert lake.sql("SELECT * FROM ctl_dev.ressalvas") == []


def test_a_range_of_days_leaves_the_others_in_doubt(lake):
    double_castro(lake)
    assert planned(lake, "--from", "2026-01-31") == ["2026-01-31 A 0 0 1 20.00 40.00"]
    apply(lake, first="2026-01-31")
    assert text(lake, SALES) == ["V1 100.01", "V2 5.00", "V3 40.00", "V4 7.00"]
    assert doubted(lake)["fato_vendas"] == [30]
    assert doubted(lake)["fato_acumulado"] == EVERY_DAY


@pytest.mark.parametrize("is_old", [False, True], ids=["release", "release with no fingerprint"])
def test_a_broken_rule_holds_its_day_whatever_the_reason_or_an_earlier_release(lake, is_old):
    def add_rule(name, condition):
        rule = f'Rule("{name}", "{condition}", "Regra."), '
        edit(lake, DECLARATIONS, "rules=[", f"rules=[{rule}")
        edit(lake, DECLARATIONS, "on_failure={", f'on_failure={{"{name}": "hold", ')

    edit(lake, DECLARATIONS, "on_failure=", "rules=[], on_failure=")
    add_rule("PEQUENA", "valor < 100")
    shown = lake.call("plan").stdout
    assert "a_loja_vendas 2026-01-30: held. 1 row breaks PEQUENA" in shown
    assert lake.call("apply", "--reason", "Limite novo.").returncode == 1
    held = "SELECT data_particao FROM ctl_dev.dias WHERE situacao = 'RETIDA' AND camada = 'silver'"
    assert text(lake, held) == [FIRST]
    assert text(lake, SALES) == AS_SOLD
    assert "lavoro plan" not in lake.call("status").stdout

    edit(lake, SILVER, "cidade, valor,", "LOWER(cidade) AS cidade, valor,")
    with pytest.raises(UsageError, match="a release would publish that change"):
        release(lake, "a_loja_vendas", date(2026, 1, 30))
    apply(lake)
    release(lake, "a_loja_vendas", date(2026, 1, 30))
    for file in (lake.path / "bronze").glob("*/_releases/*/*.json") if is_old else ():
        file.write_text(json.dumps(json.loads(file.read_text()) | {"logic": None, "result": None}))
    edit(lake, SILVER, "LOWER(cidade)", "INITCAP(cidade)")
    apply(lake)
    assert text(lake, held) == []  # The same rule, and the same figures.
    add_rule("GRANDE", "valor > 6")
    apply(lake)
    assert text(lake, held) == [FIRST]


def test_a_mistake_in_a_template_fails_no_day(lake):
    edit(lake, SILVER, "cidade, valor,", "cidade, valorx AS valor,")
    with pytest.raises(UsageError, match=r"(?s)nothing was changed.*valorx"):
        apply(lake)
    assert text(lake, "SELECT DISTINCT situacao FROM ctl_dev.dias") == ["PUBLICADA"]


def test_a_late_row_rebuilds_its_own_day_under_the_new_logic_and_no_other(lake):
    double_castro(lake)
    send(lake, "a", "01-31", "V3;RUI;CASTRO;20", "V9;RUI;CASTRO;1")
    lake.load("bronze.a_loja_vendas", "2026-01-31")
    assert {day for layer, _, day in tick(lake) if layer == "silver"} == {31}
    assert text(lake, SALES) == ["V1 100.01", "V2 5.00", "V3 40.00", "V4 7.00", "V9 2.00"]
    assert doubted(lake)["fato_vendas"] == [30, 1]


def add_column(lake):
    after = 'column("Cidade.")\n'
    edit(lake, DECLARATIONS, after, f'{after}    sigla: str = column("Sigla.", sparse=True)\n')


def test_a_new_column_alone_is_filled_by_the_sensor_but_brings_no_other_change(lake):
    edit(lake, SILVER, "cidade, valor,", "cidade, SUBSTR(cidade, 1, 3) AS sigla, valor,")
    apply(lake)
    add_column(lake)
    edit(lake, "sql/gold/fato_vendas.sql", "*", "* REPLACE (LOWER(cidade) AS cidade)")
    assert {name for _, name, _ in tick(lake)} <= {"fato_fechadas", "visao_vendas"}
    assert text(lake, f"SELECT MIN(cidade) FROM {GOLD}.fato_vendas") == ["CASTRO"]

    edit(lake, "sql/gold/fato_vendas.sql", "* REPLACE (LOWER(cidade) AS cidade)", "*")
    tick(lake)
    assert text(lake, f"SELECT MIN(sigla) FROM {GOLD}.fato_vendas") == ["CAS"]


def test_a_new_input_brings_no_change_in_when_the_schedule_loads_it(lake):
    source = 'name="extras", description="Mais.", day="dia", delivery="irregular"'
    edit(
        lake,
        DECLARATIONS,
        "class Venda(",
        f'EXTRAS = SourceFiles(system="loja", {source}, columns=ARQUIVOS.columns)\nclass Venda(',
    )
    template = (lake.path / SILVER).read_text()
    lake.write(SILVER, f"{template} UNION ALL {template.replace('vendas', 'extras')}")
    lake.write("entrada/a_loja_extras/a.csv", f"dia;codigo;cliente;cidade;valor\n{FIRST};E;A;B;3\n")
    assert {name for _, name, _ in tick(lake, daily=True)} == {"a_loja_extras"}
    assert tick(lake) == set()
    assert doubted(lake, "DESATUALIZADA") == {}
    assert planned(lake) == ["2026-01-30 A 1 0 0 105.01 108.01"]


def test_a_view_that_a_run_redefined_is_doubted_on_every_day_after_an_undo(lake):
    edit(lake, "sql/gold/visao_vendas.sql", "*", "* REPLACE (LOWER(cidade) AS cidade)")
    assert len(planned(lake, table="visao_vendas")) == 3
    lake.load("visao_vendas", LAST, only=True)
    assert doubted(lake) == {"visao_vendas": [30, 31]}
    edit(lake, "sql/gold/visao_vendas.sql", "* REPLACE (LOWER(cidade) AS cidade)", "*")
    assert doubted(lake) == {"visao_vendas": EVERY_DAY}
    apply(lake)
    assert doubted(lake) == {}
    assert text(lake, f"SELECT MIN(cidade) FROM {GOLD}.visao_vendas") == ["CASTRO"]


def test_a_rebuild_under_an_edit_does_not_pass_its_rows_off_as_the_earlier_logic(lake):
    edit(lake, SILVER, "cidade, valor,", "LOWER(cidade) AS cidade, valor,")
    lose_all_but_bronze(lake)
    rebuilt(lake)
    edit(lake, SILVER, "LOWER(cidade) AS cidade, valor,", "cidade, valor,")
    assert text(lake, f"SELECT MIN(cidade) FROM {GOLD}.fato_vendas") == ["castro"]
    assert doubted(lake)["fato_vendas"] == EVERY_DAY


def test_a_branch_on_the_day_gives_a_backfill_the_rows_of_daily_runs(lake):
    rate = "{% if days[0].month == 2 %}2{% else %}1{% endif %}"
    edit(lake, SILVER, "cidade, valor,", f"cidade, {rate} * valor AS valor,")
    apply(lake)
    assert text(lake, SALES) == [*AS_SOLD[:3], "V4 14.00"]


LOOKS_UP = """
SELECT * REPLACE ((SELECT MAX(cidade) FROM {{ gold('dim_compradores') }}) AS cidade)
FROM {{ gold('fato_vendas') }}"""


def add_fact(lake, template):
    declarations = (lake.path / DECLARATIONS).read_text()
    lake.write(DECLARATIONS, f'{declarations}COPIA = Gold(name="fato_copia", **FATO)')
    lake.write("sql/gold/fato_copia.sql", template)
    lake.load("fato_copia", FIRST, LAST)


def test_a_fact_that_looked_up_a_dimension_halfway_through_an_apply_is_doubted(lake):
    add_fact(lake, LOOKS_UP)
    edit(lake, SILVER, "cidade, valor,", "LOWER(cidade) AS cidade, valor,")
    next(applying(lake))
    lake.load(["gold.fato_copia"], FIRST, LAST, only=True)
    lake.load(["gold.dim_compradores"], FIRST, LAST, only=True)
    assert doubted(lake) == {"fato_copia": EVERY_DAY}
    apply(lake)
    assert text(lake, f"SELECT DISTINCT cidade FROM {GOLD}.fato_copia") == ["toledo"]
    assert doubted(lake) == {}


def test_a_table_over_a_view_follows_the_views_lookups_and_no_day_before_the_start(lake):
    lake.write("sql/gold/visao_vendas.sql", LOOKS_UP)
    add_fact(lake, "SELECT * EXCEPT (confiavel_flag, ressalvas) FROM {{ gold('visao_vendas') }}")
    edit(lake, "lake.yaml", f"start_date: '{FIRST}'", "start_date: '2026-01-31'")
    edit(lake, "sql/gold/dim_compradores.sql", "cidade,", "LOWER(cidade) AS cidade,")
    assert doubted(lake)["fato_copia"] == [31, 1]
    apply(lake)
    assert text(lake, f"SELECT cidade FROM {GOLD}.fato_copia WHERE dia = '{LAST}'") == ["toledo"]
    assert doubted(lake) == {}


def test_a_plan_of_one_table_shows_its_rejections_and_the_edit_that_it_brings_in(lake):
    double_castro(lake)
    edit(lake, "sql/gold/fato_acumulado.sql", "SUM(valor)", "1000 * SUM(valor)")
    edit(lake, DECLARATIONS, "on_failure={", 'rules=[Rule("R", "valor < 100", "R.")], on_failure={')
    edit(lake, DECLARATIONS, '"hold"', '"warn"')
    edit(lake, DECLARATIONS, "VISAO =", 'NOVA = Gold(name="fato_nova", **FATO)\nVISAO =')
    lake.write("sql/gold/fato_nova.sql", "SELECT * FROM {{ silver('vendas') }}")
    shown = lake.call("plan", "a_loja_vendas").stdout
    assert "+SELECT hoje AS dia, 1000 * SUM(valor)" in shown
    assert "condition='valor < 100'" in shown
    assert f"a_loja_vendas {FIRST}: 1 row worth 100.01 (1 for R)." in shown
    assert "fato_nova" not in shown


def test_days_of_the_first_release_move_only_after_a_plan_of_all_days(tmp_path):
    lake = unpack(archive(1), tmp_path)
    as_written = text(lake, SALES)
    with time_machine.travel(datetime(2026, 2, 5, 15, tzinfo=UTC)):
        double_castro(lake)
        assert doubted(lake) == {}
        assert "add --all" in lake.call("plan").stdout
        assert lake.call("apply", "--reason", "Nada.").returncode == 0
        assert text(lake, SALES) == as_written

        assert planned(lake, "--all") == [
            "2026-01-31 A 0 0 1 20.00 40.00",
            "2026-02-04 A 0 0 1 3.00 6.00",
        ]
        result = lake.call("apply", "--reason", "Castro vale o dobro.")
    assert result.returncode == 0, result.stderr  # 1 February was held before, and still is.
    assert text(lake, SALES) == ["V1 93.00", "V2 40.00", "V3 7.00", "V5 6.00"]
