"""How what a source sent departs from what was expected. See docs/quality.md."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.naming import snake_case
from lavoro_lake.model.sources import Source
from lavoro_lake.quality.privacy import MASK, scrub
from lavoro_lake.quality.schema.reference_schema import ReferenceColumn, ReferenceSchema
from lavoro_lake.records.attempt import Check, Finding
from lavoro_lake.records.check_details import Details
from lavoro_lake.records.drift import Drift, Issue, SentColumn, Severity
from lavoro_lake.records.files.manifest import Load

SCHEMA = "schema"
# A driver picks among these by each value, so one for another is no news.
_FAMILIES = {"INT64": "NUMERIC", "FLOAT64": "NUMERIC", "DATETIME": "TIMESTAMP"}

_CAUSES = {
    Issue.MISSING_COLUMN: "A coluna {} sumiu da origem, ou mudou de nome.",
    Issue.TYPE_CHANGED: "A coluna {} mudou de tipo na origem.",
    Issue.MISSING_TABLE: "A tabela sumiu da origem.",
}

Layout = Mapping[str, SentColumn]


class MissingFromSourceError(SourceError):
    """A source lacks what its reference schema requires."""

    def __init__(self, source: str, missing: list[str]) -> None:
        super().__init__(
            f"{source} lacks {', '.join(missing)}, which the table's reference schema requires. "
            "Correct the source, or the table's file in schemas/."
        )
        self.missing = missing


@dataclass(frozen=True)
class ExpectedColumn:
    name: str
    type: str | None = None
    nullable: bool | None = None
    required: bool = False
    source_type: str | None = None
    known: bool = True  # False for an optional column that this source has never had.


@dataclass(frozen=True)
class ExpectedSchema:
    columns: Mapping[str, ExpectedColumn]  # By name in lower case.
    is_whole: bool  # If not, this is a database's first load, and no column of it is new.

    def missing_from(self, names: Sequence[str]) -> list[str]:
        sent = {name.lower() for name in names}
        return [c.name for key, c in self.columns.items() if c.required and key not in sent]


def expectation(
    source: Source, reference: ReferenceSchema | None, loads: Sequence[Load]
) -> ExpectedSchema:
    """Expect the declared columns, as the reference schema or else the first loads describe them.

    The last load is no yardstick: a change would be reported once, and a rerun would clear it.
    """
    files = source.reads_files
    # Years of loads share a few layouts, and one that was seen before has nothing to add.
    in_order = sorted(loads, key=lambda x: x.extracted_at)
    layouts = list({id(x.layout): x.layout for x in in_order if x.layout}.values())
    required = source.types.keys() - set(source.optional)
    for join in getattr(source, "joins", ()):
        required -= set() if join.required else set(join.columns)
    promised = source.promises_optional_columns and not reference
    columns = {
        name.lower(): ExpectedColumn(
            name, required=name in required, known=promised and name not in source.extension_columns
        )
        for name in source.types
    }
    if reference:
        for column in reference.columns:
            # A reference names a file's columns by their headings, and bronze in snake case.
            plain = files and column.name.lower() not in columns
            name = snake_case(column.name) if plain else column.name
            declared = columns.get(name.lower(), ExpectedColumn(name))
            needed = declared.required or column.is_required
            columns[name.lower()] = ExpectedColumn(
                declared.name, column.type, column.nullable, needed, column.source_type
            )
        return ExpectedSchema(columns, is_whole=True)
    if layouts and not files:
        columns = {name.lower(): ExpectedColumn(name) for name in layouts[0]} | columns
    for layout in layouts:
        for name, sent in layout.items():
            if old := columns.get(name.lower()):
                nullable = sent.nullable if old.nullable is None else old.nullable
                columns[name.lower()] = replace(
                    old,
                    type=old.type or sent.type,
                    source_type=old.source_type or sent.source_type,
                    nullable=nullable,
                    known=True,
                )
    return ExpectedSchema(columns, is_whole=files or bool(layouts))


def accepted(expected: ExpectedSchema, layout: Layout) -> ExpectedSchema:
    """Expect a layout from now on. What was required stays so."""
    columns = {}
    for name, sent in layout.items():
        old = expected.columns.get(name.lower(), ExpectedColumn(name))
        columns[name.lower()] = ExpectedColumn(
            name, sent.type, sent.nullable, old.required, sent.source_type
        )
    return ExpectedSchema(columns, is_whole=True)


def as_reference(table: str, expected: ExpectedSchema) -> ReferenceSchema:
    columns = [
        ReferenceColumn(
            name=c.name,
            type=c.type,
            nullable=c.nullable,
            required=c.required,
            source_type=c.source_type,
        )
        for c in expected.columns.values()
    ]
    return ReferenceSchema(table=table, columns=tuple(columns))


def compare(
    source: Source,
    expected: ExpectedSchema,
    layout: Layout,
    headings: Mapping[str, str] | None = None,
) -> list[Drift]:
    """`headings` gives, for a file, each column's heading as it was written."""
    if not layout:
        gone = Drift(
            issue=Issue.MISSING_TABLE,
            severity=Severity.WARN,
            detail="The table is missing. It is not required, and is read as empty.",
            from_the_start=not any(column.known for column in expected.columns.values()),
        )
        return [gone]
    sent = {name.lower() for name in layout}
    found = [
        Drift(
            issue=Issue.MISSING_COLUMN,
            severity=Severity.WARN,
            column=column.name,
            detail=f"{column.name} is missing, and is read as empty or as its default.",
            from_the_start=not column.known,
        )
        for key, column in expected.columns.items()
        if key not in sent
    ]
    for name, column in layout.items():
        if name.lower() in expected.columns:
            found += _changes(name, source.types.get(name), expected.columns[name.lower()], column)
        elif expected.is_whole:
            shown = _masked_name(name, (headings or {}).get(name, ""))
            detail = f"{shown} is new, and is kept in bronze."
            found.append(
                Drift(issue=Issue.NEW_COLUMN, severity=Severity.INFO, column=shown, detail=detail)
            )
    return found


def _masked_name(name: str, heading: str) -> str:
    """Mask personal data in the heading, since `scrub` cannot recognise it in snake case."""
    masked = scrub(heading)
    if masked == heading:
        return name
    return f"_{MASK}_".join(map(snake_case, masked.split(MASK))).strip("_")


def _changes(
    name: str, declared: str | None, was: ExpectedColumn, now: SentColumn
) -> Iterator[Drift]:
    def warning(issue: Issue, detail: str, rows: int) -> Drift:
        return Drift(issue=issue, severity=Severity.WARN, column=name, detail=detail, rows=rows)

    failed = f"{now.unreadable} of {now.filled} values could not be read as {declared}"
    before, after = was.source_type, now.source_type
    changed = before != after
    if not (before and after):
        before, after = was.type, now.type
        changed = bool(before and after and _family(before) != _family(after))
    if changed:
        cast = f" It is cast safely: {failed}." if declared else ""
        detail = f"{name} was {before} and is now {after}.{cast}"
        yield warning(Issue.TYPE_CHANGED, detail, now.unreadable)
    elif now.unreadable:
        # Text has no type to compare, so its values tell: a few are dirt, most are a change.
        issue = Issue.TYPE_CHANGED if 2 * now.unreadable > now.filled else Issue.FAILED_CAST
        yield warning(issue, f"{name}: {failed}.", now.unreadable)
    if was.nullable is False and (now.nullable or (now.nullable is None and now.empty)):
        detail = f"{name} was NOT NULL and may now be empty, as it is in {now.empty} rows."
        yield warning(Issue.NULLABILITY_CHANGED, detail, now.empty)
    elif was.nullable and now.nullable is False:
        yield warning(Issue.NULLABILITY_CHANGED, f"{name} was nullable and is now NOT NULL.", 0)


def _family(kind: str) -> str:
    return _FAMILIES.get(kind, kind)


def failures(missing: Sequence[str], source: str, consequence: str) -> list[Drift]:
    """Describe required columns, and tables given as `the table X`, that a source lacks."""
    found = []
    for name in missing:
        is_table = name.startswith("the table ")
        found.append(
            Drift(
                issue=Issue.MISSING_TABLE if is_table else Issue.MISSING_COLUMN,
                severity=Severity.FAIL,
                column=None if is_table else name.rpartition(".")[2],
                detail=f"{source} lacks {name}, which is required. {consequence}",
            )
        )
    return found


class DriftDetails(Details):
    issue: Issue
    severity: Severity
    column: str | None
    detail: str
    rows: int


class SchemaDetails(Details):
    severity: Severity | None = None  # The worst of those in the summary.
    drift: tuple[DriftDetails, ...] = ()


def check_schema(
    drift: Sequence[Drift], read: Collection[str] = (), *, blocking: bool = False
) -> Check:
    """`read` names, in lower case, the columns that templates read. Their drift is a doubt."""
    drift = list(dict.fromkeys(drift))
    # The rows with a cell that cannot be cast are rejected, and `rules` judges how many.
    changes = [d for d in drift if d.issue is not Issue.FAILED_CAST and not d.from_the_start]
    worrying = [d for d in changes if d.severity is not Severity.INFO]
    reported = worrying or [d for d in drift if d.severity is Severity.INFO]
    if any(d.issue is Issue.MISSING_COLUMN for d in worrying):
        # One of them may be the same column, renamed.
        reported = [*worrying, *(d for d in changes if d.issue is Issue.NEW_COLUMN)]
    more = f" And {len(reported) - 5} more." if len(reported) > 5 else ""
    summary = " ".join(f"{d.severity}: {d.detail}" for d in reported[:5]) + more
    details = SchemaDetails(
        severity=max((d.severity for d in reported), key=list(Severity).index, default=None),
        drift=tuple(DriftDetails(**d.model_dump(exclude={"from_the_start"})) for d in drift),
    )
    return Check(
        SCHEMA,
        passed=not worrying,
        summary=summary or "The source's columns are as expected.",
        blocking=blocking,
        details=details,
        findings=tuple(
            dict.fromkeys(_findings([d for d in worrying if d.severity is Severity.WARN], read))
        ),
    )


def _findings(drift: Sequence[Drift], read: Collection[str]) -> Iterator[Finding]:
    for change in drift:
        if (
            change.issue in _CAUSES
            and read
            and (not change.column or change.column.lower() in read)
        ):
            cause = _CAUSES[change.issue].format(change.column)
            key = f"{change.issue}:{change.column or ''}"
            yield Finding(DoubtCode.SCHEMA_CHANGED, cause, key=key)
