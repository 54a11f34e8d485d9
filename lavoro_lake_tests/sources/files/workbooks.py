"""Writes the same sheets in each workbook format.

A sheet is a list of rows. A cell is text, a number, a date, None, a `Formula` or a `Merged`.
"""

import io
from datetime import date
from struct import pack
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
import xlwt


class Formula(NamedTuple):
    text: str
    stored: object = 0


class Merged(NamedTuple):
    """A cell that also takes the row below."""

    value: object


def zipped(parts):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def _cells(rows):
    for number, row in enumerate(rows):
        yield from ((number, column, cell) for column, cell in enumerate(row) if cell is not None)


def _plain(cell):
    return cell.value if isinstance(cell, Merged) else cell


def xlsx(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, column, cell in _cells(rows):
                if isinstance(cell, Merged):
                    sheet.merge_range(row, column, row + 1, column, "")
                if isinstance(cell, Formula):
                    sheet.write_formula(row, column, cell.text, None, cell.stored)
                else:
                    sheet.write(row, column, _plain(cell))
    return file.getvalue()


def xls(**sheets):
    """xlwt stores empty text as the value of every formula."""
    book, file = xlwt.Workbook(), io.BytesIO()
    as_date = xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, cell in _cells(rows):
            value = xlwt.Formula(cell.text) if isinstance(cell, Formula) else _plain(cell)
            last = row + isinstance(cell, Merged)
            style = as_date if isinstance(value, date) else xlwt.Style.default_style
            sheet.write_merge(row, last, column, column, value, style)
    book.save(file)
    return file.getvalue()


def xlsb(**sheets):
    def record(kind, data=b""):
        head = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*head, len(data)]) + data

    def text(value):
        return pack("<I", len(value)) + value.encode("utf-16-le")

    def cell_record(column, cell):
        is_formula = isinstance(cell, Formula)
        value = cell.stored if is_formula else _plain(cell)
        place, tail = pack("<II", column, isinstance(value, date)), bytes(10 * is_formula)
        if isinstance(value, str):
            return record(8 if is_formula else 6, place + text(value) + tail)
        value = (value - date(1899, 12, 30)).days if isinstance(value, date) else value
        if isinstance(value, int) and not is_formula:
            return record(2, place + pack("<i", value << 2 | 2))
        return record(9 if is_formula else 5, place + pack("<d", value) + tail)

    parts, listed, links = {}, b"", ""
    for id, (name, rows) in enumerate(sheets.items()):
        listed += record(156, pack("<II", 0, id) + text(f"r{id}") + text(name))
        links += f'<Relationship Id="r{id}" Type="x/worksheet" Target="worksheets/{id}.bin"/>'
        data = record(148, bytes(16)) + record(145)
        for number, row in enumerate(rows):
            data += record(0, pack("<I", number) + bytes(13))
            data += b"".join(cell_record(column, cell) for _, column, cell in _cells([row]))
        merged = [(r, r + 1, c, c) for r, c, cell in _cells(rows) if isinstance(cell, Merged)]
        data += record(146) + b"".join(record(176, pack("<4I", *each)) for each in merged)
        parts[f"xl/worksheets/{id}.bin"] = data
    styles = [record(47, pack("<HH", 0, format) + bytes(12)) for format in (0, 14)]
    parts["xl/styles.bin"] = record(617, pack("<I", 2)) + b"".join(styles) + record(618)
    parts["xl/workbook.bin"] = listed + record(144) + record(132)
    parts["xl/_rels/workbook.bin.rels"] = f"<Relationships>{links}</Relationships>"
    return zipped(parts)


def ods(**sheets):
    def cell_tag(cell):
        more = ' table:number-rows-spanned="2"' * isinstance(cell, Merged)
        value = _plain(cell)
        if isinstance(cell, Formula):
            more, value = f" table:formula={quoteattr('of:=' + cell.text)}", cell.stored
        inside = ""
        if isinstance(value, str):
            more, inside = f'{more} office:value-type="string"', f"<text:p>{escape(value)}</text:p>"
        elif isinstance(value, date):
            more += f' office:value-type="date" office:date-value="{value}"'
        elif value is not None:
            more += f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{more}>{inside}</table:table-cell>"

    # LibreOffice ends a sheet in this way.
    rest = '<table:table-row table:number-rows-repeated="1048000"><table:table-cell '
    rest += 'table:number-columns-repeated="16384"/></table:table-row>'
    tables = "".join(
        f'<table:table table:name="{name}">{_rows(rows, "table:table-row", cell_tag)}{rest}'
        "</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>{tables}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def xml_2003(**sheets):
    def cell_tag(cell):
        more, value = ' ss:MergeDown="1"' * isinstance(cell, Merged), _plain(cell)
        if isinstance(cell, Formula):
            more, value = f" ss:Formula={quoteattr('=' + cell.text)}", cell.stored
        kind = {str: "String", date: "DateTime"}.get(type(value), "Number")
        shown = escape(f"{value}T00:00:00.000" if kind == "DateTime" else str(value))
        data = "" if value is None else f'<Data ss:Type="{kind}">{shown}</Data>'
        return f"<Cell{more}>{data}</Cell>"

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    body = "".join(
        f'<Worksheet ss:Name="{name}"><Table>{_rows(rows, "Row", cell_tag)}</Table></Worksheet>'
        for name, rows in sheets.items()
    )
    start = f'\n<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">'
    return f"{start}{body}</Workbook>".encode()


def _rows(rows, tag, cell_tag):
    return "".join(f"<{tag}>{''.join(map(cell_tag, row))}</{tag}>" for row in rows)


WRITERS = {writer.__name__: writer for writer in (xlsx, xls, xlsb, ods, xml_2003)}
