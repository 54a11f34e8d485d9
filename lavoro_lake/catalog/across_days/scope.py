"""The names that one SELECT can use, and the days of the rows that it reads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from lavoro_lake.catalog.across_days.faults import Crossing
from lavoro_lake.catalog.across_days.terms import RowDay, Term, combined, tell_the_day

Columns = Sequence[tuple[str, Term]]  # In order. Names are in lower case, and may be empty.


@dataclass(frozen=True)
class RowSet:
    """What a table, a CTE or a subquery gives."""

    columns: Columns = ()
    day: RowDay | None = None  # Set if which rows there are depends on the days in the run.


@dataclass
class Search:
    """What all the parts of one query share."""

    run_days: Sequence[str]  # The days that it was rendered with, in order.
    subquery: Callable[[exp.Expr, "DayScope"], RowSet]
    day_form: int | None = None  # Of an expression that is taken for the day, wherever it is.
    found: list[tuple[Crossing, exp.Expr]] = field(default_factory=list)

    def run_day(self, node: exp.Expr | None) -> str | None:
        """Give the day in the run that an expression spells, if it does."""
        while isinstance(node, exp.Cast | exp.Paren):
            node = node.this
        return node.name if isinstance(node, exp.Literal) and node.name in self.run_days else None


@dataclass
class DayScope:
    search: Search
    tables: Mapping[str, Callable[[], RowSet]]  # A CTE is followed only if something reads it.
    outer: "DayScope | None" = None
    loop_day: RowDay | None = None  # In the part of a query that a template repeats for each day.
    sources: dict[str, Columns] = field(default_factory=dict)  # By alias.
    star: list[tuple[str, Term]] = field(default_factory=list)
    aliases: Columns = ()  # The select list, once a clause may name it.
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    # The days of its sources that keep to the run, each with the place where it came in.
    days: list[tuple[RowDay, exp.Expr]] = field(default_factory=list)
    # The values that its conditions make equal to a day, by their source and form.
    equal_to_day: dict[tuple[RowDay | None, int], RowDay] = field(default_factory=dict)

    def inner(self) -> "DayScope":
        return DayScope(self.search, self.tables, self, self.loop_day)

    def report(self, crossing: Crossing, node: exp.Expr) -> None:
        self.search.found.append((crossing, node))

    def find(self, path: Sequence[str]) -> Term:
        first, *rest = path
        source = self.sources.get(first)
        if source is not None and rest and rest[0] in dict(source):
            term, rest = dict(source)[rest[0]], rest[1:]
        elif found := [term for name, term in (*self.aliases, *self.star) if name == first]:
            term = found[0]
        elif source is not None:
            term = combined([term for _, term in source], [name for name, _ in source])
        else:  # In the end a keyword, such as the DAY of DATE_DIFF.
            return self.outer.find(path) if self.outer else Term(hash(tuple(path)))
        for name in rest:
            term = term.field(name)
        return self.settled(term)

    def settled(self, term: Term) -> Term:
        """Give a term as the day, if a condition or the table's checks make it that."""
        if term.is_day or term.day is None:
            return term
        if term.form == self.search.day_form:
            return term.as_day(term.day)
        for (source, form), day in self.equal_to_day.items():
            if form == term.form and source and term.is_of(source):
                return term.as_day(day)
        return term

    def keeps_to_run(self, term: Term) -> bool:
        return any(term.is_of(day) for day, _ in self.days)

    @property
    def open_days(self) -> list[tuple[RowDay, exp.Expr]]:
        """List the different days of its rows, except one that the query around it settles."""
        seen = {day.root for day in self._outer_days()} if self.days else set()
        found = []
        for day, node in self.days:
            if day.root not in seen:
                seen.add(day.root)
                found.append((day, node))
        return found

    @property
    def day(self) -> RowDay | None:
        return next((day for day, _ in self.open_days), None)

    def mixes_days(self, keys: Sequence[Term]) -> bool:
        """Tell whether rows that agree in these values may be of different days in the run."""
        return (day := self.day) is not None and not tell_the_day(keys, day)

    def _outer_days(self) -> Iterator[RowDay]:
        yield from filter(None, [self.loop_day])
        scope = self.outer
        while scope:
            yield from (term.day for _, term in scope.star if term.day)
            yield from (day for day, _ in scope.days)
            scope = scope.outer
