"""Every cell of a workbook is read or reported, in each format."""

import io
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zipfile import ZipFile

import pyarrow as pa
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import read_file
from lavoro_lake.sources.files.sheets.sheet import text_of
from lavoro_lake_tests.sources.files.test_file_csv import flags, load
from lavoro_lake_tests.sources.files.workbooks import (
    WRITERS,
    Formula,
    Merged,
    ods,
    xls,
    xlsb,
    xlsx,
    xml_2003,
    zipped,
)

COLUMNS = {"id": "STRING", "dia": "DATE", "uf": "STRING", "qtd": "INT64", "valor": "NUMERIC"}
HEADER = list(COLUMNS)
D5, D9 = date(2026, 1, 5), date(2026, 1, 9)
ONE, TWO = ["P1", D5, "SP", 2, 10.5], ["P2", D9, "Paraná", 3, 1234.56]
TABLE = [HEADER, ONE, TWO]
READ = [["P1", D5, "SP", 2, Decimal("10.5")], ["P2", D9, "Paraná", 3, Decimal("1234.56")]]

each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.fixture
def read(tmp_path):
    """Give a file's typed rows, and what it left unread as (where, count, days)."""

    def read(content, columns=COLUMNS, name="a.xls", **settings):
        (tmp_path / "copy").write_bytes(content)
        format = FileFormat(**settings)
        file = read_file(tmp_path / "copy", name, columns, format=format, timezone="UTC")
        rows = pa.Table.from_batches(file.batches(), file.schema).to_pylist()
        typed = [[row.get(f"brz_value_{c}", row[c]) for c in columns] for row in rows]
        return typed, [(part.what.split(",")[0], part.count, part.days) for part in file.unread]

    return read


def edited(content, part, change):
    with ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    changed = change(parts[part].decode())
    assert changed != parts[part].decode()
    return zipped(parts | {part: changed})


@each_format
def test_titles_notes_and_empty_sheets_are_no_doubt(read, write):
    titles = [["Vendas"], ["Empresa", "01", "Emissão", D9, "Página", 1], ["Período:", D5, D9], []]
    notes = [["Leia"], ["Gerado em", D9], ["Período", D5, D9], ["Versão", 2], ["Filial", "01"]]
    notes += [[1, "id", "O código do pedido"], [2, "dia", "A data"], ["a", "b", "c", "d", "e"]]
    notes += [["Pergunta 01 : Moeda ?", 1], ["Pergunta 02 : Tipo ?", 2]]
    content = write(Notas=notes, Vazia=[], Dados=[*titles, *TABLE], Modelo=[HEADER])
    assert read(content) == (READ, [])


@pytest.mark.parametrize("write", [xlsx, xls, xlsb, ods])
def test_another_reader_finds_the_same_cells_in_the_tests_files(write):
    book = CalamineWorkbook.from_filelike(io.BytesIO(write(Dados=TABLE)))
    assert book.get_sheet_by_name("Dados").to_python() == TABLE


@each_format
def test_rows_on_another_sheet_are_counted_until_the_sheet_is_named(read, write):
    content = write(Antes=[["P3", "07/01/2026", "SP", "1", "2,50"]], Dados=TABLE, Resto=[[], TWO])
    assert read(content) == (READ, [("in sheets 'Antes'", 2, (date(2026, 1, 7), D9))])
    assert read(content, sheet="dados") == (READ, [])


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ([["Nº", "Data", "Estado", "Un.", "R$"], ONE], 1),
        ([["UF", "Total"], ["SP", 21], ["PR", "3.703,68"]], 2),
        ([*[[]] * 500, [None, None, *ONE]], 1),
        ([["P3;07/01/2026;SP;1;2,50"], ["P4,2026-01-07,SP,1,2.5"], ["Notas 1, 2, 3, 4, 5"]], 2),
    ],
    ids=["other headings", "summary", "far down", "pasted lines"],
)
def test_a_table_of_another_shape_is_counted(read, rows, count):
    ((where, found, _),) = read(xlsx(Dados=TABLE, Outra=rows))[1]
    assert (where, found) == ("in sheet 'Outra'", count)


def test_a_header_alone_is_no_empty_day_if_another_sheet_has_rows(read):
    with pytest.raises(
        SourceError, match="'A' has only the header, and there are rows in sheet 'B'"
    ):
        read(xlsx(A=[HEADER], B=[ONE]))


def test_rows_of_text_count_for_a_table_of_text(read):
    content = xlsx(A=[["id", "nome"], ["C1", "Ana"]], B=[["C2", "Bia"]])
    assert read(content, {"id": "STRING", "nome": "STRING"})[1] == [("in sheet 'B'", 1, ())]


def test_a_note_with_a_date_is_no_record_of_a_narrow_table(read):
    content = xlsx(A=[["dia", "valor"], [D5, 1]], B=[["Gerado em", D9]], C=[[D9, 2]])
    assert read(content, {"dia": "DATE", "valor": "NUMERIC"})[1] == [("in sheet 'C'", 1, (D9,))]


def test_a_hidden_sheet_is_counted_and_never_chosen(read):
    def hide(text):
        return text.replace('name="Velha"', 'name="Velha" state="hidden"')

    content = edited(xlsx(Velha=[HEADER, TWO], Dados=[HEADER, ONE]), "xl/workbook.xml", hide)
    assert read(content) == (READ[:1], [("in sheet 'Velha'", 1, (D9,))])


@each_format
@pytest.mark.parametrize(
    ("rows", "where"),
    [
        ([TWO, HEADER, ONE], "above the header"),
        ([HEADER, [*ONE, None, *TWO]], "beside the table"),
        ([[*[None] * 6, *HEADER], [*TWO, None, *ONE]], "beside the table"),
    ],
    ids=["above", "right", "left"],
)
def test_rows_around_the_table_are_counted_even_in_a_named_sheet(read, write, rows, where):
    assert read(write(A=rows), sheet="A") == (READ[:1], [(f"{where} in sheet 'A'", 1, (D9,))])


@each_format
def test_rows_far_below_the_table_are_loaded(read, write):
    assert read(write(A=[HEADER, ONE, *[[]] * 200, TWO])) == (READ, [])


@each_format
@pytest.mark.parametrize("column", COLUMNS)
def test_a_formula_that_a_library_wrote_is_reported_in_any_column(read, write, column):
    rows = [[*row, 1] for row in (ONE, TWO)]
    for row in rows:
        row[HEADER.index(column)] = Formula("IF(F2=1,5,6)")
    assert read(write(A=[[*HEADER, "outra"], *rows]))[1] == [(f"of column {column}", 2, ())]


@pytest.mark.parametrize("write", [ods, xml_2003])
def test_a_formula_without_a_value_is_reported_among_calculated_ones(read, write):
    rows = [["P1", D5, Formula("A1", stored), 2, 1] for stored in ("SP", None)]
    assert read(write(A=[HEADER, *rows]))[1] == [("of column uf", 1, ())]


@pytest.mark.parametrize(
    ("write", "formula"), [(xlsx, "$D3*2.5"), (ods, "[.D3]*2.5"), (xml_2003, "RC[-1]*2.5")]
)
def test_a_stored_zero_is_checked_against_plain_arithmetic(read, write, formula):
    def unread(first, quantity):
        rows = [[*ONE[:4], first], [*TWO[:3], quantity, Formula(formula)]]
        return read(write(A=[HEADER, *rows]))[1]

    assert unread(Formula("1+4", 5), quantity=3) == [("of column valor", 1, ())]
    assert unread(5, quantity=0) == []


def test_formulas_with_real_results_or_outside_the_records_are_no_doubt(read):
    rows = [
        [*HEADER, "outra"],
        [*ONE[:4], Formula("IF(D2=2,7,0)", 7), Formula("D2*2")],
        [*TWO[:3], 3, Formula("IF(D3=2,7,0)", 0)],
        [None, None, None, Formula("MAX(G4)")],
        ["Total", None, None, Formula("SUM(D2:D3)"), Formula("SUM(E2:E3)")],
    ]
    assert read(xlsx(A=rows))[1] == []
    rows = [["id", "valor"], ["A", 1], ["Total", Formula("SUM(B2:B2)")]]
    assert read(xlsx(A=rows), {"id": "STRING", "valor": "NUMERIC"})[1] == []


def test_zeros_that_excel_calculated_are_no_doubt(read):
    content = xlsx(A=[HEADER, [*ONE[:4], Formula("IF(D2=9,7,0)")]])
    saved = edited(content, "xl/workbook.xml", lambda t: t.replace(' fullCalcOnLoad="1"', ""))
    assert (read(content)[1], read(saved)[1]) == ([("of column valor", 1, ())], [])


def test_a_row_that_is_all_empty_formulas_is_reported(read):
    rows, unread = read(xls(A=[*TABLE, [Formula("G1")] * 5]))
    assert (rows, len(unread)) == (READ, 5)


@each_format
@pytest.mark.parametrize(
    ("name", "type", "value", "expected"),
    [
        ("x", "STRING", "01", ["01", "01"]),
        ("x", "STRING", 7, ["7", "7"]),
        ("x", "DATE", "2026-01-05", [D5, D5]),
        ("x", "DATE", 20260105, [D5, D5]),
        ("filial", "INT64", 7, [7, 7]),
        ("quantidade", "INT64", 7, [7, None]),
        ("x", "NUMERIC", "US$ 7", [None, None]),
        ("x", "NUMERIC", 7, [7, None]),
    ],
)
def test_a_merged_cell_reaches_each_row_unless_it_is_an_amount(
    read, write, name, type, value, expected
):
    content = write(A=[["id", name], ["a", Merged(value)], ["b"], ["c"]])
    rows, unread = read(content, {"id": "STRING", name: type})
    assert ([row[1] for row in rows], unread) == ([*expected, None], [])


@each_format
def test_a_subtotal_under_a_merged_cell_is_still_a_total(tmp_path, write):
    columns = {"filial": "STRING", "produto": "STRING", "saldo": "NUMERIC"}
    content = write(A=[list(columns), [Merged("01"), "Milho", 10], [None, "Subtotal", 10]])
    assert flags(load(tmp_path, content, columns)) == [(2, None), (3, "LINHA_DE_TOTAL")]


def test_lines_that_are_each_in_one_cell_are_refused_with_that_cause(read):
    with pytest.raises(SourceError, match="each of its lines is in one cell"):
        read(xlsx(A=[[";".join(HEADER)], ["P1;05/01/2026;SP;2;10,50"]]))


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        *((format, "46027") for format in ("Padrão", "Standard", "#,##0.00 US$")),
        *((format, "2026-01-05") for format in ("yyyymmdd", "DD/MM/AAAA", "yyyy-mm-ddThh:mm")),
    ],
)
def test_a_word_in_a_number_format_does_not_make_a_date(read, format, expected):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["v", 46027], book.add_format({"num_format": format}))
    assert read(file.getvalue(), {"v": "STRING"})[0] == [[expected]]


def test_a_merged_whole_number_that_may_be_a_code_or_a_count_is_reported(read):
    content = xlsx(A=[["id", "x"], ["a", Merged(7)], ["b"]])
    assert read(content, {"id": "STRING", "x": "INT64"})[1] == [("of column x", 1, ())]


@pytest.mark.parametrize("from_1904", [False, True])
def test_values_are_those_that_another_reader_finds(read, from_1904):
    formats = [
        "General",
        "d/m/yy",
        "[$-416]mmm\\-yy;@",
        "h:mm AM/PM",
        "[h]:mm",
        "mm:ss",
        14,
        22,
        46,
    ]
    formats += ['0.0 "dias"', "[Red]0.00", "0.00E+00", '_-"R$"* #,##0.00_-', "0\\h", "@", "0%"]
    numbers = [0, 0.1 + 0.2, 1e-7, 1.5, 59, 61, 46027, 46027.123456789, 46027.9999999999, 3e6]
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"date_1904": from_1904}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.write_row(0, 0, [f"c{n}" for n in range(len(numbers))])
        for row, format in enumerate(formats, 1):
            sheet.write_row(row, 0, numbers, book.add_format({"num_format": format}))
        sheet.write_row(
            row + 1, 0, [" a ", "a\r\nb", "_x0041_", "<&>", "🌱", True, False, -1, 1e16]
        )
        sheet.write_rich_string(row + 1, 9, "Grãos ", bold, "e óleo")
    cells = CalamineWorkbook.from_filelike(io.BytesIO(file.getvalue())).get_sheet_by_index(0)
    header, *expected = cells.to_python()
    assert {type(cell) for row in expected for cell in row} >= {date, datetime, time, timedelta}

    rows, _ = read(file.getvalue(), dict.fromkeys(header, "STRING"))

    assert rows == [list(map(text_of, row)) for row in expected]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<row r="\d+"', "<row", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace("><", ">\n  <").replace('"', "'"),
    ],
    ids=["no places", "no row numbers", "prefixes", "indented"],
)
def test_other_programs_spell_a_sheet_in_other_ways(read, change):
    content = xlsx(A=[HEADER, [*ONE[:2], Merged("SP"), *ONE[3:]], TWO])
    rows, _ = read(edited(content, "xl/worksheets/sheet1.xml", change))
    assert rows == [READ[0], ["P2", D9, "SP", *READ[1][3:]]]


@each_format
def test_a_workbook_that_is_cut_short_is_refused(read, write):
    content = write(A=TABLE)
    with pytest.raises(SourceError, match="half copied"):
        read(content[: len(content) * 3 // 5])
