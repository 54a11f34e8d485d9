"""Finds the columns of a source that decide whether, and how, its rows count.

They are read off the templates, so that nobody has a list to keep. Names are followed without
regard to scope, which at worst watches a column too many.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.references import Reference
from lavoro_lake.model.audit_columns import BRONZE, FILTER
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.folder_cache import FolderCache
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.warehouse.quoting import Sql

_FILES = FolderCache(["catalog/filters.py"], ["sqlglot"])
_LOOKUP = "lookup_input"
# What merely tidies a value before it is tested.
_TIDYING = (exp.Column, exp.Identifier, exp.Paren, exp.Trim, exp.Upper, exp.Cast, exp.DataType)

_Meanings = dict[str, list[exp.Expr]]


def filter_columns(catalog: Catalog, source: AnyTable) -> list[str]:
    """List the declared columns whose value a filter, a code's test or a number's choice reads."""
    read: set[str] = set()
    for table in _readers(catalog, source):
        if (query := _parsed(_rendered(catalog, table))) is None:
            return list(source.declaration.types)
        numbers = [c.name for c in table.columns.values() if c.type.startswith("NUMERIC")]
        read |= _deciding(query, numbers)
    return [name for name in source.declaration.types if name.lower() in read]


def tested_codes(catalog: Catalog, source: AnyTable) -> dict[str, set[str]]:
    """Find the columns that templates compare with fixed codes, and those codes."""
    found: dict[str, set[str]] = defaultdict(set)
    for table in _readers(catalog, source):
        for name, codes in _codes_in(catalog, table):
            found[name].update(codes)
    texts = (name for name, column in source.columns.items() if column.type in ("STRING", "INT64"))
    return {n: found[n.lower()] for n in texts if n.lower() in found and n not in BRONZE}


def _readers(catalog: Catalog, source: AnyTable) -> Iterator[AnyTable]:
    return (table for table in catalog.tables.values() if source in table.daily_inputs)


@lru_cache(maxsize=64)
def _codes_in(catalog: Catalog, table: AnyTable) -> list[tuple[str, list[str]]]:
    """List each test of codes in a template, once for every name that its value comes from."""
    sql, folder = _rendered(catalog, table), catalog.home.cache_folder("codes")
    key = digest_of(sql, 64)
    with suppress(ValueError, TypeError):
        return [(name, codes) for name, codes in json.loads(_FILES.read(folder, key) or b"")]
    if (query := _parsed(sql)) is None:
        return []
    meanings = _meanings(query)
    found = [
        (name, sorted(codes))
        for value, codes in _tests_of_codes(query, integers=True)
        for name in _followed(set(_values(value)), meanings)
    ]
    _FILES.write(folder, key, json.dumps(found).encode())
    return found


@lru_cache(maxsize=64)
def _rendered(catalog: Catalog, table: AnyTable) -> str:
    try:
        return catalog.render(table, [catalog.home.settings.start_date], _placeholder)
    except UsageError:
        return ""


@lru_cache(maxsize=64)
def _parsed(sql: str) -> exp.Expr | None:
    try:
        return sqlglot.parse_one(sql, read="bigquery")
    except sqlglot.errors.SqlglotError:
        return None  # Its own run says what is wrong with it.


def _placeholder(reference: Reference) -> Sql:
    return Sql(_LOOKUP if reference.reading is Reading.LOOKUP else "daily_input")


def _deciding(query: exp.Expr, numbers: Iterable[str]) -> set[str]:
    meanings = _meanings(query)
    filters = [*query.find_all(exp.Where, exp.Having), *meanings[FILTER]]
    tests = [*filters, *_lookup_keys(query, filters), *(v for v, _ in _tests_of_codes(query))]
    for name in _followed({name.lower() for name in numbers}, meanings):
        choices = (c for meaning in meanings[name] for c in meaning.find_all(exp.If, exp.Case))
        tests += [choice.this for choice in choices if choice.this]
    return _followed({name for test in tests for name in _values(test)}, meanings)


def _meanings(query: exp.Expr) -> _Meanings:
    """Return the expressions that each name stands for. A union takes its first query's names."""
    found: _Meanings = defaultdict(list)
    for alias in query.find_all(exp.Alias):
        found[alias.alias.lower()].append(alias.this)
    for union in query.find_all(exp.SetOperation):
        for name, other in zip(union.selects, union.expression.selects, strict=False):
            found[name.output_name.lower()].append(other)
    return found


def _followed(names: set[str], meanings: _Meanings) -> set[str]:
    while True:
        behind = {value for name in names for each in meanings[name] for value in _values(each)}
        if behind <= names:
            return names
        names = names | behind


def _lookup_keys(query: exp.Expr, filters: Iterable[exp.Expr]) -> Iterator[exp.Expr]:
    """Find the codes that look up filtered master data, such as the TES behind F4_DUPLIC."""
    meanings = _meanings(query)
    # The filter may read it under another name, from an earlier CTE.
    names = _followed({name for test in meanings[FILTER] for name in _values(test)}, meanings)
    tests = [*filters, *(meaning for name in names for meaning in meanings[name])]
    read = {column.table for test in tests for column in test.find_all(exp.Column)}
    for join in query.find_all(exp.Join):
        is_lookup = any(table.name == _LOOKUP for table in join.this.find_all(exp.Table))
        if is_lookup and join.alias_or_name in read and (on := join.args.get("on")):
            yield from (key for key in on.find_all(exp.Column) if key.table != join.alias_or_name)


def _tests_of_codes(
    query: exp.Expr, *, integers: bool = False
) -> Iterator[tuple[exp.Expr, set[str]]]:
    """Find the values that are compared with fixed texts: such a column is a flag or a status."""
    for test in query.find_all(exp.EQ, exp.NEQ, exp.In, exp.Case):
        others = [test.expression] if test.expression else test.expressions
        others = [*others, *(choice.this for choice in test.args.get("ifs", ()))]
        codes = {other.name.strip().upper() for other in others if other.is_string and other.name}
        if integers:  # Quantities are compared with zero, too.
            numbers = {other.name for other in others if other.is_int}
            codes |= numbers if numbers - {"0"} else set()
        if codes and test.this and _is_tidied(test.this):
            yield test.this, codes


def _values(expression: exp.Expr) -> Iterator[str]:
    for node in expression.walk(prune=_reads_no_value):
        if isinstance(node, exp.Column):
            yield node.name.lower()


def _reads_no_value(node: exp.Expr) -> bool:
    """A fingerprint tells empty cells from filled ones anyway, and a window reads keys."""
    tests_null = isinstance(node, exp.Is) and isinstance(node.expression, exp.Null)
    return isinstance(node, exp.Window) or (tests_null and _is_tidied(node.this))


def _is_tidied(value: exp.Expr) -> bool:
    allowed = (*_TIDYING, exp.Nullif, exp.Coalesce, exp.Literal)
    return all(isinstance(part, allowed) for part in value.walk())
