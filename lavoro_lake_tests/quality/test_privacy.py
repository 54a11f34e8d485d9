"""Personal data is planted wherever it could get in, and sought wherever it could get out."""

import re

import pytest

from lavoro_lake.quality.privacy import Privacy, example, scrub
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.quality.declared import (
    VENDAS,
    declare,
    declare_gold,
    drop,
    evaluations,
    last_run,
)

CPF, BARE = "529.982.247-25", "52998224725"
PLANTED = r"529\D?982\D?247|Iracema|7654|comissao"
CONTRACT = """
valor: Decimal = money("Valor.")
documento: str = column("CPF.", pii=True, valid="cnpj", sparse=True)
cliente: str = column("Nome.", pii=True, str_length={"max_value": 3}, on_failure="warn")
idade: int = column("Idade.", pii=True, sparse=True)
uf: str = column("UF.", valid="uf")
comissao: int = column("Comissão.", hidden=True, lt=7654, default=0)
"""
HEADER = "id;dia;valor;documento;cliente;idade;uf;comissao;obs"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    lake = declare(
        LakeFolder(tmp_path_factory.mktemp("privacy")),
        '"documento": str, "cliente": str, "idade": int, "uf": str, "comissao": int',
        CONTRACT,
        "documento, cliente, idade, uf, comissao",
    )
    declare_gold(
        lake, 'numero: int = column("N.")', "IF(id = 'erro', CAST(cliente AS INT64), 1) AS numero"
    )
    drop(
        lake,
        "a.csv",
        HEADER,
        f"1;2026-03-02;1,00;{CPF};Iracema;30;SP;1;ligar para Iracema",
        f"2;2026-03-02;1,00;;Ana;30;{CPF};1;",  # Under the wrong heading.
        f"3;2026-03-02;1,00;;Ana;30;Iracema;{BARE};1;{CPF}",  # One cell too many.
        f"4;2026-03-02;CPF {CPF};;Ana;30;SP;1;",
        "5;2026-03-02;1,00;;Ana;Iracema;SP;1;",
        *[f"{BARE};2026-03-02;1,00;;Ana;30;SP;;{BARE}"] * 2,  # In a repeated key.
        "6;2026-03-02;1,00;;Ana;30;SP;7654;",
        "7;2026-03-02;1,00;;Ana;30;SP;x7654;",
        "erro;2026-03-03;1,00;;Iracema;30;SP;1;",
    )
    drop(lake, f"{BARE}.csv", f"8;2026-03-02;1,00;{CPF};Iracema;30;SP;7654;")  # No header.
    run = lake.call("run", "--from", "2026-03-02", "--to", "2026-03-03")
    log = last_run(lake)
    file = lake.path / f"entrada/{VENDAS}/a.csv"
    commands = {
        "status": ["status"],
        "bronze profile": ["profile", f"bronze.{VENDAS}"],
        "silver profile": ["profile", VENDAS, "--format", "json"],
        "file profile": ["profile", file],
        "schema": ["schema", VENDAS],
    }
    results = {"run": run} | {name: lake.call(*words) for name, words in commands.items()}
    found = {name: result.stdout + result.stderr for name, result in results.items()}
    found["events"] = repr(log)
    for name in ("execucao", "ocorrencias", "schema_audits"):
        found[name] = repr(lake.sql(f"SELECT * FROM ctl_dev.{name}"))
    return found, evaluations(log)


def test_nothing_planted_gets_out(outputs):
    # Ids and clock readings are random, and may hold any short run of digits.
    noise = r"[0-9a-f-]{36}|\d{8}T\d{6}_\w{8}|\b[0-9a-f]{16,}\b|\d+\.\d{4,}|\d+, tzinfo"
    leaks = {
        name: re.findall(rf"(?i).{{0,60}}(?:{PLANTED}).{{0,20}}", re.sub(noise, "", text))
        for name, text in outputs[0].items()
    }
    assert {name: found for name, found in leaks.items() if found} == {}


def test_each_output_that_was_searched_describes_the_table(outputs):
    """A command that fails with one line, or a table left empty, would leak nothing either."""
    expected = {
        "status": "A value stopped the template",
        "silver profile": '"name": "documento"',
        "schema": "documento",
        "events": "IDADE_ILEGIVEL",
        "execucao": "IDADE_ILEGIVEL",
        "ocorrencias": "IDADE_ILEGIVEL",
        "schema_audits": "missing_column",
    }
    assert [name for name, words in expected.items() if words not in outputs[0][name]] == []


def test_what_was_masked_is_still_reported(outputs):
    said, shown = outputs
    rules = shown["silver", VENDAS, "rules", "2026-03-02"].metadata
    assert rules["rejected"].value == {
        "CAMPOS_A_MAIS": 1,
        "VALOR_ILEGIVEL": 1,
        "IDADE_ILEGIVEL": 1,
        "DUPLICATA": 1,
        "COLUNA_OCULTA_FORA_DA_FAIXA": 1,
        "COLUNA_OCULTA_ILEGIVEL": 1,
    }
    assert "` CPF ••• `" in rules["broken rules"].value
    assert "A value stopped the template" in said["run"] and "•••.csv" in said["run"]
    for name in ("bronze profile", "file profile"):
        assert re.search(r"\ndocumento +STRING +STRING +\d+ \(\d+%\) +•••\n", said[name])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"CPF{BARE},2026", "CPF•••,2026"),
        ("529 982 247 25 e 529.982.247/26", "••• e •••"),
        ("escreva para ana.b@exemplo.com.br.", "escreva para •••."),
        ("coluna_529_982_247_25 is new", "coluna_••• is new"),
        ("20260302T121924_12345abc", "20260302T121924_12345abc"),  # An execution's id.
        ("closed at 250000000.35.", "closed at 250000000.35."),
        ("titular 529982247.25", "titular •••"),
        ("worth 12345678901.50", "worth 12345678901.50"),
        ("00.000.000/0001-91 em 2026-03-02", "00.000.000/0001-91 em 2026-03-02"),
    ],
)
def test_what_looks_personal_is_masked_and_amounts_are_not(text, shown):
    assert scrub(text) == shown


def test_a_cpf_is_masked_without_its_leading_zero_and_across_the_cut():
    assert example("1234567890") == "•••"  # 012.345.678-90
    assert "529" not in example("x" * 52 + CPF)


@pytest.mark.parametrize(
    "error",
    [
        "Conversion Error: Could not convert string 'Iracema D'Ávila' to INT64",
        "Bad int64 value: Iracema",
        'Invalid date: "Iracema"',
        "Out of Range Error: Overflow in multiplication of 7654 * 9",
    ],
)
def test_an_engines_error_loses_its_value_where_the_table_has_personal_data(error):
    assert not re.search(PLANTED, Privacy(pii=frozenset({"nome"})).without_values(error))
    assert Privacy().without_values(error) == error
