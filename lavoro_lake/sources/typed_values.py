"""Reads values as a declared type. What cannot be read becomes NULL, never another value.

Text must be in standard form, such as -1234.5 or 2026-01-03. Arrow's casts raise on the first bad
value and accept some that they should not (`0x10`), so each reader first sets to NULL what its
pattern does not match.
"""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ARROW_TYPES: dict[str, pa.DataType] = {
    "STRING": pa.string(),
    "INT64": pa.int64(),
    "NUMERIC": pa.decimal128(38, 9),
    "FLOAT64": pa.float64(),
    "BOOL": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us", "UTC"),
    "TIME": pa.time64("us"),
}

_TRUE = ["true", "t", "1", "1.0", "y", "yes", "s", "sim", "v", "verdadeiro", "x", ".t."]
_FALSE = ["false", "f", "0", "0.0", "n", "no", "nao", "não", "falso", ".f."]
# How databases and programs write an empty value. NA may be a code, and NAN is a brand.
_NULL_WORDS = pa.array(
    [
        *("NULL", "null", "Null", "(null)", "(NULL)", "[NULL]", "<null>", "<NULL>", "\\N"),
        *("nan", "NaN", "NaT", "<NA>", "None", "undefined", "<nil>"),
        *("(vazio)", "(em branco)", "(blank)"),  # Pivot tables and Power BI.
    ]
)
_NUMBER = r"-?(\d+\.?\d*|\.\d+)"
_LEAP_YEAR = r"(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_DAY = (
    r"(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    rf"|{_LEAP_YEAR}-02-29)"
)
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?"
_OFFSET = r"(Z|[+-](0\d|1[0-4])(:?[0-5]\d)?)"
_NO_DATE = r"^(0+|[0 ]*[-/.][0 ]*[-/.][0 ]*([ T]00:00(:00(\.0+)?)?)?)$"


def read_as(values: pa.Array, type: str, timezone: str) -> pa.Array:
    """Read `values` as the BigQuery `type`. A timestamp without an offset is in `timezone`."""
    values = _plain(values)
    sent, wanted = values.type, ARROW_TYPES[type]
    if sent == wanted:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), wanted)
    if type in ("DATE", "TIMESTAMP", "TIME") and pa.types.is_timestamp(sent):
        return _from_timestamps(values, type, timezone)
    if type == "NUMERIC" and _fits_numeric(sent):
        return values.cast(wanted)
    if type in ("INT64", "STRING") and pa.types.is_floating(sent):
        values = _without_rounded_integers(values)
    if type in ("INT64", "NUMERIC", "FLOAT64") and pa.types.is_boolean(sent):
        values = values.cast(pa.int8())
    text = as_text(values)
    if type == "STRING":
        return text
    text = trimmed(text)
    if type in ("DATE", "TIMESTAMP"):
        return on_distinct(text, lambda distinct: _moments(distinct, type, timezone))
    if type == "TIME" and pa.types.is_integer(sent):
        text = pc.utf8_lpad(text, 6, "0")
    return _READERS[type](text)


def unreadable(values: pa.Array, typed: pa.Array) -> pa.BooleanArray:
    """Flag each value that is not empty and could not be read as its type."""
    values = _plain(values)
    failed = pc.and_(values.is_valid(), typed.is_null())
    if not failed.true_count:
        return failed
    text = trimmed(as_text(values.filter(failed)))
    filled = pc.and_not(pc.not_equal(text, ""), is_null_word(text))
    if typed.type in (pa.int64(), pa.float64(), ARROW_TYPES["NUMERIC"]):
        # Among numbers, NaN may be a calculation that failed.
        filled = pc.or_(filled, pc.equal(pc.ascii_lower(text), "nan"))
    if pa.types.is_date(typed.type) or pa.types.is_timestamp(typed.type):
        filled = pc.and_not(filled, pc.match_substring_regex(text, _NO_DATE))
    return pc.replace_with_mask(failed, failed, filled.fill_null(True))


def is_null_word(text: pa.Array) -> pa.BooleanArray:
    return pc.is_in(text, _NULL_WORDS)


def as_text(values: pa.Array) -> pa.Array:
    """Convert any values to text. Whole numbers have no `.0`."""
    values = _plain(values)
    if pa.types.is_floating(values.type):
        return _without_exponent(values.cast(pa.string()))
    if pa.types.is_decimal(values.type):
        text = _without_exponent(values.cast(pa.string()))
        return pc.replace_substring_regex(text, r"\.0+$", "")
    # A duration would be cast to a bare count of its unit, which could pass for a time or a date.
    is_simple = pa.types.is_primitive(values.type) and not pa.types.is_duration(values.type)
    if is_simple or _is_text(values.type):
        try:
            return values.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass  # Bytes that are not UTF-8, or an interval: converted one by one below.
    return pa.array([_to_text(value) for value in values.to_pylist()], pa.string())


def trimmed(text: pa.Array) -> pa.Array:
    data = np.frombuffer(text.buffers()[2] or b"", np.int8)
    # As signed bytes, whatever could be white space is at most 32. Most columns have none.
    return pc.utf8_trim_whitespace(text) if data.min(initial=127) <= ord(" ") else text


def only(values: pa.Array, wanted: pa.Array) -> pa.Array:
    """Set every value that is not wanted to NULL."""
    if wanted.true_count + values.null_count == len(values) and not wanted.false_count:
        return values
    return pc.if_else(wanted, values, pa.scalar(None, values.type))


def matching(text: pa.Array, pattern: str) -> pa.Array:
    return only(text, pc.match_substring_regex(text, f"^(?:{pattern})$"))


def on_distinct(values: pa.Array, read: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Read each distinct value once: a column of dates has few."""
    encoded = values.dictionary_encode()
    return read(encoded.dictionary).take(encoded.indices)


def _plain(values: pa.Array) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _is_text(sent: pa.DataType) -> bool:
    return sent in (pa.string(), pa.large_string(), pa.string_view(), pa.binary())


def _to_text(value: object) -> str | None:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def _fits_numeric(sent: pa.DataType) -> bool:
    if pa.types.is_decimal(sent):
        return bool(0 <= sent.scale <= 9 and sent.precision - sent.scale <= 29)
    return bool(pa.types.is_integer(sent))


def _without_rounded_integers(floats: pa.Array) -> pa.Array:
    """Set to NULL each float too large to be exact: it has lost a count's or code's last digits."""
    exact = 2.0 ** {16: 11, 32: 24, 64: 53}[floats.type.bit_width]
    return only(floats, pc.less(pc.abs(floats.cast(pa.float64())), exact))


def _holds_only(text: pa.Array, characters: str) -> bool:
    return not pc.max(pc.binary_length(pc.ascii_ltrim(text, characters))).as_py()


def _without_exponent(text: pa.Array) -> pa.Array:
    if _holds_only(text, "0123456789.-"):
        return text
    scientific = pc.match_substring_regex(text, rf"^{_NUMBER}[eE][+-]?\d{{1,3}}$").fill_null(False)
    written_out = [f"{Decimal(value):f}" for value in text.filter(scientific).to_pylist()]
    return pc.replace_with_mask(text, scientific, pa.array(written_out, pa.string()))


def _plain_numbers(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, r"^\+([\d.]+(?:[eE][+-]?\d+)?)$", r"\1")
    text = pc.replace_substring_regex(text, r"^([\d.]+) *-$", r"-\1")
    return matching(_without_exponent(text), _NUMBER)


def _cheap_cast(text: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """Cast short runs of digits, the usual case, without a regular expression."""
    longest = pc.max(pc.binary_length(text)).as_py() or 0
    if longest > 28 or not _holds_only(text, "0123456789.-"):
        return None
    try:
        return text.cast(wanted)
    except pa.ArrowInvalid:
        return None


def _within(values: pa.Array, low: object, high: object) -> pa.Array:
    above = pc.greater_equal(values, pa.scalar(low, values.type))
    return only(values, pc.and_(above, pc.less_equal(values, pa.scalar(high, values.type))))


def _integers(text: pa.Array) -> pa.Array:
    if (cast := _cheap_cast(text, pa.int64())) is not None:
        return cast
    whole = matching(_plain_numbers(text), r"-?0*\d{1,19}(\.0*)?")
    digits = pc.replace_substring_regex(whole, r"^(-?)0*(\d+)(\.0*)?$", r"\1\2")
    return _within(digits.cast(pa.decimal128(38, 0)), -(2**63), 2**63 - 1).cast(pa.int64())


def _numerics(text: pa.Array) -> pa.Array:
    if (cast := _cheap_cast(text, ARROW_TYPES["NUMERIC"])) is not None:
        return cast
    fitting = matching(_plain_numbers(text), r"-?0*\d{0,29}(\.\d*)?")
    # The tenth decimal place alone decides a rounding half away from zero.
    short = pc.replace_substring_regex(fitting, r"(\.\d{10})\d+$", r"\1")
    rounded = pc.round(short.cast(pa.decimal256(41, 10)), 9, "half_towards_infinity")
    largest = Decimal("9" * 29 + "." + "9" * 9)
    return _within(rounded, largest.copy_negate(), largest).cast(ARROW_TYPES["NUMERIC"])


def _floats(text: pa.Array) -> pa.Array:
    if (cast := _cheap_cast(text, pa.float64())) is not None:
        return cast
    floats = _plain_numbers(text).cast(pa.float64())
    return only(floats, pc.is_finite(floats))


def _booleans(text: pa.Array) -> pa.Array:
    position = pc.index_in(pc.utf8_lower(text), pa.array(_TRUE + _FALSE))
    return pc.less(position, len(_TRUE))


def _to_microseconds(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, r"(:\d\d)[.,](\d{1,6})\d*", r"\1.\2")


def _times(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
    text = pc.replace_substring_regex(text, r"^(\d:)", r"0\1")
    clocks = matching(_to_microseconds(text), _CLOCK)
    moments = pc.binary_join_element_wise("2000-01-01", clocks, " ").cast(pa.timestamp("us"))
    return moments.cast(ARROW_TYPES["TIME"])


def _moments(text: pa.Array, type: str, timezone: str) -> pa.Array:
    if type == "DATE" and (cast := _cheap_cast(text, pa.date32())) is not None:
        return _within(cast, date.min, date.max)
    for pattern, rewrite in (
        (r"^(\d{4})(\d\d)(\d\d)[T ]?(\d\d):?(\d\d):?(\d\d)", r"\1-\2-\3 \4:\5:\6"),
        (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
        (r" ?(UTC|GMT)$", "Z"),
        (r" (?:UTC|GMT)?([+-][\d:]+)$", r"\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, rewrite)
    text = _to_microseconds(text)
    local = matching(text, f"{_DAY}([T ]{_CLOCK})?").cast(pa.timestamp("us"))
    zoned = matching(text, f"{_DAY}[T ]{_CLOCK}{_OFFSET}").cast(ARROW_TYPES["TIMESTAMP"])
    return pc.coalesce(*(_from_timestamps(part, type, timezone) for part in (local, zoned)))


def _from_timestamps(moments: pa.Array, type: str, timezone: str) -> pa.Array:
    zone = moments.type.tz
    if moments.type.unit == "ns":
        moments = pc.floor_temporal(moments.cast(pa.timestamp("ns")), unit="microsecond")
    moments = moments.cast(pa.timestamp("us", zone and "UTC"), safe=False)
    if type == "TIMESTAMP":
        if not zone:
            # Summer time began at midnight in Brazil: on those days 00:00 never happened.
            moments = pc.assume_timezone(
                moments, timezone, ambiguous="earliest", nonexistent="latest"
            )
        first, last = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
        return _within(moments.cast(ARROW_TYPES[type]), first, last)
    if zone:
        moments = pc.local_timestamp(moments.cast(pa.timestamp("us", timezone)))
    typed = moments.cast(ARROW_TYPES[type], safe=False)
    return _within(typed, date.min, date.max) if type == "DATE" else typed


_READERS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "INT64": _integers,
    "NUMERIC": _numerics,
    "FLOAT64": _floats,
    "BOOL": _booleans,
    "TIME": _times,
}
