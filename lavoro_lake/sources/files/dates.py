"""Detects the one format of a column's dates, and rewrites them as ISO dates."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files.midnights import MidnightCounter
from lavoro_lake.sources.files.request import ReadRequest, setting
from lavoro_lake.sources.typed_values import matching, only, read_as

_MONTH_NAMES = (
    "jan janeiro january|fev fevereiro feb february|mar março marco march|abr abril apr april|"
    "mai maio may|jun junho june|jul julho july|ago agosto aug august|"
    "set setembro sep sept september|out outubro oct october|nov novembro november|"
    "dez dezembro dec december"
)
MONTHS = {
    name: f"{number:02}"
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in (*names.split(), str(number), f"{number:02}")
}
_D, _M, _NAME = r"(?P<d>\d\d?)", r"(?P<m>\d\d?)", r"(?P<m>\pL{3,9})\.?"
_Y, _YY, _RECENT = r"(?P<y>\d{4})", r"(?P<y>\d\d)", r"(?P<y>(?:19|20)\d\d)"
_TIME = r"(?:(?:T|,? +(?:- |às )?)(?P<time>\d\d?[:h].*|\d{6}.*))?"
_WEEKDAY = r"(?:[\pL-]+\.?, )?"
_SERIAL = r"[1-7]\d{4}([.,]\d+)?"  # 1927 to 2119, so that a small number is not taken for a date.
# Seconds since 1970, from 2001 to 2033, or their thousandths, millionths or billionths.
_EPOCH = (
    r"(?:/Date\()?(?P<seconds>1\d{9})(?P<fraction>(?:\d{3}){0,3})(?:[.,]\d+)?"
    r"(?:(?:[+-]\d{4})?\)/)?"
)
_SERIAL_ZERO = datetime.fromisoformat("1899-12-30")


@dataclass(frozen=True)
class DatePattern:
    """One way of writing dates, as a regular expression."""

    pattern: str
    month_first: str | None = None  # The strptime format of the other way to read it.

    def to_iso(self, text: pa.Array, *, swapped: bool = False) -> pa.Array:
        if self is ISO:
            return _with_normalized_times(matching(text, r"\d{4}-\d\d-\d\d.*|" + self.pattern))
        if self is SERIAL:
            serials = matching(text, _SERIAL).to_pylist()
            return pa.array([serial and _from_serial(serial) for serial in serials], pa.string())
        if self is EPOCH:
            return _from_epochs(text)
        return _rearranged(text, self.pattern, swapped)


ISO = DatePattern(f"{_Y}-{_M}-{_D}{_TIME}")
SERIAL = DatePattern(_SERIAL)
EPOCH = DatePattern(_EPOCH)
_SHORT_DASHED = DatePattern(f"{_D}-{_M}-{_YY}{_TIME}", "%m-%d-%y")
# In order of preference, which settles a tie.
_PATTERNS = (
    ISO,
    *(DatePattern(f"{_D}[{s}]{_M}[{s}]{_Y}{_TIME}", f"%m{s}%d{s}%Y") for s in "/.-"),
    *(DatePattern(f"{_D}[{s}]{_M}[{s}]{_YY}{_TIME}", f"%m{s}%d{s}%y") for s in "/."),
    _SHORT_DASHED,
    *(DatePattern(f"{_Y}[{s}]{_M}[{s}]{_D}{_TIME}") for s in "/."),
    EPOCH,
    DatePattern(r"(?P<y>[129]\d{3})(?P<m>\d\d)(?P<d>\d\d)(?:[T ]?(?P<time>\d\d:?\d\d.*))?"),
    DatePattern(
        rf"{_WEEKDAY}{_D}º?(?: de |[-/. ])?{_NAME}(?: de |[-/. ])?(?P<y>\d{{4}}|\d\d){_TIME}"
    ),
    DatePattern(f"{_WEEKDAY}{_NAME} {_D},? {_Y}{_TIME}"),
    DatePattern(rf"{_RECENT}(?P<m>\d\d)"),
    DatePattern(rf"{_RECENT}[-/](?P<m>\d\d)"),
    DatePattern(rf"(?P<m>\d\d?|\pL{{3,9}})(?: de |[-/ ]){_RECENT}"),
    SERIAL,
)


@dataclass
class DateFormatDetector:
    """Counts how many values of one column match each date pattern."""

    votes: Counter[DatePattern] = field(default_factory=Counter)
    # Rows that fit only this order.
    day_first: Counter[DatePattern] = field(default_factory=Counter)
    month_first: Counter[DatePattern] = field(default_factory=Counter)
    either_way: dict[DatePattern, set[tuple[int, int, int]]] = field(default_factory=dict)
    examples: dict[tuple[DatePattern, bool], tuple[int, str]] = field(default_factory=dict)
    one_way: set[date] = field(default_factory=set)  # The days of rows that fit only one order.
    converted: set[date] = field(default_factory=set)  # Those in a form that a spreadsheet stores.
    midnights: MidnightCounter = field(default_factory=MidnightCounter)

    def add(self, text: pa.Array, lines: pa.Array) -> None:
        values, counts = pc.value_counts(text.drop_null()).flatten()

        def rows(where: pa.Array) -> int:
            return int(pc.sum(counts.filter(where), min_count=0).as_py())

        def keep_example(candidate: DatePattern, is_month_first: bool, where: pa.Array) -> None:
            if where.true_count and (candidate, is_month_first) not in self.examples:
                value = values.filter(where)[0]
                line = lines[pc.index(text, value).as_py()].as_py()
                self.examples[candidate, is_month_first] = line, value.as_py()

        for candidate in _PATTERNS:
            if not len(values):
                break
            if not pc.match_substring_regex(values, f"^{candidate.pattern}$").true_count:
                continue
            iso = candidate.to_iso(values)
            days = _days(iso)
            read = days.is_valid()
            self.midnights.add_text(only(iso, read), counts)
            if candidate in (ISO, SERIAL):
                self.converted.update(days.drop_null().unique().to_pylist())
            if candidate.month_first:
                swapped_days = _days(candidate.to_iso(values, swapped=True))
                swapped = swapped_days.is_valid()
                one_way = pc.coalesce(days, swapped_days).filter(pc.xor(read, swapped))
                self.one_way.update(one_way.unique().to_pylist())
                self.day_first[candidate] += rows(pc.and_not(read, swapped))
                self.month_first[candidate] += rows(pc.and_not(swapped, read))
                keep_example(candidate, True, pc.and_not(swapped, read))
                keep_example(candidate, False, read)
                self.either_way.setdefault(candidate, set()).update(
                    (day.year, day.month, day.day)
                    for day in days.filter(pc.and_(read, swapped)).unique().to_pylist()
                )
                read = pc.or_(read, swapped)
            self.votes[candidate] += rows(read)
            values, counts = values.filter(pc.invert(read)), counts.filter(pc.invert(read))

    @property
    def usual(self) -> DatePattern:
        return max(_PATTERNS, key=lambda candidate: self.votes[candidate])

    @property
    def is_day_first(self) -> bool:
        return self.day_first[self.usual] > 4 * self.month_first[self.usual]

    def check_not_half_converted(self, column: str, request: ReadRequest) -> None:
        """Refuse a column in which a spreadsheet swapped the day and the month where it could.

        It leaves as text only the days after the 12th, and converts only the others.
        """
        if not self.one_way or any(self.either_way.values()):
            return
        if any(day.day > 12 for day in self.converted):
            return
        swapped = {date(day.year, day.day, day.month) for day in self.converted}
        as_stored, as_swapped = self.converted | self.one_way, swapped | self.one_way
        # Dates that lie closer together as they are stored were converted rightly.
        if all(day.day == day.month for day in swapped) or _span(as_stored) < _span(as_swapped):
            return
        line, value = min(self.examples.values())
        raise request.refusal(
            f"column {column} has {request.cell(column, line, value)} as text, and its days up to "
            "the 12th as dates, so a spreadsheet seems to have swapped their day and month",
            "Export it again, and send it without saving it in a spreadsheet",
        )

    def choose(self, column: str, day_first_elsewhere: bool, request: ReadRequest) -> DatePattern:
        """Choose the column's pattern, or refuse a column whose day may not come first."""
        usual = self.usual
        if not usual.month_first or (self.is_day_first and usual is not _SHORT_DASHED):
            return usual
        days = self.either_way[usual]
        other_format = usual.month_first
        if self.month_first[usual]:
            doubt = "which can only be a date with the month first"
        elif usual is _SHORT_DASHED:
            doubt, other_format = "which may start with the day or with the year", "%y-%m-%d"
        elif len(days) > 1 and len({(y, d) for y, _, d in days}) == 1 and not day_first_elsewhere:
            doubt = "and its dates may be one day of several months or, month first, days of one"
        elif _is_named_month_first(request.name, days) and not day_first_elsewhere:
            doubt = "which is the day in the file's name only if read with the month first"
        else:
            return usual
        line, value = self.examples[usual, bool(self.month_first[usual])]
        day_first = usual.month_first.replace("%d", "%m").replace("%m", "%d", 1)
        raise request.refusal(
            f"column {column} has {request.cell(column, line, value)}, {doubt}",
            setting(f'date_format: "{other_format}"', f'date_format: "{day_first}"'),
        )


def formatted_to_iso(text: pa.Array, date_format: str) -> pa.Array:
    """Read dates in the user's strptime format, with or without a time of day after it."""
    # Arrow's own strptime moves 31 February into March.
    if "%H" in date_format or "%I" in date_format:
        return pa.array([_strptime(value, date_format) for value in text.to_pylist()], pa.string())
    parts = pc.extract_regex(text, r"^(?P<day>.*?)(?:(?:T|,? +)(?P<time>\d\d?:\d\d.*))?$")
    days = pc.struct_field(parts, "day").dictionary_encode()
    read = [_strptime(value, date_format) for value in days.dictionary.to_pylist()]
    iso = pa.array([moment and moment[:10] for moment in read], pa.string()).take(days.indices)
    return _joined(iso, pc.struct_field(parts, "time"))


def normalize_times(text: pa.Array) -> pa.Array:
    """Rewrite times such as `9h30` and `2:05 PM` on the 24-hour clock."""
    text = pc.replace_substring_regex(text, r"^(\d\d?)h(\d\d)(?:min)?$", r"\1:\2")
    text = pc.replace_substring_regex(text, r"^(\d:)", r"0\1")
    parts = pc.extract_regex(text, r"(?i)^(?P<h>0\d|1[0-2])(?P<rest>:[\d:.]+)\pZ?(?P<half>[ap])m$")
    if parts.null_count == len(parts):
        return text
    hour = pc.struct_field(parts, "h").cast(pa.int64())
    hour = pc.if_else(pc.equal(hour, 12), 0, hour)
    is_afternoon = pc.equal(pc.ascii_lower(pc.struct_field(parts, "half")), "p")
    hours = pc.utf8_lpad(pc.if_else(is_afternoon, pc.add(hour, 12), hour).cast(pa.string()), 2, "0")
    return pc.coalesce(pc.binary_join_element_wise(hours, pc.struct_field(parts, "rest"), ""), text)


def _span(days: set[date]) -> timedelta:
    return max(days) - min(days)


def _is_named_month_first(name: str, days: set[tuple[int, int, int]]) -> bool:
    named = {tuple(map(int, day)) for day in re.findall(r"(20\d\d)[-_]?(\d\d)[-_]?(\d\d)", name)}
    return not named & days and any((year, day, month) in named for year, month, day in days)


def _with_normalized_times(text: pa.Array) -> pa.Array:
    if not pc.not_equal(pc.binary_length(text), len("2026-01-03")).true_count:
        return text
    return _rearranged(text, ISO.pattern, swapped=False)


def _rearranged(text: pa.Array, pattern: str, swapped: bool) -> pa.Array:
    found = pc.extract_regex(text, f"^{pattern}$")
    parts = {part.name: pc.struct_field(found, part.name) for part in found.type}
    day, month, year = parts.get("d"), parts["m"], parts["y"]
    if swapped:
        day, month = month, day
    known = pc.index_in(pc.utf8_lower(month), pa.array(list(MONTHS)))
    # Two-digit years turn at 69, as in strptime.
    century = pc.if_else(pc.less(year, "69"), "20", "19")
    is_short = pc.equal(pc.binary_length(year), 2)
    iso = pc.binary_join_element_wise(
        pc.if_else(is_short, pc.binary_join_element_wise(century, year, ""), year),
        pa.array(list(MONTHS.values())).take(known),
        "01" if day is None else pc.utf8_lpad(day, 2, "0"),
        "-",
    )
    return _joined(iso, parts["time"]) if "time" in parts else iso


def _joined(days: pa.Array, times: pa.Array) -> pa.Array:
    times = normalize_times(only(times, pc.not_equal(times, "")))
    return pc.coalesce(pc.binary_join_element_wise(days, times, " "), days)


def _days(iso: pa.Array) -> pa.Array:
    return read_as(pc.utf8_slice_codeunits(iso, 0, len("2026-01-03")), "DATE", "UTC")


def _from_serial(serial: str) -> str:
    seconds = round(float(serial.replace(",", ".")) * 86_400)
    return (_SERIAL_ZERO + timedelta(seconds=seconds)).isoformat()


def _from_epochs(text: pa.Array) -> pa.Array:
    found = pc.extract_regex(text, f"^{_EPOCH}$")
    seconds, fraction = (pc.struct_field(found, part) for part in ("seconds", "fraction"))
    moments = seconds.cast(pa.int64()).cast(pa.timestamp("s")).cast(pa.string())
    return pc.binary_join_element_wise(moments, ".", fraction, "0Z", "")


def _strptime(value: str | None, date_format: str) -> str | None:
    try:
        moment = datetime.strptime(value or "", date_format)  # noqa: DTZ007 - placed by read_as
    except ValueError:
        return None
    # Without separators strptime would take 2026111 for either 1 November or 11 January.
    if value and value.isdigit() and len(value) != len(moment.strftime(date_format)):
        return None
    return moment.isoformat()
