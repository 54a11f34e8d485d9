"""Functions of text and bytes."""

import re
from functools import cache

from lavoro_lake.warehouse.dialect import coercion, text_casts, types, values
from lavoro_lake.warehouse.dialect.calls import Call, rule, template
from lavoro_lake.warehouse.dialect.errors import DialectError, unsupported
from lavoro_lake.warehouse.dialect.types import BYTES, INT64, STRING
from lavoro_lake.warehouse.dialect.values import Value, fill, let, text

# White space to BigQuery that DuckDB's trim leaves, then all of BigQuery's.
_CONTROL_SPACES = (9, 10, 11, 12, 13, 0x85, 0x2028, 0x2029)
_WHITE_SPACE = "".join(
    map(chr, (*_CONTROL_SPACES, 32, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000))
)
# Holds every letter whose capital is several letters, such as ß and the ligature fi.
_EXPANDING = (
    r"[\x{df}\x{149}\x{1f0}\x{390}\x{3b0}\x{587}"
    r"\x{1e96}-\x{1e9a}\x{1f50}-\x{1ffc}\x{fb00}-\x{fb17}]"
)
_WORD_BREAKS = r"\s\[\](){}/|\\<>!?@\x22^#$&~_,.:;*%+\-"
_FORMAT_PIECE = re.compile(r"(%[-+ 0#']*\d*(?:\.\d+)?.?)", re.DOTALL)

template("CHAR_LENGTH CHARACTER_LENGTH", "STRING", "INT64", "length({0})")
template("STARTS_WITH", "STRING STRING", "BOOL", "starts_with({0}, {1})")
template("ENDS_WITH", "STRING STRING", "BOOL", "ends_with({0}, {1})")
template("STRPOS", "STRING STRING", "INT64", "strpos({0}, {1})")
template("REPLACE", "STRING STRING STRING", "STRING", "replace({0}, {1}, {2})")
template("TRANSLATE", "STRING STRING STRING", "STRING", "translate({0}, {1}, {2})")
template("UNICODE", "STRING", "INT64", "CAST(ascii({0}) AS BIGINT)")
template("CHR", "INT64", "STRING", "chr(CAST({0} AS INTEGER))")
template("TO_HEX", "BYTES", "STRING", "lower(hex({0}))")
template("FROM_HEX", "STRING", "BYTES", "unhex({0})")
template("TO_BASE64", "BYTES", "STRING", "to_base64({0})")
template(
    "FROM_BASE64",
    "STRING",
    "BYTES",
    "from_base64(translate({0}, '-_', '+/') || repeat('=', (4 - length({0}) % 4) % 4))",
)
template("GENERATE_UUID", "", "STRING", "CAST(uuid() AS VARCHAR)")
# DuckDB's reverse keeps a letter and its combining accent together.
template("REVERSE", "STRING", "STRING", "array_to_string(list_reverse(string_split({0}, '')), '')")


@rule("LENGTH", "BYTE_LENGTH", "OCTET_LENGTH")
def _length(call: Call) -> Value:
    (value,) = call.take("STRING", "BYTES")
    of_text = "length" if call.name == "LENGTH" else "strlen"
    return Value(f"{'octet_length' if value.type == BYTES else of_text}({value})", INT64)


@rule("MD5", "SHA1", "SHA256")
def _digest(call: Call) -> Value:
    (value,) = call.take("STRING", "BYTES")
    return Value(f"unhex({call.name.lower()}({value}))", BYTES)


@rule("CONCAT")
def _concat(call: Call) -> Value:
    args = call.take("ANY ANY*")
    if any(arg.type == BYTES for arg in args):
        args = call.take("BYTES*")
    else:
        args = [text_casts.to_text(arg) for arg in args]
    # DuckDB's concat skips NULL; its operator does not.
    return values.cast(" || ".join(arg.sql for arg in args), args[0].type)


@rule("ASCII")
def _ascii(call: Call) -> Value:
    failure = call.fail("the first character is not ASCII", INT64)
    sql = f"CASE WHEN ascii({{0}}) > 127 THEN {failure} ELSE ascii({{0}}) END"
    return values.cast(fill(sql, *call.take("STRING")), INT64)


@rule("TRIM", "LTRIM", "RTRIM")
def _trim(call: Call) -> Value:
    value, *characters = call.take("STRING STRING?")
    function = call.name.lower()
    if characters:
        return Value(f"{function}({value}, {characters[0]})", STRING)
    left, right = call.name != "RTRIM", call.name != "LTRIM"

    # With a list of characters, trim is several times slower. It is kept for the rows that need it.
    def finished(s: str) -> str:
        ends = [s] * left + [f"{s}[-1]"] * right
        left_over = " OR ".join(f"unicode({end}) IN {_CONTROL_SPACES}" for end in ends)
        return f"CASE WHEN {left_over} THEN {function}({s}, '{_WHITE_SPACE}') ELSE {s} END"

    return Value(let(finished, f"{function}({value})"), STRING)


@cache
def _long_capitals() -> str:
    """List each such letter followed by its capital, as in `ßSS|ﬁFI`."""
    letters = map(chr, (*range(0x2000), *range(0xFB00, 0xFB18)))
    return "|".join(letter + letter.upper() for letter in letters if len(letter.upper()) > 1)


@rule("UPPER")
def _upper(call: Call) -> Value:
    pairs = f"string_split('{_long_capitals()}', '|')"
    expand = "lambda _text, _pair: replace(_text, _pair[1], _pair[2:])"

    # A template has dozens of these, and DuckDB takes longer to plan them than to run a small day.
    def upper(s: str) -> str:
        return (
            f"upper(CASE WHEN strlen({s}) > length({s}) AND regexp_matches({s}, '{_EXPANDING}')"
            f" THEN list_reduce({pairs}, {expand}, {s}) ELSE {s} END)"
        )

    return Value(let(upper, *call.take("STRING")), STRING)


@rule("LOWER")
def _lower(call: Call) -> Value:
    # The dotted capital I becomes two characters, and a sigma that ends a word has its own form.
    def lower(s: str) -> str:
        dotted = f"replace({s}, chr(304), 'i' || chr(775))"
        final = rf"regexp_replace({dotted}, '(\pL)\x{{3a3}}(\PL|$)', '\1' || chr(962) || '\2', 'g')"
        special = f"contains({s}, chr(304)) OR contains({s}, chr(931))"
        return f"lower(CASE WHEN {special} THEN {final} ELSE {s} END)"

    return Value(let(lower, *call.take("STRING")), STRING)


@rule("INITCAP")
def _initcap(call: Call) -> Value:
    (value,) = call.take("STRING")
    words = f"regexp_extract_all({value}, '[{_WORD_BREAKS}]|[^{_WORD_BREAKS}]+')"
    capitalised = f"list_transform({words}, lambda _word: upper(_word[1]) || lower(_word[2:]))"
    return Value(f"array_to_string({capitalised}, '')", STRING)


@rule("NORMALIZE")
def _normalize(call: Call) -> Value:
    (value,) = call.take("STRING")
    if call.word not in ("", "NFC"):
        remedy = r"To drop accents, write REGEXP_REPLACE(NORMALIZE(text, NFD), r'\pM', '')"
        raise unsupported(f"NORMALIZE to {call.word}", remedy)
    return Value(f"nfc_normalize({value})", STRING)


def _count(call: Call, count: Value) -> str:
    """A length, which DuckDB would take from the other end if it were negative."""
    if isinstance(count.literal, int) and count.literal >= 0:
        return str(count.literal)
    return fill(
        f"CASE WHEN {{0}} < 0 THEN {call.fail('negative length', INT64)} ELSE {{0}} END", count
    )


@rule("SUBSTR", "SUBSTRING")
def _substr(call: Call) -> Value:
    value, start, *length = call.take("STRING INT64 INT64?")
    lengths = [_count(call, count) for count in length]
    tail = ", {2}" if length else ""
    if isinstance(start.literal, int) and start.literal >= 0:
        return Value(
            fill(f"substr({{0}}, {{1}}{tail})", value, str(start.literal or 1), *lengths), STRING
        )
    first = "CASE WHEN {1} = 0 OR {1} < -length({0}) THEN 1 ELSE {1} END"
    return Value(fill(f"substr({{0}}, {first}{tail})", value, start, *lengths), STRING)


@rule("LEFT", "RIGHT", "REPEAT")
def _left(call: Call) -> Value:
    value, count = call.take("STRING INT64")
    return Value(f"{call.name.lower()}({value}, {_count(call, count)})", STRING)


@rule("LPAD", "RPAD")
def _pad(call: Call) -> Value:
    value, width, *padding = call.take("STRING INT64 STRING?")
    size = f"CAST({_count(call, width)} AS INTEGER)"
    pad = padding[0] if padding else values.string(" ")
    checked = (
        f"CASE WHEN {{0}} = '' THEN {call.fail('the padding is empty', STRING)} ELSE {{0}} END"
    )
    filler = pad if pad.literal else fill(checked, pad)
    return Value(f"{call.name.lower()}({value}, {size}, {filler})", STRING)


@rule("INSTR")
def _instr(call: Call) -> Value:
    value, sought = call.take("STRING STRING")
    return Value(f"strpos({value}, {sought})", INT64)


@rule("SPLIT")
def _split(call: Call) -> Value:
    value, *given = call.take("STRING STRING?")
    sql = (
        "CASE WHEN {0} = '' AND {1} = '' THEN ['']"
        " WHEN {1} IS NOT NULL THEN string_split({0}, {1}) END"
    )
    return Value(fill(sql, value, given[0] if given else "','"), types.array_of(STRING))


@rule("FORMAT")
def _format(call: Call) -> Value:
    layout, *args = call.take("STRING ANY*")
    pieces = _FORMAT_PIECE.split(call.constant(layout, "format"))
    if sum(piece != "%%" for piece in pieces[1::2]) != len(args):
        raise DialectError("FORMAT needs one argument for each % of its format. Count them again.")
    remaining = iter(args)
    written = [
        _formatted(piece, next(remaining)) if at % 2 and piece != "%%" else text(piece[at % 2 :])
        for at, piece in enumerate(pieces)
    ]
    return Value(f"({' || '.join(written)})", STRING)


def _formatted(specifier: str, value: Value) -> str:
    letter, fixed = specifier[-1], re.fullmatch(r"%(?:\.(\d))?f", specifier)
    if specifier == "%t" and value.kind in ("STRING", "INT64", "BOOL", "DATE", "NULL"):
        return f"coalesce({text_casts.to_text(value)}, 'NULL')"
    if value.kind == "NUMERIC" and fixed:
        # The sign stays even when the digits round to zero.
        size = values.cast("abs({0})", types.numeric(int(fixed[1] or 6)))
        return fill(f"(CASE WHEN {{0}} < 0 THEN '-' ELSE '' END || CAST({size} AS VARCHAR))", value)
    kind = {"s": "STRING", "d": "INT64", "i": "INT64"}.get(
        letter, "FLOAT64" if letter in "feEg" else ""
    )
    if value.kind in (kind, *coercion.UNTYPED) and kind and "'" not in specifier:
        return f"printf({text(specifier)}, {coercion.to_kind(value, kind)})"
    raise unsupported(f"FORMAT's {specifier} for {value.type}", "Use CAST(... AS STRING) with %s")
