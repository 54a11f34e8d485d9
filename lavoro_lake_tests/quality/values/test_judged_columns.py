"""What is measured in the shipped tables, as their contracts and templates decide it."""

import re

import pytest

from lavoro_lake.pipeline.transform.profiles import GARBLED
from lavoro_lake.quality.values.judged_columns import judged_columns
from lavoro_lake_tests.lakes import LakeFolder


@pytest.fixture(scope="module")
def columns(tmp_path_factory):
    company = {"system": "protheus", "url": "sqlite:///erp.db", "table_suffix": "010"}
    catalog = LakeFolder(tmp_path_factory.mktemp("lake")).configure(companies={"a": company})
    catalog = catalog.open().catalog
    return lambda name: judged_columns(catalog, catalog.named(f"a_protheus_{name}")[0])


def test_a_documents_number_is_no_part_of_a_rows_content(columns):
    content = columns("faturamento").content
    assert {"cliente_id", "produto_id", "quantidade", "valor_total"} <= {*content}
    assert {"faturamento_id", "data_emissao", "numero_documento"}.isdisjoint(content)
    assert columns("estoque").content == []


def test_the_codes_that_a_template_tests_are_watched_in_bronze(columns):
    known = columns("faturamento").known_codes
    assert {"I", "P", "D", "B", "C"} <= known["sd2.D2_TIPO"]
    assert "sd2.D2_CLIENTE" not in known


def test_an_open_balance_may_change_and_personal_values_are_never_kept(columns):
    steady = {column.name for column in columns("pedidos_de_compra").steady}
    assert "valor_total" in steady
    assert steady.isdisjoint({"situacao", "valor_em_aberto", "quantidade_em_aberto"})
    customers = columns("clientes")
    personal = {column.name for column in customers.steady if column.pii}
    assert personal
    assert personal <= {*customers.counted}
    assert personal.isdisjoint(customers.shown)


def is_garbled(text):
    pattern = re.sub(r"\\x\{(\w+)\}", lambda found: chr(int(found[1], 16)), GARBLED)
    return bool(re.search(pattern, text) and re.search(pattern, text.upper()))


@pytest.mark.parametrize("letter", "áâãçéêíóôõúüÁÂÃÇÉÊÍÓÔÕÚºª")
def test_each_portuguese_letter_is_recognised_when_garbled(letter):
    for wrong in ("cp1252", "latin-1"):
        assert is_garbled(f"a{letter}o".encode().decode(wrong, "replace"))


@pytest.mark.parametrize("text", ["SÃO JOÃO", "“MAÇÃ”", "MAÇÃ\xa0FUJI", "MAÇÃ®", "Nº 3", "ÂNGULO"])
def test_sound_text_is_not_garbled(text):
    assert not re.search(re.sub(r"\\x\{(\w+)\}", lambda m: chr(int(m[1], 16)), GARBLED), text)
