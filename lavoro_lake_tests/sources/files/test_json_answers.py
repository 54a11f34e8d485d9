"""What APIs answer: pages, errors, and lists beside the rows."""

from datetime import date

import pytest

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import inspect_file, read_file
from lavoro_lake_tests.sources.files.test_file_csv import COLUMNS, EXPECTED, load, typed, unread
from lavoro_lake_tests.sources.files.test_file_kinds import RECORDS, dumps

FIRST, SECOND = RECORDS
PAGES = [{"page": 1, "data": [FIRST]}, {"page": 2, "data": [SECOND]}, {"page": 3, "data": []}]
LINKS = [{"rel": "self", "href": "/pedidos"}]
WHOLE = {
    "pages": dumps(PAGES),
    "a page a line": "\n".join(map(dumps, PAGES)),
    "pages one after another": "".join(dumps(page, indent=1) for page in PAGES),
    "pages in an object": dumps({"total": 2, "paginas": PAGES}),
    "nested pages": dumps([{"next": None, "body": {"itens": [row]}} for row in RECORDS]),
    "bare pages": dumps([[FIRST], [], [SECOND]]),
    "rows with lists of their own": dumps([row | {"itens": [{"preco": 1}]} for row in RECORDS]),
    "notes": dumps({"links": LINKS, "schema": {"fields": LINKS}, "tags": ["a"], "data": RECORDS}),
    "no error": dumps({"success": True, "error": None, "errors": [], "code": 404, "data": RECORDS}),
}


@pytest.mark.parametrize("way", WHOLE)
def test_all_the_rows_are_found_and_nothing_is_reported(tmp_path, way):
    assert typed(load(tmp_path, WHOLE[way], name="a.json")) == EXPECTED
    assert not unread(tmp_path, WHOLE[way], name="a.json")


def test_pages_are_read_with_the_records_setting_and_with_no_declaration(tmp_path):
    table = load(tmp_path, dumps(PAGES), name="a.json", format=FileFormat(records="data"))
    assert typed(table) == EXPECTED
    assert inspect_file(tmp_path / "copy", "a.json", FileFormat(), "UTC") == COLUMNS


def test_rows_with_an_empty_list_are_not_taken_for_empty_pages(tmp_path):
    content = dumps([{"a": {"b": {"c": "SP"}}, "tags": []}])
    assert load(tmp_path, content, {"a_b_c": "STRING"}, "a.json")["a_b_c"].to_pylist() == ["SP"]


@pytest.mark.parametrize("records", [None, "data"])
@pytest.mark.parametrize(
    ("answer", "key"),
    [
        ({"success": False, "errors": [], "message": "segredo"}, "success"),
        ({"sucesso": "N", "data": RECORDS}, "sucesso"),
        ({"data": [], "error": "segredo"}, "error"),
        ({"data": None, "errors": [{"message": "segredo"}]}, "errors"),
        ({"error": {"code": 500, "details": []}}, "error"),
        ({"statusCode": 503, "data": []}, "statusCode"),
        ({"status": "ERRO", "data": []}, "status"),
        ({"mensagem": "Token inválido: segredo", "data": []}, "mensagem"),
        ({"meta": {"status": "error"}, "data": []}, "meta"),
        ({"header": {"success": False}, "data": []}, "header"),
        ({"status": {"code": 500}, "data": []}, "status"),
        ({"httpStatus": "UNAUTHORIZED", "data": []}, "httpStatus"),
        ({"codigo": 500, "data": []}, "codigo"),
        ({"title": "Internal Server Error", "data": []}, "title"),
        ({"mensagem": "Serviço em manutenção", "data": []}, "mensagem"),
        ([PAGES[0], {"page": 2, "error": "timeout"}], "error"),
    ],
)
def test_an_error_is_not_an_empty_day(tmp_path, answer, key, records):
    with pytest.raises(SourceError, match=f"reports an error, in its key '{key}'") as info:
        load(tmp_path, dumps(answer), name="a.json", format=FileFormat(records=records))
    assert "segredo" not in str(info.value)


@pytest.mark.parametrize("content", ["{}", '{"errors": [], "id": 7}', '{"d": [{}], "d": []}'])
def test_an_answer_without_one_list_of_rows_is_refused(tmp_path, content):
    with pytest.raises(SourceError, match=r"no list of rows|are missing|a key twice"):
        load(tmp_path, content, name="a.json")


@pytest.mark.parametrize(
    "answer",
    [
        {"success": True, "errors": [], "data": []},
        {"status": 200, "erro": False, "mensagem": "Processado sem erros", "pedidos": []},
        {"error": {"code": 0, "message": ""}, "links": LINKS, "data": []},
        {column: {} for column in COLUMNS},
        {"meta": {"status": "ok", "code": 200}, "filters": {"status": "error"}, "data": []},
        {"mensagem": "Nenhum registro encontrado", "data": []},
        PAGES[2:],
    ],
)
def test_an_answer_with_no_rows_and_no_error_is_an_empty_day(tmp_path, answer):
    assert typed(load(tmp_path, dumps(answer), name="a.json")) == []


@pytest.mark.parametrize(
    ("others", "said"),
    [
        ({"atrasados": [{"pedido_id": 3}, {"pedido_id": 4}]}, "2 rows under 'atrasados' were not"),
        ({"filial": {"vendas": [["003", "2026-01-03"]]}}, "1 row under 'filial.vendas' was not"),
        ({"ultimo": SECOND}, "1 row under 'ultimo' was not"),
        ({"errors": [{"loja": 2}]}, "1 row under 'errors' was not"),
    ],
)
def test_records_outside_the_list_are_reported_until_the_list_is_named(tmp_path, others, said):
    content = dumps({"pedidos": RECORDS, **others})
    [part] = unread(tmp_path, content, name="a.json")
    assert said in part
    assert '`records: "pedidos"`' in part
    assert not unread(tmp_path, content, name="a.json", format=FileFormat(records="pedidos"))


def test_records_outside_the_list_give_their_own_days(tmp_path):
    (tmp_path / "a.json").write_text(dumps({"pedidos": [FIRST], "ultimo": SECOND | {"n": "2"}}))
    [part] = read_file(tmp_path / "a.json", "a.json", COLUMNS, timezone="UTC").unread
    assert part.days == (date(2026, 1, 15),)


def test_json_lines_cut_inside_the_last_one_say_so(tmp_path):
    content = "\n".join(map(dumps, RECORDS))
    [part] = unread(tmp_path, content[:-9], name="a.jsonl")
    assert "on line 2, where the file is cut short" in part
    for whole in (content, f"{content}\nFIM", f"{content[:-9]}\n{content}"):
        assert not unread(tmp_path, whole, name="a.jsonl")
