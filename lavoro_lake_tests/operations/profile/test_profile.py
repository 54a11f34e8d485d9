import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

from lavoro_lake.operations.profile.columns import ColumnProfile, Profile
from lavoro_lake.operations.profile.text import as_table, render_within_limits
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.quality.declared import VENDAS, declare, drop

BALANCES = "\r\n".join(
    [
        "Balancete Consolidado (Documentos:  9010 - 9016)",
        "Data de geração dos dados: 2026-02-09",
        "Fonte: Cooperativas",
        "#DATA_BASE;DOCUMENTO;CNPJ;AGENCIA;NOME_INSTITUICAO;COD_GRUPO;CONTA;NOME_CONTA;SALDO",
        "202601;9010;00000123;;COOP. AÇAÍ S.A.;C0000001;10000007;CIRCULANTE;701000000266,33",
        "202601;9010;00000123;;COOP. AÇAÍ S.A.;C0000001;11000006;DISPONÍVEL;-8704,90",
        "202601;9010;04500000;;COOP. SERRA;C0000002;10000007;CIRCULANTE;12803624,39",
        "",
    ]
).encode("cp1252")


def profiled(lake, *arguments):
    result = lake.call("profile", *arguments, "--format", "json")
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.encode()) <= 32 * 1024
    found = json.loads(result.stdout)
    return found, {column.pop("name"): column for column in found["columns"]}


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("profile")).configure()
    lake.drop_orders(
        "a.csv",
        "1;2026-01-03;SP;Bebidas;12,90;3;pago",
        "2;2026-01-03;RJ;;2,50;três;pago",
        "3;2026-01-04;SP;;100,00;muitos;pago",
        "4;2026-01-04;deslocado;SP;;1,00;1;pago",
    )
    lake.load(ORDERS, "2026-01-03", "2026-01-04")
    return lake


@pytest.mark.parametrize("subject", ["table", "file"])
def test_a_profile_gives_nulls_distinct_values_range_and_both_types(orders, subject):
    what = f"bronze.{ORDERS}" if subject == "table" else orders.path / f"entrada/{ORDERS}/a.csv"
    found, columns = profiled(orders, what)
    assert (found["rows"], found["not_records"]) == (3, 1)
    assert columns["categoria"]["nulls"] == 2
    assert (columns["uf"]["distinct"], columns["uf"]["examples"]) == (2, ["RJ", "SP"])
    assert [columns["preco_unitario"][end] for end in ("minimum", "maximum")] == ["2.5", "100"]
    assert [columns["quantidade"][kind] for kind in ("declared", "inferred")] == ["INT64", "STRING"]


def test_a_profile_can_keep_to_some_days_and_columns(orders):
    arguments = (f"bronze.{ORDERS}", "--from", "2026-01-03", "--columns", "quantidade")
    said = orders.call("profile", *arguments).stdout
    assert "2 rows" in said and "STRING (differs)" in said and "categoria" not in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["falta.csv"], "There is no file falta.csv"),
        (["pedidoz"], "no table or job"),
        (["fato_vendas_diarias"], "has not been loaded yet"),
        ([ORDERS, "--columns", "cor"], "There is no column cor"),
    ],
)
def test_a_mistake_is_explained(orders, arguments, said):
    result = orders.call("profile", *arguments)
    assert result.returncode == 2 and said in result.stderr


def test_neither_the_engines_spelling_of_a_type_nor_whole_amounts_pass_for_dirt(lake):
    contract = 'valor: Decimal = money("Valor.")\nlocal: str = column("Local.", type="GEOGRAPHY")'
    declare(lake, '"fator": Decimal', contract, "ST_GEOGPOINT(1, 2) AS local")
    drop(lake, "a.csv", "id;dia;valor;fator", "A;2026-01-03;10;2")
    lake.load(VENDAS, "2026-01-03")

    table, file = (
        lake.call("profile", what).stdout
        for what in (VENDAS, lake.path / f"entrada/{VENDAS}/a.csv")
    )

    assert (table.count("GEOGRAPHY"), file.count("INT64")) == (2, 1)
    assert "differs" not in table + file


def test_a_wide_file_of_long_text_stays_within_the_caps(lake):
    names = [f"campo_{n}" for n in range(60)]
    lines = [";".join(f"{'é' * 90} {row}"[::-1] for _ in names) for row in "abcdefg"]
    file = lake.write("largo.csv", "\n".join([";".join(names), *lines]))
    found, columns = profiled(lake, file)
    assert (len(columns), found["columns_left_out"]) == (50, 10)
    assert {len(value) for column in columns.values() for value in column["examples"]} == {60}
    assert len(profiled(lake, file, "--columns", "campo_59")[1]["campo_59"]["examples"]) == 5
    column = ColumnProfile("campo", None, "STRING", 0, examples=("é" * 60,) * 5)
    wide = Profile("largo", 7, 0, [column] * 60)
    assert (
        len(render_within_limits(wide, as_table).encode())
        <= 32 * 1024
        < len(as_table(wide).encode())
    )


def drafted(lake, key, *arguments):
    result = lake.call(*arguments, "--declare")
    assert result.returncode == 0, result.stderr
    lake.write("tables/nova.py", result.stdout.replace("= []", f"= {key!r}"))
    return result.stdout


def test_a_report_with_title_rows_loads_from_its_draft_once_the_key_is_filled_in(lake):
    file = lake.write("entrada/exemplo_arquivo_saldos/202601SALDOS.CSV", BALANCES)
    drafted(lake, ["data_base", "cnpj", "conta"], "profile", file)
    attempts = lake.load("exemplo_arquivo_saldos", "2026-01-01", "2026-01-02")
    assert {check.passed for attempt in attempts.values() for check in attempt.checks} == {True}
    assert lake.sql(
        "SELECT data_base, cnpj, MIN(nome_instituicao), SUM(saldo) "
        "FROM silver_operacoes_dev.exemplo_arquivo_saldos GROUP BY 1, 2 ORDER BY 2"
    ) == [
        (date(2026, 1, 1), "00000123", "COOP. AÇAÍ S.A.", Decimal("700999991561.43")),
        (date(2026, 1, 1), "04500000", "COOP. SERRA", Decimal("12803624.39")),
    ]


def test_a_draft_copes_with_reserved_words_a_timestamp_and_an_ambiguous_number(lake):
    file = lake.write(
        "entrada/exemplo_arquivo_visitas/visitas_2026-01-03.csv",
        "Id;From;Class;Date;Valor;Doc\nv1;Sorriso;A;2026-01-03 23:30;1.234;529.982.247-25\n",
    )
    assert "decimal" in lake.call("profile", file, "--declare").stderr
    assert 'pii=["doc"]' in drafted(lake, ["id"], "profile", file, "--decimal", ",")
    lake.load("exemplo_arquivo_visitas", "2026-01-03")
    assert lake.sql(
        "SELECT `from`, class, valor, dia_da_carga "
        "FROM silver_operacoes_dev.exemplo_arquivo_visitas"
    ) == [("SORRISO", "A", 1234, date(2026, 1, 3))]


def test_a_table_can_be_drafted_from_a_reference_schema(lake):
    columns = [
        {"name": "id", "type": "INTEGER", "nullable": False},
        {"name": "email", "type": "STRING", "nullable": True},
        {"name": "created_at", "type": "TIMESTAMP", "nullable": False},
    ]
    file = lake.write("ref.json", json.dumps({"table": "contatos", "columns": columns}))
    drafted(lake, ["id"], "schema", "--import", file)
    lake.write("entrada/exemplo_arquivo_contatos/a.csv", "id;created_at\n7;2026-01-03 10:00\n")
    lake.load("exemplo_arquivo_contatos", "2026-01-03")
    assert lake.sql("SELECT id, email FROM silver_operacoes_dev.exemplo_arquivo_contatos") == [
        (7, None)
    ]


_MEASURED = """
import resource, sys
from lavoro_lake.__main__ import main
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
try:
    main()
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's record of peak memory")
def test_a_draft_of_two_thousand_columns_takes_under_500_mib(lake):
    cells = ["Soja", "1.250,40", "25/01/2026", "ana@x.com"] * 500
    lines = [";".join(f"campo_{n}" for n in range(2000)), *[";".join(cells)] * 20]
    file = lake.write("larga.csv", "\n".join([*lines, ";".join([*cells[:-1], ""]), ""]))
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, "profile", file, "--declare"],
        env=os.environ | {"LAVORO_HOME": str(lake.path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stderr.split()[-1]) < 500 * 1024
    assert [done.stdout.count(f": {kind} = ") for kind in ("str", "Decimal", "date")] == [
        1000,
        500,
        500,
    ]
    assert (done.stdout.count("pii=True"), done.stdout.count("nullable=True")) == (500, 1)
