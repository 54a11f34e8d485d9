"""Functions of arrays."""

from lavoro_lake.warehouse.dialect import coercion, types, values
from lavoro_lake.warehouse.dialect.calls import Call, rule, template
from lavoro_lake.warehouse.dialect.errors import DialectError, unsupported
from lavoro_lake.warehouse.dialect.values import Value, fill

template("ARRAY_LENGTH", "ARRAY", "INT64", "len({0})")


def element(array: Value, index: Value, first: int, safe: bool) -> Value:
    """DuckDB counts from 1, takes a negative index from the end, and never fails."""
    position = f"({coercion.coerce(index, types.INT64)} + {1 - first})"
    failure = values.failure("'Array index is out of bounds'", array.type.element)
    outside = "NULL" if safe else failure
    sql = f"CASE WHEN {{1}} < 1 OR {{1}} > len({{0}}) THEN {outside} ELSE ({{0}})[{{1}}] END"
    return Value(fill(sql, array, position), array.type.element)


@rule("ARRAY_FIRST", "ARRAY_LAST")
def _end(call: Call) -> Value:
    (array,) = call.take("ARRAY")
    at = 1 if call.name == "ARRAY_FIRST" else -1
    failure = call.fail("empty array", array.type.element)
    sql = f"CASE WHEN len({{0}}) = 0 THEN {failure} ELSE ({{0}})[{at}] END"
    return Value(fill(sql, array), array.type.element)


@rule("ARRAY_REVERSE")
def _reverse(call: Call) -> Value:
    (array,) = call.take("ARRAY")
    return Value(f"list_reverse({array})", array.type)


@rule("ARRAY_CONCAT")
def _concat(call: Call) -> Value:
    arrays = coercion.unify(call.take("ARRAY ANY*"), call.name)

    def joined(*operands: str) -> str:
        given = " AND ".join(f"{operand} IS NOT NULL" for operand in operands)
        return f"CASE WHEN {given} THEN list_concat({', '.join(operands)}) END"

    return Value(values.let(joined, *arrays), arrays[0].type)


@rule("ARRAY_TO_STRING")
def _to_string(call: Call) -> Value:
    array, separator, *null_text = call.take("ARRAY STRING STRING?")
    if array.type.element.kind not in ("STRING", "NULL"):
        raise DialectError(f"ARRAY_TO_STRING needs ARRAY<STRING>, not {array.type}. Add a CAST.")
    array = coercion.coerce(array, types.array_of(types.STRING))
    if array.parts and separator.literal is not None and not null_text:
        return Value(
            f"concat_ws({separator}, {', '.join(p.sql for p in array.parts)})", types.STRING
        )
    items = "list_transform({0}, lambda _item: coalesce(_item, {2}))" if null_text else "{0}"
    given = " AND ".join(f"{{{at}}} IS NOT NULL" for at in range(len(call.args)))
    joined = f"list_aggregate({items}, 'string_agg', {{1}})"
    if separator.literal is None:
        present = f"list_filter({items}, lambda _item: _item IS NOT NULL)"
        prefixed = f"list_transform({present}, lambda _item: {{1}} || _item)"
        joined = f"substr(list_aggregate({prefixed}, 'string_agg', ''), length({{1}}) + 1)"
    sql = f"CASE WHEN {given} THEN coalesce({joined}, '') END"
    return Value(fill(sql, array, separator, *null_text), types.STRING)


@rule("GENERATE_ARRAY")
def _generate(call: Call) -> Value:
    first, last, *step = call.take("INT64 INT64 INT64?")
    return Value(
        f"generate_series({first}, {last}, {_step(call, step)})", types.array_of(types.INT64)
    )


@rule("GENERATE_DATE_ARRAY")
def _generate_dates(call: Call) -> Value:
    first, last, *step = call.take("DATE DATE INT64?")
    unit = call.word or "DAY"
    if unit not in ("DAY", "WEEK", "MONTH", "QUARTER", "YEAR"):
        raise unsupported(f"A step of {unit} in {call.name}", "Step by DAY or longer")
    series = f"generate_series({first}, {last}, INTERVAL ({_step(call, step)}) {unit})"
    return values.cast(series, types.array_of(types.DATE))


def _step(call: Call, given: list[Value]) -> str:
    if not given:
        return "1"
    return fill(
        f"CASE WHEN {{0}} = 0 THEN {call.fail('the step is 0', types.INT64)} ELSE {{0}} END",
        given[0],
    )
