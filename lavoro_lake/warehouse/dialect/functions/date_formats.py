"""FORMAT_DATE, PARSE_DATE and their kin."""

import re

from lavoro_lake.warehouse.dialect import text_casts, types, zones
from lavoro_lake.warehouse.dialect.calls import Call, rule
from lavoro_lake.warehouse.dialect.errors import DialectError, unsupported
from lavoro_lake.warehouse.dialect.functions.dates import clock_of, moments
from lavoro_lake.warehouse.dialect.values import Value, cast, let, text

_ELEMENT = re.compile(r"(%E[\d*]*.|%.?)", re.DOTALL)
_SHORTHANDS = {
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%X": "%H:%M:%S",
    "%R": "%H:%M",
    "%D": "%m/%d/%y",
    "%x": "%m/%d/%y",
    "%h": "%b",
}
_OF_THE_DAY = ("%H", "%I", "%M", "%S", "%p", "%E*S", "%E3S", "%E6S")
_WRITTEN = {
    **{f"%{letter}": f"strftime({{0}}, '%{letter}')" for letter in "aAbBdHIjmMpSuUVwWy"},
    "%Y": "CAST(year({0}) AS VARCHAR)",
    "%G": "printf('%04d', isoyear({0}))",
    "%E4Y": "strftime({0}, '%Y')",
    "%Q": "CAST(quarter({0}) AS VARCHAR)",
    "%e": "printf('%2d', day({0}))",
    "%E3S": "strftime({0}, '%S.%g')",
    "%E6S": "strftime({0}, '%S.%f')",
    "%E*S": "rtrim(rtrim(strftime({0}, '%S.%f'), '0'), '.')",
    "%%": "'%'",
}
_MONTH_NAMES = (
    "January February March April May June July August September October November December"
)
_MONTH_NAME = "(?i:" + "|".join(f"{name}|{name[:3]}" for name in _MONTH_NAMES.split()) + ")"
# Each element's field, its most digits (0 if it is not a plain number), and otherwise its pattern.
_READ = {
    "%Y": ("year", 4, ""),
    "%E4Y": ("year", 0, r"\d{4}"),
    "%y": ("short_year", 2, ""),
    "%m": ("month", 2, ""),
    "%b": ("month_name", 0, _MONTH_NAME),
    "%B": ("month_name", 0, _MONTH_NAME),
    "%d": ("day", 2, ""),
    "%H": ("hour", 2, ""),
    "%M": ("minute", 2, ""),
    "%S": ("second", 2, ""),
    "%E*S": ("second", 0, r"\d\d?(?:\.\d+)?"),
    "%z": ("zone", 0, r"[+-](?:0\d|1[0-4])(?:[0-5]\d)?"),
    "%Ez": ("zone", 0, r"[+-](?:0\d|1[0-4])(?::?[0-5]\d)?|[Zz]"),
}
# The fields that a type has no place for.
_OUTSIDE = {
    "DATE": ("hour", "minute", "second", "zone"),
    "TIME": ("year", "short_year", "month", "month_name", "day", "zone"),
    "DATETIME": ("zone",),
    "TIMESTAMP": (),
}


def _pieces(call: Call, layout: Value, shorthands: dict[str, str]) -> list[str]:
    """Text and % elements, alternating."""
    spelled = _ELEMENT.sub(lambda m: shorthands.get(m[0], m[0]), call.constant(layout, "format"))
    return _ELEMENT.split(spelled)


def _unknown(call: Call, element: str) -> DialectError:
    return unsupported(f"{element} in {call.name}", "Use %Y, %m, %d, %H, %M, %S and the like")


@rule("FORMAT_DATE", "FORMAT_DATETIME", "FORMAT_TIMESTAMP", "FORMAT_TIME")
def _format(call: Call) -> Value:
    layout, moment, *zone = moments(call, "STRING {} STRING?")
    pieces = _pieces(call, layout, _SHORTHANDS | {"%F": "%E4Y-%m-%d"})

    def element(name: str, clock: str, original: str) -> str:
        if name in ("%z", "%Ez") and moment.type == types.TIMESTAMP:
            minutes = f"((epoch_us({clock}) - epoch_us({original})) // 60000000)"
            return (
                f"printf('%s%02d{':' if name == '%Ez' else ''}%02d', CASE WHEN {minutes} < 0"
                f" THEN '-' ELSE '+' END, abs({minutes}) // 60, abs({minutes}) % 60)"
            )
        foreign = moment.kind == ("DATE" if name in _OF_THE_DAY else "TIME") and name != "%%"
        if name not in _WRITTEN or foreign:
            raise _unknown(call, name)
        return _WRITTEN[name].format(clock)

    def written(original: str, *name: str) -> str:
        def joined(clock: str, original: str) -> str:
            parts = (
                element(piece, clock, original) if at % 2 else text(piece)
                for at, piece in enumerate(pieces)
            )
            return f"CASE WHEN {clock} IS NOT NULL THEN concat({', '.join(parts)}) END"

        named = (Value(n, types.STRING) for n in name)
        return let(joined, clock_of(Value(original, moment.type), *named), original)

    return Value(let(written, moment, *zone), types.STRING)


@rule("PARSE_DATE", "PARSE_DATETIME", "PARSE_TIMESTAMP", "PARSE_TIME")
def _parse(call: Call) -> Value:
    target = types.SqlType(call.name.removeprefix("PARSE_"))
    is_instant = target == types.TIMESTAMP
    layout, source, *zone = call.take("STRING STRING STRING?" if is_instant else "STRING STRING")
    pieces = _pieces(call, layout, _SHORTHANDS)
    pattern, fields = _pattern(call, pieces, target)

    def parsed(s: str, *name: str) -> str:
        found = f"regexp_extract({s} || '#', {text(pattern)}, {fields})"
        result = let(lambda match, *z: _assembled(match, fields, target, *z), found, *name)
        if quick := _quick_date(s, pieces, target):
            result = f"CASE WHEN {quick[0]} THEN {quick[1]} ELSE {result} END"
        return result if call.safe else text_casts.or_fail(result, s, target)

    return Value(let(parsed, source, *zone), target)


def _quick_date(s: str, pieces: list[str], target: types.SqlType) -> tuple[str, str] | None:
    """When text is a date exactly as this format writes it, DuckDB's own parser is right."""
    if target != types.DATE or sorted(pieces[1::2]) != ["%Y", "%d", "%m"]:
        return None
    digits = {"%Y": r"[1-9]\d{3}", "%m": r"\d\d", "%d": r"\d\d"}
    shape = "".join(digits.get(piece) or re.escape(piece) for piece in pieces)
    parsed = cast(f"try_strptime({s}, {text(''.join(pieces))})", target)
    return f"regexp_full_match({s}, {text(shape)})", parsed.sql


def _pattern(call: Call, pieces: list[str], target: types.SqlType) -> tuple[str, list[str]]:
    """A pattern that, like BigQuery, gives each number all the digits it can take, and no fewer.

    All that follows an element is optional, so RE2 never goes back to shorten a number. The text
    fits if the match reaches a # put at its end.
    """
    fields: list[str] = []
    pattern = ""
    for at, piece in enumerate(pieces):
        if at % 2 == 0:
            pattern += text_casts.SPACE.join(map(re.escape, re.split(r"\s+", piece)))
            continue
        field, digits, shape = _READ.get(piece, ("", 0, ""))
        if not field or field in fields or field in _OUTSIDE[target.kind]:
            raise _unknown(call, piece)
        if piece == "%Y" and (pieces[at + 1] or at + 2 == len(pieces)):
            digits = 5
        fields.append(field)
        pattern += "(" + (shape or rf"\d{{1,{digits}}}") + ")(?:"
    closing = ")?" * len(fields)
    return f"^{text_casts.SPACE}{pattern}{text_casts.SPACE}(#)${closing}", [*fields, "mark"]


def _assembled(match: str, fields: list[str], target: types.SqlType, *zone: str) -> str:
    def number(field: str, default: int) -> str:
        return f"CAST(({match}).{field} AS BIGINT)" if field in fields else str(default)

    year, month = number("year", 1970), number("month", 1)
    if "short_year" in fields:
        year = f"(({number('short_year', 0)} + 31) % 100 + 1969)"
    if "month_name" in fields:
        month = f"month(strptime(({match}).month_name[:3], '%b'))"
    hour, minute = number("hour", 0), number("minute", 0)
    micros = "0"
    if "second" in fields:
        seconds = (
            f"CAST(regexp_extract(({match}).second, '^[0-9]+(\\.[0-9]{{1,6}})?') AS DECIMAL(18,6))"
        )
        micros = f"CAST({seconds} * 1000000 AS BIGINT)"
    valid = f"{year} BETWEEN 1 AND 9999 AND {hour} < 24 AND {minute} < 60 AND {micros} < 61000000"
    elapsed = f"({hour} * 60 + {minute}) * CAST(60000000 AS BIGINT) + least({micros}, 60000000)"
    day = f"make_date({year}, {month}, {number('day', 1)})"
    whole = f"({match}).mark = '#'"
    clock = f"TRY(CASE WHEN {whole} AND {valid} THEN {day} + to_microseconds({elapsed}) END)"
    if target != types.TIMESTAMP:
        return cast(clock, target).sql
    if "zone" in fields:
        zone = (f"coalesce(nullif(replace(upper(({match}).zone), 'Z', 'UTC'), ''), 'UTC')",)
    return zones.to_instant(clock, *(Value(name, types.STRING) for name in zone))
