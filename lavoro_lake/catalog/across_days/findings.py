"""Lists the lines at which a table's rows come to depend on which days are in the run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path

from sqlglot import exp

from lavoro_lake.catalog.across_days.faults import Crossing
from lavoro_lake.catalog.across_days.inputs import InputDays, asks_for_other_days, input_days
from lavoro_lake.catalog.across_days.queries import rows_of
from lavoro_lake.catalog.across_days.scope import DayScope, RowSet, Search
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.references import Reference
from lavoro_lake.catalog.template_lines import FileLine, offset_of, render_traced, without_links
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.folder_cache import FolderCache
from lavoro_lake.model.logic import sql_tokens
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.warehouse.dialect.parsing import parse_query
from lavoro_lake.warehouse.quoting import Sql, literal

# Two runs with nothing in common, on days that no template would name by itself.
_DAYS = tuple(date(2087, 10, day) for day in (17, 20, 23))
_OTHER_DAYS = tuple(date(2091, 2, day) for day in (1, 4, 8, 12, 28))
_SPELLED = tuple(map(str, _DAYS))
_FILES = FolderCache(["catalog/across_days/*.py"], ["sqlglot"])
_CLEAN: set[str] = set()  # The digests of the queries in which nothing was found.


@dataclass(frozen=True)
class CrossDayRead:
    place: FileLine
    crossing: Crossing

    @property
    def remedy(self) -> str:
        return f"{self.crossing.remedy}. If one day alone is meant, declare one_day_only=True"

    def __str__(self) -> str:
        return f"{self.place}: {self.crossing.problem}. {self.remedy}."


@lru_cache(maxsize=4096)
def cross_day_reads(catalog: Catalog, table: AnyTable) -> tuple[CrossDayRead, ...]:
    """Find where a template reads across days without saying so, in the order of its lines."""
    declaration = table.declaration
    if table.id.layer is Layer.BRONZE or declaration.one_day_only:
        return ()
    if declaration.has_seed or declaration.keeps_closed_months:
        return ()  # Its rows are made all at once, or a whole month at a time.
    if declaration.stores_rows and asks_for_other_days(table):
        return ()  # It says so, and the lake then renders it once for each day.
    template = _Template(catalog, without_links(table))
    if template.is_known_clean():
        return ()
    if not list(template.crossings(template.sql)):
        template.note_clean()
        return ()
    traced = render_traced(catalog, table, _DAYS, template.placeholder)
    found = sorted(template.crossings(traced.sql), key=lambda each: each[1] or 0)
    return tuple(dict.fromkeys(CrossDayRead(traced.line_at(at), each) for each, at in found))


class _Template:
    def __init__(self, catalog: Catalog, table: AnyTable) -> None:
        self.catalog = catalog
        self.table = table
        self.names: dict[str, str] = {}  # Each reference's name in the SQL.
        self.inputs: dict[str, InputDays] = {}  # By that name.
        self.sql = self._render(_DAYS)
        self._other_sql = self._render(_OTHER_DAYS)

    def placeholder(self, reference: Reference) -> Sql:
        name = self.names.setdefault(str(reference), f"_input_{len(self.names)}")
        if name not in self.inputs:
            self.inputs[name] = input_days(self.catalog, self.table, reference)
        return Sql(name)

    def is_known_clean(self) -> bool:
        return self._digest in _CLEAN or _FILES.read(self._folder, self._digest) is not None

    def note_clean(self) -> None:
        _CLEAN.add(self._digest)
        _FILES.write(self._folder, self._digest, b"")

    def crossings(self, sql: str) -> Iterator[tuple[Crossing, int | None]]:
        """Find the faults of the query as rendered for `_DAYS`, each with its place in it."""
        if not self.table.declaration.stores_rows:
            # Whoever reads a view reads its tables whole, so only `days` can tie it to a run.
            if (at := _first_difference(sql, (), self._other_sql, ())) is not None:
                yield Crossing.RANGE_IN_VIEW, at
            return
        try:
            found = self._search(parse_query(sql))
        except (LakeError, RecursionError):
            yield Crossing.UNREADABLE, None
            return
        yield from ((crossing, _place(sql, crossing, node)) for crossing, node in found)
        if (at := self._computed_from_days(sql)) is not None:
            yield Crossing.RANGE, at

    def _search(self, query: exp.Expr) -> list[tuple[Crossing, exp.Expr]]:
        found, rows = self._follow(query)
        day = dict(rows.columns).get(self.table.day_column.lower())
        if day is None or (day.is_day and (rows.day is None or day.is_of(rows.day))):
            return found
        crossing: Crossing | None = Crossing.MOVED_DAY
        if not day.is_moved:
            # The ledger holds a day whose rows are not those of its driving inputs' same day. So
            # whatever such a table returns as its day, as DATE(criado_em), is that day.
            found, rows = self._follow(query, day.form)
            crossing = None if self.table.driving else Crossing.OTHER_DAY
        return [*found, (crossing, day.node or query)] if crossing and rows.day else found

    def _follow(
        self, query: exp.Expr, day_form: int | None = None
    ) -> tuple[list[tuple[Crossing, exp.Expr]], RowSet]:
        search = Search(_SPELLED, rows_of, day_form)
        rows = rows_of(query, DayScope(search, {n: each.rows for n, each in self.inputs.items()}))
        return search.found, rows

    def _computed_from_days(self, sql: str) -> int | None:
        """Find SQL that changes with the run, other than its days, as `days | length` does."""
        if _SPELLED[1] not in sql.replace(literal(_DAYS), ""):
            return _first_difference(sql, _DAYS, self._other_sql, _OTHER_DAYS)
        as_many = _OTHER_DAYS[: len(_DAYS)]  # It has a loop over them.
        return _first_difference(sql, _DAYS, self._render(as_many), as_many)

    @cached_property
    def _digest(self) -> str:
        """Companies differ in their texts, which do not count unless they are dates or formats."""
        table = self.table
        queries = [self.sql, *([self._other_sql] if self._other_sql != self.sql else [])]
        tokens = [
            "''" if token[0] in "'\"" and not re.search(r"%|\d{4}-", token) else token
            for query in queries
            for token in sql_tokens(query)
        ]
        kind = (table.day_column, bool(table.driving), table.declaration.stores_rows)
        return digest_of((tokens, self.inputs, kind), 64)

    @property
    def _folder(self) -> Path | None:
        return self.catalog.home.cache_folder("across_days")

    def _render(self, days: Sequence[date]) -> Sql:
        return self.catalog.render(self.table, days, self.placeholder)


def _first_difference(
    sql: str, days: Sequence[date], other_sql: str, other_days: Sequence[date]
) -> int | None:
    """Find where two renderings part, taking each one's own days, and their list, as equal."""

    def words(text: str, own: Sequence[date]) -> Iterator[tuple[int, str]]:
        spellings = "|".join(map(re.escape, [literal(own), *map(str, own)]))
        return ((m.start(), m[1] or "") for m in re.finditer(rf"{spellings}|(\w+|\S)", text))

    pairs = zip_longest(words(sql, days), words(other_sql, other_days), fillvalue=(len(sql), ";"))
    return next((at for (at, word), (_, other) in pairs if word != other), None)


def _place(sql: str, crossing: Crossing, node: exp.Expr) -> int | None:
    """Go back from a node's first name to its keyword, which may be on an earlier line."""
    at = offset_of(node)
    if at is None or not crossing.keyword:
        return at
    between = r"(?:--[^\n]*+|\W|BY|DISTINCT|SELECT)*+"
    before = re.search(rf"\b({crossing.keyword})\b{between}$", sql[:at], re.IGNORECASE)
    return before.start() if before else at
