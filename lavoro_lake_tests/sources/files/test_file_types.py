"""A file's type comes from its content, and each stated limit is the real one."""

import bz2
import gc
import gzip
import io
import lzma
import quopri
import tarfile
import tempfile
from decimal import Decimal

import pytest

from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.files import limits, rows
from lavoro_lake_tests.sources.files.test_workbooks import (
    D5,
    HEADER,
    ONE,
    READ,
    TABLE,
    each_format,
    read,
)
from lavoro_lake_tests.sources.files.workbooks import Merged, xls, xlsx, xml_2003, zipped

__all__ = ["read"]

CSV = "id;dia;uf;qtd;valor\nP1;05/01/2026;SP;2;10,50\nP2;09/01/2026;Paraná;3;1.234,56\n"
TOP, FIRST, SECOND = (
    "<tr><td>" + line.replace(";", "</td><td>") + "</td></tr>" for line in CSV.splitlines()
)
PAGE = f"<html><body><table>{TOP}{FIRST}{SECOND}</table></body></html>"
MHTML = (
    b'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n'
    b"Content-Transfer-Encoding: quoted-printable\nContent-Type: text/html\n\n%b\n--b--\n"
) % quopri.encodestring(PAGE.encode())
FILES = {
    "page": PAGE.encode(),
    "windows page": PAGE.encode("cp1252"),
    "utf-16 page": PAGE.encode("utf-16"),
    "entities": PAGE.replace("á", "&aacute;").replace("SP", "&nbsp;<b>S</b>P\n ").encode(),
    "no end tags": PAGE.replace("</td>", "")
    .replace("</tr>", "")
    .upper()
    .replace("ARANÁ", "araná")
    .encode(),
    "fragment": f"<div><h1>Vendas</h1><table>{TOP}</table><table>{FIRST}{SECOND}</table>".encode(),
    "nested": f"<table><tr><td>Vendas<table>{TOP}{FIRST}{SECOND}</table></td></table>".encode(),
    "exact amounts": PAGE.replace("<td>10,50", '<td x:num="10.5">11')
    .replace("P1", '="P1"')
    .encode(),
    "mhtml": MHTML,
    "utf-16 xml": xml_2003(A=TABLE).decode().strip().encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode("cp1252")),
    "zip": zipped({"pasta/": "", "pasta/a.csv": CSV, "__MACOSX/._a.csv": "x"}),
    "zipped workbook": zipped({"a.xlsx": xlsx(A=TABLE)}),
    "gzipped page": gzip.compress(PAGE.encode()),
}


@pytest.mark.parametrize("name", ["a.xls", "a.csv", "a.csv.gz", "a.zip"])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_is_read_as_what_it_holds(read, kind, name):
    assert read(FILES[kind], name=name) == (READ, [])


def test_spans_of_a_page_keep_each_cell_in_its_column(read):
    page = (
        f"<table><tr><td colspan=5>Vendas{TOP}<tr><td rowspan=2>01<td>05/01/2026<td colspan=2>SP"
        "<td rowspan='2'>10,50<tr><td>05/01/2026<td>PR<td>3</table>"
    )
    assert read(page.encode())[0] == [
        ["01", D5, "SP", None, Decimal("10.5")],
        ["01", D5, "PR", 3, None],
    ]


def test_places_and_spans_of_a_2003_sheet_keep_each_cell_in_its_column(read):
    content = xml_2003(A=[HEADER, ["P1", None, "SP", None, 10.5]]).decode()
    content = content.replace("<Cell></Cell><Cell>", '<Cell ss:Index="3" ss:MergeAcross="1">', 1)
    content = content.replace("<Cell></Cell>", "")
    assert read(content.encode())[0] == [["P1", None, "SP", None, Decimal("10.5")]]


def test_the_unpacked_copy_lasts_for_a_second_pass_and_is_then_deleted(read, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(rows, "KEPT_BYTES", 0)
    monkeypatch.setattr("lavoro_lake.sources.files.text.BLOCK_BYTES", 32)
    assert read(FILES["gzip"])[0] == READ
    gc.collect()
    assert not list(scratch.iterdir())


def tar():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


REFUSED = {
    "cut gzip": (FILES["gzip"][:-9], "half copied"),
    "cut page": (PAGE[:-40].encode(), "half copied"),
    "cut mhtml": (MHTML[:-7], "half copied"),
    "two files": (zipped({"a.csv": CSV, "b.csv": CSV}), "Unpack it"),
    "packed twice": (gzip.compress(FILES["gzip"]), "Unpack it"),
    "tar": (tar(), "Unpack it"),
    "docx": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "not a data file"),
    "login page": (b"<!DOCTYPE html><p>Entre com sua senha</p>", "web page without a table"),
    "entities": (b'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><Workbook />', "damaged"),
    "deep": (b"<Workbook>" + b"<a>" * 100_000, "damaged"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_file_without_one_whole_table_is_refused_with_the_cause(read, kind):
    content, cause = REFUSED[kind]
    with pytest.raises(SourceError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "write",
    [xlsx, lambda **s: "Título\n".encode() * (len(s["A"]) - 3) + CSV.encode()],
    ids=["sheet", "text"],
)
def test_the_header_must_be_in_the_first_130_rows(read, write):
    assert read(write(A=[*[["Título"]] * 129, *TABLE]))[0] == READ
    with pytest.raises(SourceError, match="required columns are missing"):
        read(write(A=[*[["Título"]] * 130, *TABLE]))


@each_format
@pytest.mark.parametrize(("limit", "needed"), [("SHEET_CELLS", 15), ("SHEETS", 2), ("COLUMNS", 5)])
def test_a_workbook_at_a_limit_loads_and_one_over_it_is_refused(
    read, monkeypatch, write, limit, needed
):
    content = write(A=TABLE, B=[["Notas"]])
    monkeypatch.setattr(limits, limit, needed)
    assert read(content)[0] == READ
    monkeypatch.setattr(limits, limit, needed - 1)
    with pytest.raises(SourceError, match="over the limit"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content", "what"),
    [
        ("FILE_BYTES", CSV.encode(), "its size"),
        ("WHOLE_FILE_BYTES", xlsx(A=TABLE), "its size"),
        ("XLS_BYTES", xls(A=TABLE), "its size"),
        ("MHTML_BYTES", MHTML, "its size"),
        ("UNPACKED_BYTES", xlsx(A=TABLE), "its unpacked size"),
        ("UNPACKED_BYTES", FILES["gzip"], "its unpacked size"),
        ("SHARED_TEXT_BYTES", xlsx(A=TABLE), "its distinct texts"),
        ("MERGED_CELLS", xlsx(A=[HEADER, [Merged("a"), Merged(D5)]]), "its merged cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_size_limit_refuses_a_file(read, monkeypatch, limit, content, what):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(SourceError, match=f"{what} is over the limit"):
        read(content)


@pytest.mark.parametrize(
    "write",
    [
        lambda text: xml_2003(A=[HEADER, [text, *ONE[1:]]]),
        lambda text: PAGE.replace("P1", text).encode(),
        lambda text: xlsx(A=[HEADER, [text[:32_000]] * (len(text) // 32_000)]),
    ],
    ids=["xml", "page", "shared texts"],
)
def test_a_row_may_have_4_mib(read, write):
    assert read(write("x" * 4_000_000))[0]
    with pytest.raises(SourceError, match="rows is over the limit of 4 MiB"):
        read(write("x" * 4_400_000))


def test_a_file_may_have_2000_columns(read):
    def wide(columns):
        return ";".join(["id", *(f"c{n}" for n in range(1, columns))]).encode() + b"\n"

    assert read(wide(2000), {"id": "STRING"}) == ([], [])
    with pytest.raises(SourceError, match="limit of 2000 columns"):
        read(wide(2001), {"id": "STRING"})


def test_a_json_record_may_have_32_levels(read):
    def nested(levels):
        return b'[{"id": "a", "b": %b1%b}]' % (b'{"b": ' * (levels - 1), b"}" * (levels - 1))

    assert read(nested(32), {"id": "STRING"})[0] == [["a"]]
    with pytest.raises(SourceError, match="nesting is over the limit of 32"):
        read(nested(33), {"id": "STRING"})


def test_a_quoted_cell_may_have_1000_lines(read):
    def rows_with(lines):
        cell = "\n".join("x" * lines)
        return len(read(f'id;uf\n"{cell}";SP\n'.encode(), {"id": "STRING", "uf": "STRING"})[0])

    assert (rows_with(1000), rows_with(1001)) == (1, 1001)
