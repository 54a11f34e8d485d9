import io
import json
from datetime import date
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import inspect_file
from lavoro_lake_tests.sources.files.test_file_csv import (
    CLEAN,
    COLUMNS,
    EXPECTED,
    flags,
    load,
    typed,
)

HEADER = list(COLUMNS)
ROWS = [["001", date(2026, 1, 3), "Nutrição", 12.9], ["002", date(2026, 1, 15), None, 1234.5]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def dumps(value, **options):
    return json.dumps(value, default=str, **options)


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Plan1")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            shown = {date: "DD/MM/YYYY", int: "000"}.get(type(cell), "General")
            if cell == "#REF!":
                sheet.row(number).set_cell_error(column, cell)
            else:
                sheet.write(number, column, cell, xlwt.easyxf(num_format_str=shown))
    return saved(book)


def parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file)
    return file.getvalue()


FILES = {
    "plain.xlsx": saved(workbook(Plan1=[HEADER, *ROWS])),
    "cover.xlsx": saved(workbook(Capa=[["Pedidos"]], Vazia=[], Dados=[["Título"], HEADER, *ROWS])),
    "margin.xlsx": saved(workbook(Plan1=[[], *([None, *row] for row in [HEADER, *ROWS])])),
    "text.xlsx": saved(workbook(Plan1=[line.split(";") for line in CLEAN.splitlines()])),
    "plain.xls": xls([HEADER, *ROWS]),
    "really_text.xls": CLEAN.replace(";", "\t").encode("utf-16"),
    "really_xlsx.csv": saved(workbook(Plan1=[HEADER, *ROWS])),
    "list.json": dumps(RECORDS, indent=1),
    "windows.json": dumps(RECORDS, ensure_ascii=False).encode("cp1252"),
    "utf16.json": dumps(RECORDS).encode("utf-16"),
    "wrapped.json": dumps({"erros": [], "resultado": {"total": 2, "pedidos": RECORDS}}),
    "split.json": dumps({"columns": HEADER, "data": ROWS}),
    "by_column.json": dumps({key: {"0": RECORDS[0][key], "1": RECORDS[1][key]} for key in HEADER}),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(dumps, RECORDS)),
    "lines.json": "\n".join(map(dumps, RECORDS)),
    "typed.parquet": parquet(pa.Table.from_pylist(RECORDS)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_rows(tmp_path, name):
    assert typed(load(tmp_path, FILES[name], name=name)) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_suggests_the_same_columns(tmp_path, name):
    content = FILES[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    assert inspect_file(tmp_path / name, name, FileFormat(), "UTC") == COLUMNS


@pytest.mark.parametrize("name", ["plain.xlsx", "plain.xls", "list.json", "typed.parquet"])
def test_a_half_copied_file_is_refused(tmp_path, name):
    with pytest.raises(SourceError, match=f"^{name}: .*half copied"):
        load(tmp_path, FILES[name][: len(FILES[name]) // 2], name=name)


def test_a_stored_number_is_never_ambiguous_and_rows_keep_their_numbers(tmp_path):
    rows = [["Título"], ["n", "v"], ["a", 1.234], [], ["b", "2,5"], ["c", 1, "?"], ["Total", 3.7]]
    table = load(tmp_path, saved(workbook(Plan1=rows)), {"n": "STRING", "v": "NUMERIC"}, "a.xlsx")
    assert table["brz_value_v"].to_pylist()[:2] == [Decimal("1.234"), Decimal("2.5")]
    assert flags(table) == [(3, None), (5, None), (6, "CAMPOS_A_MAIS"), (7, "LINHA_DE_TOTAL")]


def test_spreadsheet_errors_and_uncalculated_formulas_are_not_taken_for_empty(tmp_path):
    rows = [["n", "v"], ["a", "#REF!"], ["b", "=1+1"]]
    for name, content in ("a.xlsx", saved(workbook(Plan1=rows))), ("a.xls", xls(rows)):
        table = load(tmp_path, content, {"v": "NUMERIC"}, name)
        assert table["brz_anomaly_value"].to_pylist() == ["#REF!", "=1+1"]


def test_zeros_that_only_the_cells_format_shows_survive(tmp_path):
    book = workbook(Plan1=[["cpf", "n"], [1234567890, 7]])
    book["Plan1"]["A2"].number_format = r"000\.000\.000\-00"
    columns = {"cpf": "STRING", "n": "STRING"}
    assert typed(load(tmp_path, saved(book), columns), columns) == [("01234567890", "7", None)]
    assert load(tmp_path, xls([["n"], [7]]), {"n": "STRING"})["n"].to_pylist() == ["007"]


def test_a_merged_date_reaches_every_row_but_a_merged_amount_counts_once(tmp_path):
    book = workbook(Plan1=[HEADER, *ROWS])
    book["Plan1"].merge_cells("B2:B3")
    book["Plan1"].merge_cells("D2:D3")
    assert typed(load(tmp_path, saved(book)))[1] == ("002", date(2026, 1, 3), None, None, None)


def test_two_sheets_with_the_table_ask_for_the_sheet_setting(tmp_path):
    content = saved(workbook(Jan=[HEADER, ROWS[0]], Fev=[HEADER, ROWS[1]]))
    with pytest.raises(SourceError, match=r"'Jan' and 'Fev'.*`sheet"):
        load(tmp_path, content)
    assert typed(load(tmp_path, content, format=FileFormat(sheet="fev"))) == EXPECTED[1:]
    with pytest.raises(SourceError, match="no sheet 'Mar', only 'Jan', 'Fev'"):
        load(tmp_path, content, format=FileFormat(sheet="Mar"))


def test_a_stray_cell_in_the_far_corner_is_refused_before_memory_is_spent(tmp_path):
    book = workbook(Plan1=[HEADER, *ROWS])
    book["Plan1"]["XFD1048576"] = "x"
    with pytest.raises(SourceError, match="area of sheet 'Plan1' is over the limit"):
        load(tmp_path, saved(book))


def test_json_numbers_keep_every_digit_and_nested_values_are_kept(tmp_path):
    content = '[{"v": 12345678901234567.89, "cliente": {"uf": "SP"}, "itens": [1.50, "a"]}]'
    [row] = load(tmp_path, content, {"v": "NUMERIC", "cliente_uf": "STRING"}, "a.json").to_pylist()
    assert row["brz_value_v"] == Decimal("12345678901234567.89")
    assert (row["cliente_uf"], row["itens"]) == ("SP", '[1.50, "a"]')


def test_an_object_that_is_sometimes_null_loads_with_the_columns_that_inspection_gives(tmp_path):
    content = '[{"cliente": null}, {"cliente": {"uf": "SP"}}]'
    (tmp_path / "a.json").write_text(content)
    columns = inspect_file(tmp_path / "a.json", "a.json", FileFormat(), "UTC")
    assert load(tmp_path, content, columns, "a.json")["cliente_uf"].to_pylist() == [None, "SP"]


def test_a_bad_json_line_costs_only_itself(tmp_path):
    content = '{"v": 1}\n{"v": \n\n[2]\n{"v": 1, "v": 2}\n{"v": 3, "novo": "\\ud83d"}\n'
    assert flags(load(tmp_path, content, {"v": "INT64"}, "a.jsonl")) == [
        (1, None),
        (2, "LINHA_ILEGIVEL"),
        (4, "LINHA_ILEGIVEL"),
        (5, "CAMPO_REPETIDO"),
        (6, None),
    ]


def test_two_lists_of_rows_ask_for_the_records_setting(tmp_path):
    content = dumps({"jan": RECORDS[:1], "fev": RECORDS[1:]})
    with pytest.raises(SourceError, match=r"jan, fev.*`records"):
        load(tmp_path, content, name="a.json")
    table = load(tmp_path, content, name="a.json", format=FileFormat(records="fev"))
    assert typed(table) == EXPECTED[1:]


def test_an_empty_json_list_gives_no_rows(tmp_path):
    assert typed(load(tmp_path, "[]", name="a.json")) == []


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    with pytest.raises(SourceError, match="nesting is over the limit of 32"):
        load(tmp_path, '[{"v": ' + "[" * depth + "]" * depth + "}]", {"v": "STRING"}, "a.json")


def test_parquet_keeps_its_types_and_gets_a_reading_only_where_they_differ(tmp_path):
    sent = pa.table({"dia": [date(2026, 1, 3)] * 2, "n": [3.0, 3.5], "mes": [201011] * 2})
    table = load(tmp_path, parquet(sent), {"dia": "DATE", "n": "INT64", "mes": "DATE"}, "a.parquet")
    assert table.select(range(3)) == sent
    assert table.column_names[3:5] == ["brz_value_n", "brz_value_mes"]
    assert typed(table, ["n", "mes"]) == [
        (3, date(2010, 11, 1), None),
        (None, date(2010, 11, 1), "N_ILEGIVEL"),
    ]


def test_a_titled_report_loads_with_the_columns_that_inspection_gives(tmp_path):
    content = (
        "Balancete (contas: 1, 2)\nGerado em: 2026-01-05\n"
        "#DATA_BASE;AGÊNCIA;VAZIA;Nome;Nome;Qtde;SALDO;Lançado em;Ativa\n"
        "202512;0001;;Grãos, óleo;A;3;1.234,56;15/01/2026 10:00;Sim\n"
        "202512;0450;;Ração;B;40;-0,56;16/01/2026 11:00;Não\n"
    ).encode("cp1252")
    (tmp_path / "a.csv").write_bytes(content)
    columns = inspect_file(tmp_path / "a.csv", "a.csv", FileFormat(), "UTC")
    assert columns == {
        "data_base": "DATE",
        "agencia": "STRING",
        "vazia": "STRING",
        "nome": "STRING",
        "nome_2": "STRING",
        "qtde": "INT64",
        "saldo": "NUMERIC",
        "lancado_em": "TIMESTAMP",
        "ativa": "BOOL",
    }
    table = load(tmp_path, content, columns)
    assert flags(table) == [(4, None), (5, None)]
    assert sum(table["brz_value_saldo"].to_pylist()) == 1234
