"""Reads JSON and JSON Lines. Numbers keep the digits as written, and never become floats."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa

from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.files import cells, limits, text
from lavoro_lake.sources.files.cells import CellError, Cells, Chunk
from lavoro_lake.sources.files.headers import find_header, snake_case
from lavoro_lake.sources.files.request import ReadRequest, setting

_Row = tuple[int, dict[str, str | None], CellError | None]
_SPACE = re.compile(r"\s*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class _Number(str):
    """A JSON number, as it was written."""


class _Repeating(dict[str, Any]):
    """An object that gave a key twice, with different values."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and any(members[key] != value for key, value in pairs):
        return _Repeating(members)
    return members


_DECODER = json.JSONDecoder(
    parse_float=lambda number: _Number(number.removesuffix(".0")),
    parse_int=_Number,
    # pandas and Python write a missing number as NaN.
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_object,
    strict=False,
)


def open_json(request: ReadRequest) -> Cells:
    """Read one JSON document, or one record per line, whatever the file's suffix."""
    encoding = text.encoding_of(request)
    try:
        if _has_a_record_a_line(request, encoding):
            return _cells(lambda: _line_rows(request, encoding), request)
        records = _records(_document(request, encoding), request)
        rows = [_row(number, record, request) for number, record in enumerate(records, 1)]
        return replace(_cells(lambda: rows, request), row_word="record")
    except RecursionError as error:
        raise _too_deep(request) from error
    except UnicodeError as error:
        raise text.undecodable(request, encoding) from error


def _has_a_record_a_line(request: ReadRequest, encoding: str) -> bool:
    with request.path.open(encoding=encoding) as file:
        head = file.read(limits.LINE_BYTES).lstrip("\ufeff \t\n")
    lines = [line.rstrip() for line in head.split("\n", 20)[:20] if line.strip()]
    if len(lines) < 2 or lines[0].startswith("[") or lines[0].endswith(("{", "[", ",")):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in lines)


def _line_rows(request: ReadRequest, encoding: str) -> Iterator[_Row]:
    number = 0
    for block in text.blocks(request, encoding):
        for line in block.decode().split("\n")[:-1]:
            number += 1
            if not line.strip():
                continue
            try:
                record = _DECODER.decode(line.lstrip("\ufeff"))
            except json.JSONDecodeError:
                yield number, {}, CellError(cells.BROKEN_LINE, line)
            else:
                yield _row(number, record, request)


def _document(request: ReadRequest, encoding: str) -> Any:
    request.check_fits_in_memory()
    whole = request.path.read_text(encoding).lstrip("\ufeff").rstrip("\x1a")
    values, position = [], 0
    try:
        while (space := _SPACE.match(whole, position)) and space.end() < len(whole):
            value, position = _DECODER.raw_decode(whole, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise request.refusal(
            f"it is not valid JSON on line {error.lineno}, character {error.colno} ({cause})",
            "Correct it there, or send it again if it was half copied",
        ) from error
    if not values:
        raise request.damaged("it is empty")
    return values[0] if len(values) == 1 else values


def _records(document: Any, request: ReadRequest) -> list[Any]:
    """Find the list of rows. An API may wrap it in an object, and pandas may write it by column."""
    if path := request.format.records:
        for key in path.split("."):
            if not isinstance(document, dict) or key not in document:
                remedy = setting('records: "the key that holds the rows"')
                raise request.refusal(f"it has no key {path!r}", remedy)
            document = document[key]
    if isinstance(document, list):
        is_grid = document and all(isinstance(row, list) for row in document)
        return _with_header(document[0], document[1:]) if is_grid else document
    if not isinstance(document, dict):
        raise request.refusal("it holds a single value", "Send a list of objects, one for each row")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _with_header(document["columns"], document["data"])
    lists = dict(_lists_of_objects(document, depth=3))
    scores = {key: _score(rows, request) for key, rows in lists.items()}
    best = max(scores.values(), default=0)
    if request.columns and _score([document], request) > best:
        return _transposed(document, request) or [document]
    keys = [key for key, score in scores.items() if score == best]
    keys = [key for key in keys if lists[key]] or keys[:1]
    if len(keys) > 1:
        raise request.refusal(
            f"it has more than one list of rows ({', '.join(keys[:10])})",
            setting(f'records: "{keys[0]}"'),
        )
    if keys:
        return lists[keys[0]]
    members = list(document.values())
    if request.columns and all(isinstance(member, dict) for member in members):
        return members
    return _transposed(document, request) or [document]


def _lists_of_objects(members: dict[str, Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, value in members.items():
        if isinstance(value, list) and (not value or any(isinstance(v, dict) for v in value[:20])):
            yield key, value
        elif isinstance(value, dict) and depth:
            yield from ((f"{key}.{k}", rows) for k, rows in _lists_of_objects(value, depth - 1))


def _score(records: list[Any], request: ReadRequest) -> int:
    if not request.columns:
        return 0
    keys = {key for record in records[:100] if isinstance(record, dict) for key in record}
    return find_header([list(keys)], request)[1]


def _with_header(header: list[Any], rows: list[Any]) -> list[Any]:
    return [
        _object(list(zip(map(str, header), row, strict=True)))
        if isinstance(row, list) and len(row) == len(header)
        else row
        for row in rows
    ]


def _transposed(document: dict[str, Any], request: ReadRequest) -> list[Any]:
    """Return the rows of an object that holds one list, or one index, for each column."""
    columns = list(document.values())
    if all(isinstance(column, list) for column in columns):
        if len({len(column) for column in columns}) > 1:
            raise request.damaged("its columns are lists of different lengths")
        return _with_header(list(document), [list(row) for row in zip(*columns, strict=True)])
    if all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        return _with_header(list(document), [[c[index] for c in columns] for index in columns[0]])
    return []


def _row(number: int, record: Any, request: ReadRequest) -> _Row:
    if not isinstance(record, dict):
        return number, {}, CellError(cells.BROKEN_LINE, _as_json(record, 0, request))
    pairs = list(_flat(record, "", 1, request))
    fields = _object(pairs)
    if isinstance(record, _Repeating) or isinstance(fields, _Repeating):
        return number, fields, CellError(cells.REPEATED_FIELD, _as_json(record, 0, request))
    return number, fields, None


def _flat(
    members: dict[str, Any], prefix: str, depth: int, request: ReadRequest
) -> Iterator[tuple[str, str | None]]:
    if depth > limits.NESTING:
        raise _too_deep(request)
    for key, value in members.items():
        name = prefix + key
        if value is None or isinstance(value, str):
            yield name, value
        elif isinstance(value, dict):
            column = snake_case(name)
            is_declared = column in request.columns
            if is_declared:
                yield name, _as_json(value, depth, request)
            if not is_declared or any(c.startswith(f"{column}_") for c in request.columns):
                yield from _flat(value, f"{name}.", depth + 1, request)
        else:
            yield name, _as_json(value, depth, request)


def _as_json(value: Any, depth: int, request: ReadRequest) -> str:
    if depth > limits.NESTING:
        raise _too_deep(request)
    if isinstance(value, list):
        return f"[{', '.join(_as_json(item, depth + 1, request) for item in value)}]"
    if isinstance(value, dict):
        pairs = ((_as_json(key, depth, request), item) for key, item in value.items())
        return f"{{{', '.join(f'{k}: {_as_json(v, depth + 1, request)}' for k, v in pairs)}}}"
    written = value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
    return _HALF_CHARACTER.sub("\ufffd", written)


def _cells(rows: Callable[[], Iterable[_Row]], request: ReadRequest) -> Cells:
    keys: dict[str, str | None] = {}
    count = 0
    for _, fields, _ in rows():
        count += 1
        keys.update(fields)
        if len(keys) > limits.COLUMNS:
            raise request.too_large("its number of keys", f"{limits.COLUMNS} columns")
    # A file with no records lacks no key. It is empty, like a CSV with only a header.
    headers = list(keys) if count else [request.format.headers.get(c, c) for c in request.columns]

    def chunks() -> Iterator[Chunk]:
        remaining = iter(rows())
        while some := list(islice(remaining, cells.rows_in_a_chunk(len(headers)))):
            columns = [[fields.get(key) for _, fields, _ in some] for key in headers]
            yield Chunk(
                [_text_array(column) for column in columns],
                pa.array([number for number, _, _ in some], pa.int64()),
                len(some),
                {number: fault for number, _, fault in some if fault},
                {
                    position: pa.array([isinstance(value, _Number) for value in column])
                    for position, column in enumerate(columns)
                },
            )

    return Cells(headers, chunks, stated_rows=count)


def _text_array(values: list[str | None]) -> pa.Array:
    try:
        return pa.array([value or None for value in values], pa.string())
    except UnicodeEncodeError:
        # A system that cuts text by length can cut an emoji in two.
        return _text_array([value and _HALF_CHARACTER.sub("\ufffd", value) for value in values])


def _too_deep(request: ReadRequest) -> SourceError:
    return request.too_large("its nesting", f"{limits.NESTING} levels")
