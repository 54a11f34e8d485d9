"""Unpacks one file that was sent inside another: gzip, bzip2, xz, zip or a saved web page."""

import bz2
import email
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.formats import ZIP_MARK, is_workbook

_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_SAVED_PAGE = re.compile(rb"(?is)\s*MIME-Version:.*multipart/related")  # SAP's MHTML export.


def is_packed(request: ReadRequest, start: bytes) -> bool:
    if start.startswith(ZIP_MARK) and is_zipfile(request.path):
        with _refusing_damage(request), ZipFile(request.path) as archive:
            return not is_workbook(archive, request)
    return bool(_SAVED_PAGE.match(start)) or any(re.match(mark, start) for mark in _STREAMS)


def unpack(
    request: ReadRequest, start: bytes, target: IO[bytes], is_delivery: Callable[[str], bool]
) -> None:
    with _refusing_damage(request), _inner_file(request, start, is_delivery) as file:
        while block := file.read(limits.MIB):
            request.check_unpacked_size(target.tell() + len(block))
            target.write(block)
    target.flush()


@contextmanager
def _inner_file(
    request: ReadRequest, start: bytes, is_delivery: Callable[[str], bool]
) -> Iterator[IO[bytes]]:
    if start.startswith(ZIP_MARK):
        with ZipFile(request.path) as archive:
            names = [n for n in archive.namelist() if not n.endswith("/") and is_delivery(n)]
            if "[Content_Types].xml" in names:
                raise request.not_data()
            if len(names) != 1:
                raise request.archive()
            if archive.getinfo(names[0]).flag_bits & 1:
                raise request.protected()
            with archive.open(names[0]) as file:
                yield file
    elif _SAVED_PAGE.match(start):
        yield BytesIO(_pages(request))
    else:
        opener = next(opener for mark, opener in _STREAMS.items() if re.match(mark, start))
        with opener(request.path) as file:
            yield file


def _pages(request: ReadRequest) -> bytes:
    if request.path.stat().st_size > limits.MHTML_BYTES:
        raise request.too_large("its size", f"{limits.MHTML_BYTES // limits.MIB} MiB for MHTML")
    message = email.message_from_bytes(request.path.read_bytes())
    if message.defects:
        raise EOFError
    pages = (
        p.get_payload(decode=True) for p in message.walk() if p.get_content_subtype() == "html"
    )
    return b"".join(page for page in pages if isinstance(page, bytes))


@contextmanager
def _refusing_damage(request: ReadRequest) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, EOFError, RuntimeError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise request.damaged("it could not be unpacked") from error
