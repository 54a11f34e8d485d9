"""Streams a text file as UTF-8 blocks of whole lines, each ended by a line feed."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

import chardet
import numpy as np
import pyarrow as pa

from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest, setting

BLOCK_BYTES = 4 * limits.MIB
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32")
# The library gives no name to ASCII or Windows-1252 with control characters, such as Ctrl-Z.
_CODECS = {None: "cp1252", "ascii": "utf-8", "UTF-8-SIG": "utf-8"}
# CR CR LF is what Python's csv module writes on Windows when misused: one line end, not two.
_LINE_END = re.compile(rb"\r\r?\n|\r")


def encoding_of(request: ReadRequest) -> str:
    if request.format.encoding:
        return request.format.encoding
    with request.path.open("rb") as file:
        content = file.read(min(request.path.stat().st_size, limits.WHOLE_FILE_BYTES))
    found = chardet.detect(content, max_bytes=limits.WHOLE_FILE_BYTES, include_encodings=_ENCODINGS)
    return _CODECS.get(found["encoding"]) or str(found["encoding"])


def has_last_line_end(request: ReadRequest) -> bool:
    with request.path.open("rb") as file:
        file.seek(max(0, request.path.stat().st_size - 64))
        # In UTF-16 and UTF-32, zero bytes pad each of these characters.
        return file.read().rstrip(b"\0\x1a ").endswith((b"\n", b"\r"))


def blocks(request: ReadRequest, encoding: str) -> Iterator[bytes]:
    rest = b""
    try:
        for number, piece in enumerate(_utf8_pieces(request, encoding)):
            block = rest + piece if number else piece.removeprefix(codecs.BOM_UTF8)
            if b"\0" in block:
                line = _first_line_with("\0", request, encoding)
                raise _not_text(request, f"line {line} holds a zero byte, which text does not")
            # A last CR waits for the next piece, which may start with its LF.
            waiting = b"\r" if block.endswith(b"\r") else b""
            if b"\r" in block:
                block = _LINE_END.sub(b"\n", block.removesuffix(waiting))
            end = block.rfind(b"\n") + 1
            block, rest = block[:end], block[end:] + waiting
            if max(len(rest), block.find(b"\n")) > limits.LINE_BYTES:
                raise _line_too_long(request, encoding)
            if block:
                yield _checked(block)
        # DOS programs close a file with Ctrl-Z.
        if rest := rest.rstrip(b"\r\x1a"):
            yield _checked(rest + b"\n")
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise undecodable(request, encoding) from error


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def undecodable(request: ReadRequest, encoding: str) -> SourceError:
    line = _first_line_with("\ufffd", request, encoding)
    return _not_text(request, f"line {line} is not {codecs.lookup(encoding).name} text")


def _first_line_with(character: str, request: ReadRequest, encoding: str) -> int:
    line = 1
    with request.path.open(encoding=encoding, errors="replace") as file, suppress(UnicodeError):
        while piece := file.read(BLOCK_BYTES):
            before, found, _ = piece.partition(character)
            line += before.count("\n")
            if found:
                break
    return line


def _utf8_pieces(request: ReadRequest, encoding: str) -> Iterator[bytes]:
    with request.path.open("rb") as file:
        pieces = iter(lambda: file.read(BLOCK_BYTES), b"")
        if codecs.lookup(encoding).name == "utf-8":
            yield from pieces
        else:
            yield from (piece.encode() for piece in codecs.iterdecode(pieces, encoding))


def _checked(block: bytes) -> bytes:
    """Validate UTF-8 in place, several times faster than decoding it."""
    offsets = pa.py_buffer(np.array([0, len(block)], np.int32))
    pa.StringArray.from_buffers(1, offsets, pa.py_buffer(block)).validate(full=True)
    return block


def _line_too_long(request: ReadRequest, encoding: str) -> SourceError:
    with request.path.open(encoding=encoding, errors="replace") as file:
        lines = enumerate(iter(lambda: file.readline(limits.LINE_BYTES + 1), ""), 1)
        line = next((n for n, text in lines if len(text.encode()) > limits.LINE_BYTES), 1)
    return request.too_large(f"line {line}", f"{limits.LINE_BYTES // limits.MIB} MiB a line")


def _not_text(request: ReadRequest, cause: str) -> SourceError:
    remedy = setting('encoding: "its encoding"')
    return request.refusal(cause, f"Save it again, whole, as UTF-8, or name its encoding. {remedy}")
