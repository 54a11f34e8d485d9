"""Detects a column's decimal mark, and rewrites its numbers in standard form, as in -1234.5.

Values are judged by their shape, with every digit turned into 9: a column has thousands of
amounts but a handful of shapes.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files.request import ReadRequest, setting
from lavoro_lake.sources.typed_values import only

MARKS = (",", ".")
_SHAPE_OF_BYTE = bytes.maketrans(b"012345678", b"9" * 9)
_MINUS = "-\N{MINUS SIGN}\N{EN DASH}"
_GROUPING = "'\N{RIGHT SINGLE QUOTATION MARK}\\s"
_SIGNED = re.compile(
    rf"(?P<before>[{_MINUS}+(]?)\s*(?:R\$|BRL)?\s*(?P<inside>[{_MINUS}+(]?)\s*"
    rf"(?P<body>[9.,](?:[9.,{_GROUPING}]*[9.,])?)(?P<exponent>[eE][+-]?9{{1,3}})?"
    rf"\s*(?:R\$|BRL)?\s*(?P<after>[{_MINUS})]?)"
)
# Excel's accounting formats write zero as a dash.
_ZERO = re.compile(rf"(?:R\$|BRL)?\s*[{_MINUS}\N{{EM DASH}}]\s*(?:R\$|BRL)?")
# In a column of three decimals without their last zeros, about one value in ten is shorter.
_RARE = 20
_BODY = {
    mark: re.compile(rf"(9+|9{{1,3}}([{other}{_GROUPING}]999)+)([{mark}]9*)?|[{mark}]9+")
    for mark, other in (MARKS, MARKS[::-1])
}


@dataclass(frozen=True)
class _NumberShape:
    marks: frozenset[str] = frozenset()  # The decimal marks under which it is a number.
    is_ambiguous: bool = False  # It is a different number under each.
    is_negative: bool = False
    is_bare: bool = False  # Digits, a leading minus and one mark at most.
    is_dash: bool = False
    has_three_places: bool = False  # Three digits follow its last mark.


@dataclass
class DecimalMarkDetector:
    """Counts how many values of one column show each decimal mark."""

    votes: Counter[str] = field(default_factory=Counter)
    ambiguous: tuple[int, str] | None = None  # The first such line and value.
    examples: dict[str, tuple[int, str]] = field(default_factory=dict)
    # By mark: how many values are like 1.234, and whether one ends in a zero, like 1.230.
    ambiguous_rows: Counter[str] = field(default_factory=Counter)
    padded: set[str] = field(default_factory=set)
    three_places: set[str] = field(default_factory=set)  # Shown by a value like 0.125 or 1234.567.

    def add(self, text: pa.Array, lines: pa.Array) -> None:
        if not pc.ascii_is_decimal(text).false_count:
            return
        shapes, which = _shapes(text)
        groups = {mark: _where([s.marks == {mark} for s in shapes], which) for mark in MARKS}
        if any(shape.is_ambiguous for shape in shapes):
            ambiguous = _where([shape.is_ambiguous for shape in shapes], which)
            for mark in MARKS:
                # No one writes a thousand as 0.123.
                fraction = pc.and_(ambiguous, _starts_with_zero(text, mark))
                groups[mark] = pc.or_(groups[mark], fraction)
                ambiguous = pc.and_not(ambiguous, fraction)
                marked = text.filter(pc.and_(ambiguous, pc.match_substring(text, mark)))
                self.ambiguous_rows[mark] += len(marked)
                if pc.match_substring_regex(marked, r"0\D*$").true_count:
                    self.padded.add(mark)
            if ambiguous.true_count and not self.ambiguous:
                self.ambiguous = _first(ambiguous, text, lines)
        has_three_places = _where([shape.has_three_places for shape in shapes], which)
        for mark, group in groups.items():
            if group.true_count:
                if pc.and_(group, has_three_places).true_count:
                    self.three_places.add(mark)
                self.votes[mark] += group.true_count
                self.examples.setdefault(mark, _first(group, text, lines))

    def decimal_mark(self, column: str, elsewhere: set[str], request: ReadRequest) -> str:
        """Choose the column's mark; `elsewhere` holds those of the file's other columns."""
        least, most = sorted(MARKS, key=lambda mark: self.votes[mark])
        if self.is_settled:
            return most
        if len(elsewhere) == 1 and (self.votes[most] == self.votes[least] or most in elsewhere):
            return next(iter(elsewhere))
        if self.ambiguous:
            line, value = self.ambiguous
            cause = (
                f"column {column} has {request.cell(column, line, value)}, and the file "
                "does not show whether that mark separates decimals or thousands"
            )
        elif self.votes:
            cause = f"column {column} has both decimal marks: " + " and ".join(
                request.cell(column, line, value) for line, value in sorted(self.examples.values())
            )
        else:
            return most
        raise request.refusal(cause, setting('decimal: ","', 'decimal: "."'))

    @property
    def is_settled(self) -> bool:
        least, most = sorted(self.votes[mark] for mark in MARKS)
        # A wrong choice only rejects rows, unless it also makes 1.234 a thousand times larger.
        if most <= least * (4 if self.ambiguous else 1):
            return False
        mark = self.votes.most_common(1)[0][0]
        if mark in self.padded - self.three_places:
            # What writes 1.200 for a fraction would write 12.500, so 12.5 came from somewhere else.
            return most >= self.ambiguous_rows[mark]
        return self.is_enough_for(self, mark)

    def is_enough_for(self, other: "DecimalMarkDetector", mark: str) -> bool:
        """Tell whether enough values show `mark` here to make decimals of `other`'s 1.234."""
        return mark in self.three_places or self.votes[mark] * _RARE > other.ambiguous_rows[mark]


def normalize_numbers(text: pa.Array, mark: str) -> pa.Array:
    """Rewrite trimmed numbers that use the decimal `mark`. Any other text becomes NULL."""
    if not pc.ascii_is_decimal(text).false_count:
        return text
    shapes, which = _shapes(text)
    if any(shape.is_dash for shape in shapes):
        is_dash = _where([shape.is_dash for shape in shapes], which)
        return normalize_numbers(pc.if_else(is_dash, "0", text), mark)
    valid = [mark in shape.marks for shape in shapes]
    text = only(text, _where(valid, which))
    other = MARKS[mark == ","]
    if any(
        ok and not (s.is_bare and not s.is_ambiguous) for ok, s in zip(valid, shapes, strict=True)
    ):
        text = only(text, pc.invert(_starts_with_zero(text, other)))
        digits = pc.replace_substring_regex(text, rf"([eE][+-]?\d)|[^\d{mark}]", r"\1")
        signs = pa.array(["-" if shape.is_negative else "" for shape in shapes]).take(which)
        text = pc.binary_join_element_wise(signs, digits, "")
    return _translated(text, bytes.maketrans(b",", b".")) if mark == "," else text


def has_lost_digits(text: pa.Array) -> pa.Array:
    """Flag values such as 1,23457E+13, which a spreadsheet saved without their last digits."""
    data = text.buffers()[2]
    if data is None or not (np.frombuffer(data, np.uint8) == ord("+")).any():
        return pa.repeat(False, len(text))
    pattern = r"^-?\d([.,]\d{1,5})?E\+1[1-9]$|^-?\d([.,]\d{1,14})?E\+(1[5-9]|[2-9]\d)$"
    return pc.match_substring_regex(text, pattern).fill_null(False)


@lru_cache(maxsize=4096)
def _parse_shape(shape: str) -> _NumberShape:
    match = _SIGNED.fullmatch(shape) if len(shape) < 100 else None
    if match is None:
        return _NumberShape(is_dash=bool(_ZERO.fullmatch(shape)))
    signs = match["before"] + match["inside"] + match["after"]
    if signs != "()" and (len(signs) > 1 or signs in ("(", ")")):
        return _NumberShape()
    body = match["body"]
    marks = frozenset(mark for mark in MARKS if _BODY[mark].fullmatch(body))
    if match["exponent"]:
        marks = frozenset(mark for mark in marks if not body.strip("9" + mark))
    return _NumberShape(
        marks,
        is_ambiguous=len(marks) == 2 and any(mark in body for mark in MARKS),
        is_negative=signs not in ("", "+"),
        is_bare=bool(re.fullmatch(r"-?9+([.,]9+)?", shape)),
        # In 1.234.567 the last mark is no decimal mark.
        has_three_places=any(body.endswith(f"{mark}999") for mark in marks),
    )


def _shapes(text: pa.Array) -> tuple[list[_NumberShape], pa.Array]:
    encoded = _translated(text, _SHAPE_OF_BYTE).dictionary_encode()
    return [_parse_shape(shape) for shape in encoded.dictionary.to_pylist()], encoded.indices


def _translated(text: pa.Array, table: bytes) -> pa.Array:
    """Swap ASCII bytes for others in the array's own buffer, which no Arrow kernel does."""
    validity, offsets, data = text.buffers()
    swapped = pa.py_buffer(bytes(data or b"").translate(table))
    return pa.Array.from_buffers(
        pa.string(), len(text), [validity, offsets, swapped], offset=text.offset
    )


def _where(by_shape: list[bool], which: pa.Array) -> pa.Array:
    if not any(by_shape):
        return pa.array(np.zeros(len(which), bool))
    return pa.array(by_shape, pa.bool_()).take(which).fill_null(False)


def _starts_with_zero(text: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(text, rf"^[^\d.,]*0\d*[{mark}]").fill_null(False)


def _first(where: pa.Array, text: pa.Array, lines: pa.Array) -> tuple[int, str]:
    position = pc.index(where, True).as_py()
    return lines[position].as_py(), text[position].as_py()
