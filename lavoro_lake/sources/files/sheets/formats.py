"""Tells a workbook's format from its content."""

import re
from collections.abc import Iterator
from itertools import chain
from zipfile import ZipFile

from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets import ods, xls, xlsb, xlsx, xml_2003
from lavoro_lake.sources.files.sheets.package import Package
from lavoro_lake.sources.files.sheets.sheet import Sheet
from lavoro_lake.sources.files.sheets.web_page import web_page_sheets
from lavoro_lake.sources.files.sheets.xml_stream import elements

ZIP_MARK = b"PK\x03\x04"
_MARKUP = re.compile(
    r"(?i)\s*<(\?xml|!doctype|!--|(html|head|body|table|meta|style|title|link|script|div|center"
    r"|font|span|form|br|p|b|h\d|tr|thead|(\w+:)?workbook)[\s/>])"
)
_XML_2003 = re.compile(r"<(\w+:)?Workbook[\s>]")
_FLAT_ODS = re.compile(r"<office:document[\s>]")


def sheets_of(request: ReadRequest, start: bytes) -> Iterator[Sheet] | None:
    """Give None if a file that starts with these bytes is not a workbook."""
    if start.startswith(ZIP_MARK):
        return _zipped_sheets(request)
    if start.startswith(xls.MARKS):
        return xls.xls_sheets(request)
    # Markup starts with ASCII. This drops a byte-order mark, and the zero bytes of UTF-16.
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    if not _MARKUP.match(text):
        return None
    if _XML_2003.search(text) or _FLAT_ODS.search(text):
        return _xml_sheets(request, is_2003=bool(_XML_2003.search(text)))
    return web_page_sheets(request)


def is_workbook(archive: ZipFile, request: ReadRequest) -> bool:
    return any(map(Package(archive, request).find, (xlsx.WORKBOOK, xlsb.WORKBOOK, ods.CONTENT)))


def _zipped_sheets(request: ReadRequest) -> Iterator[Sheet]:
    with ZipFile(request.path) as archive:
        request.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        package = Package(archive, request)
        if package.find(xlsx.WORKBOOK):
            yield from xlsx.xlsx_sheets(package)
        elif package.find(xlsb.WORKBOOK):
            yield from xlsb.xlsb_sheets(package)
        elif any(package.elements("META-INF/manifest.xml", ["encryption-data"])):
            raise request.protected()
        else:
            parts = (package.elements(part, ods.ELEMENTS) for part in ("meta.xml", ods.CONTENT))
            yield from ods.ods_sheets(chain.from_iterable(parts), request)


def _xml_sheets(request: ReadRequest, *, is_2003: bool) -> Iterator[Sheet]:
    with request.path.open("rb") as file:
        if is_2003:
            yield from xml_2003.xml_2003_sheets(elements(file, xml_2003.ELEMENTS, request))
        else:
            yield from ods.ods_sheets(elements(file, ods.ELEMENTS, request), request)
