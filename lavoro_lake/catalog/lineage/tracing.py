"""Follows each column of a query back to the columns of its inputs.

`sqlglot.lineage` qualifies and walks the query again for each column, and ignores filters and
joins. This walks sqlglot's tree once, and reports both.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from lavoro_lake.model.errors import LakeError
from lavoro_lake.warehouse.dialect.parsing import parse_query

Origins = frozenset[tuple[str, str]]  # Each is an input's name and one of its columns.
NONE: Origins = frozenset()
# The clauses that decide which rows there are, or which are added together.
_ROW_CLAUSES = ("where", "group", "having", "qualify")


class UntraceableError(Exception):
    """The query is invalid, or uses something that is not followed."""


@dataclass(frozen=True)
class Trace:
    columns: Sequence[tuple[str, Origins]]  # In order. Names are in lower case, and may be empty.
    rows: Origins = NONE  # What filters, joins and groups its rows.

    def get(self, name: str) -> Origins | None:
        found = [origins for own, origins in self.columns if own == name]
        return _union(found) if found else None

    @property
    def values(self) -> Origins:
        return _union(origins for _, origins in self.columns)


def trace(sql: str, inputs: Mapping[str, Sequence[str]]) -> Trace:
    """Trace a query in BigQuery's dialect, given the columns of each table that it reads."""
    tables = {
        table: Trace([(name.lower(), frozenset({(table, name)})) for name in columns])
        for table, columns in inputs.items()
    }
    try:
        return _query(parse_query(sql), _Scope(tables))
    except (LakeError, RecursionError) as error:
        raise UntraceableError(str(error)) from None


@dataclass
class _Scope:
    """The names that one SELECT can use."""

    tables: Mapping[str, Trace]
    outer: "_Scope | None" = None
    sources: dict[str, Trace] = field(default_factory=dict)  # By alias.
    star: list[tuple[str, Origins]] = field(default_factory=list)
    rows: Origins = NONE
    windows: dict[str, exp.Expr] = field(default_factory=dict)

    def find(self, parts: Sequence[str]) -> Origins:
        source = self.sources.get(parts[0])
        if source and len(parts) > 1 and (found := source.get(parts[1])) is not None:
            return found
        if (found := Trace(self.star).get(parts[0])) is not None:
            return found  # Any further parts are fields of a STRUCT.
        if source:
            return source.values
        # What is left is a keyword, such as the DAY of DATE_DIFF.
        return self.outer.find(parts) if self.outer else NONE


def _query(node: exp.Expr, around: _Scope) -> Trace:
    scope = _Scope(_with_ctes(node, around), around)
    if isinstance(node, exp.Select):
        return _select(node, scope)
    if isinstance(node, exp.SetOperation):
        result = _combined(node, _query(node.this, scope), _query(node.expression, scope))
    elif isinstance(node, exp.Subquery):
        result = _query(node.this, scope)
    else:
        raise UntraceableError(f"{node.key.upper()} is not followed")
    scope.star = list(result.columns)
    return replace(result, rows=result.rows | _limited(node, result, scope))


def _with_ctes(node: exp.Expr, around: _Scope) -> Mapping[str, Trace]:
    clause = node.args.get("with_")
    if not clause:
        return around.tables
    tables = dict(around.tables)
    scope = _Scope(tables, around)
    for cte in clause.expressions:
        name, body = cte.alias.lower(), cte.this.unnest()
        if clause.args.get("recursive") and isinstance(body, exp.Union):
            # Start from the part that does not recur, and go round until nothing new is reached.
            tables[name] = _query(body.this, scope)
            while (grown := _query(body, scope)) != tables[name]:
                tables[name] = grown
        else:
            tables[name] = _query(cte.this, scope)
    return tables


def _combined(node: exp.SetOperation, left: Trace, right: Trace) -> Trace:
    if node.args.get("by_name"):
        both = Trace([*left.columns, *right.columns])
        columns = [(name, both.get(name) or NONE) for name in dict(both.columns)]
    elif len(left.columns) != len(right.columns):
        raise UntraceableError(f"the sides of a {node.key.upper()} differ in their columns")
    else:
        pairs = zip(left.columns, right.columns, strict=True)
        columns = [(name, first | second) for (name, first), (_, second) in pairs]
    compared = left.values | right.values if node.args.get("distinct") else NONE
    kept = left.columns if isinstance(node, exp.Except) else columns
    return Trace(kept, left.rows | right.rows | compared)


def _select(node: exp.Select, scope: _Scope) -> Trace:
    if source := node.args.get("from_"):
        _join(source.this, None, scope)
    for join in node.args.get("joins") or ():
        _join(join.this, join, scope)
    scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
    result = Trace([column for item in node.expressions for column in _selected(item, scope)])
    rows = _limited(node, result, scope)
    for name in _ROW_CLAUSES:
        if clause := node.args.get(name):
            rows |= _origins(clause, scope) if name == "where" else _after(clause, result, scope)
    if node.args.get("distinct"):
        rows |= result.values
    if (group := node.args.get("group")) and group.args.get("all"):
        plain = (item for item in node.expressions if not _aggregates(item))
        rows |= Trace([column for item in plain for column in _selected(item, scope)]).values
    return replace(result, rows=scope.rows | rows)


def _aggregates(item: exp.Expr) -> bool:
    """Mistaking a rarer aggregate for a group only overstates what is affected."""
    calls = (call.name.upper() for call in item.find_all(exp.Anonymous))
    return any(name in {"SUM", "COUNT", "COUNTIF", "AVG", "MIN", "MAX"} for name in calls)


def _join(node: exp.Expr, join: exp.Join | None, scope: _Scope) -> None:
    source = _source(node, scope)
    shared = [name.name.lower() for name in (join.args.get("using") if join else None) or ()]
    both = Trace([*scope.star, *source.columns])
    # USING shows its columns once, and first.
    merged = [(name, both.get(name) or NONE) for name in shared]
    scope.star = merged + [column for column in both.columns if column[0] not in shared]
    scope.sources[node.alias_or_name.lower()] = source
    scope.rows |= source.rows | Trace(merged).values
    if join and (condition := join.args.get("on")):
        scope.rows |= _origins(condition, scope)


def _source(node: exp.Expr, scope: _Scope) -> Trace:
    if node.args.get("pivots") or node.args.get("joins"):
        raise UntraceableError("PIVOT, UNPIVOT and joins in parentheses are not followed")
    if isinstance(node, exp.Subquery):
        return _query(node.this, _Scope(scope.tables, scope.outer))
    if isinstance(node, exp.Unnest):
        origins = _union(_origins(array, scope) for array in node.expressions)
        names = [*node.alias_column_names, node.alias]
        if offset := node.args.get("offset"):
            names.append(offset.name if isinstance(offset, exp.Expr) else "offset")
        # The fields of its elements are not known, but all of them come from the array.
        return Trace([(name.lower(), origins) for name in names if name], origins)
    if isinstance(node, exp.Table) and not node.db and node.name.lower() in scope.tables:
        return scope.tables[node.name.lower()]
    if isinstance(node, exp.Table) and node.db.partition("_")[0] == "ctl":
        return Trace([])  # The lake's own records come from no table.
    raise UntraceableError(f"it reads {node.name} without bronze(), silver() or gold()")


def _selected(item: exp.Expr, scope: _Scope) -> Sequence[tuple[str, Origins]]:
    star = item if isinstance(item, exp.Star) else item.this
    if isinstance(item, exp.Dot) and item.is_star:
        raise UntraceableError("the fields of a STRUCT are not followed through a star")
    if not isinstance(item, exp.Star | exp.Column) or not isinstance(star, exp.Star):
        return [(item.output_name.lower(), _origins(item, scope))]
    columns: Sequence[tuple[str, Origins]] = scope.star
    if isinstance(item, exp.Column):
        if item.table.lower() not in scope.sources:
            raise UntraceableError(f"the fields of {item.table} are not followed through a star")
        columns = scope.sources[item.table.lower()].columns
    dropped = {name.name.lower() for name in star.args.get("except_") or ()}
    replaced = {new.alias.lower(): _origins(new, scope) for new in star.args.get("replace") or ()}
    return [(name, replaced.get(name, own)) for name, own in columns if name not in dropped]


def _limited(node: exp.Expr, result: Trace, scope: _Scope) -> Origins:
    """An order matters only where a LIMIT cuts it."""
    order = node.args.get("order")
    return _after(order, result, scope) if order and node.args.get("limit") else NONE


def _after(clause: exp.Expr, result: Trace, scope: _Scope) -> Origins:
    """Read a clause that may also name what was selected, by alias or by position."""
    found = _origins(clause, replace(scope, star=[*result.columns, *scope.star]))
    for item in clause.expressions:
        term = item.this if isinstance(item, exp.Ordered) else item
        if term.is_int and 0 < (position := int(term.to_py())) <= len(result.columns):
            found |= result.columns[position - 1][1]
    return found


def _origins(expression: exp.Expr, scope: _Scope) -> Origins:
    found: set[tuple[str, str]] = set()
    for node in expression.walk(prune=lambda node: isinstance(node, exp.Query | exp.Column)):
        if isinstance(node, exp.Column):
            found |= scope.find([part.name.lower() for part in node.parts])
        elif isinstance(node, exp.Query):
            # Inside a value an order shows, in an ARRAY's elements, as it does under a LIMIT.
            inner = _query(node.limit(1) if node.args.get("order") else node, scope)
            found |= inner.rows
            if not isinstance(node.parent, exp.Exists):
                found |= inner.values
        elif isinstance(node, exp.Window) and (name := node.alias.lower()) in scope.windows:
            others = {other: window for other, window in scope.windows.items() if other != name}
            found |= _origins(scope.windows[name], replace(scope, windows=others))
    return frozenset(found)


def _union(sets: Iterable[Origins]) -> Origins:
    return NONE.union(*sets)
