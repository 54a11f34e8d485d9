"""Finds the companies whose `url` or options now lead to other rows than those that were loaded.

A new address proves nothing, since servers move. So the rows decide: the latest loaded days are
read from the new address, and compared with bronze.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa

from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.settings import Company
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.guards.stop import GuardResult, PublishedDays, Stop
from lavoro_lake.records.files.manifest import Load, current_loads
from lavoro_lake.sources.fingerprint import Fingerprint, FingerprintSpec

_DAYS_COMPARED = 7
_ROWS_COMPARED = 50_000  # Of one table. A single day may have more, up to:
_MOST_ROWS = 1_000_000
_ENOUGH_ROWS = 5  # Fewer may all have been corrected at the source.
# The parts of a url's query, or of an ODBC string inside it, that choose the data. Any other part
# may be a secret.
_PLACE = re.compile(
    r"(?:^|;)\s*((?:host|hostaddr|port|server|dsn|service|dbname|database|databasename|uid|user"
    r"|options|currentschema)\s*=[^;]*)"
)


@dataclass(frozen=True)
class Overlap:
    """How many of some loaded rows the source still has."""

    loaded: int = 0
    in_source: int = 0
    same_rows: int = 0
    same_amounts: int = 0  # With the same day, branch and amount. A status may have changed.

    def __add__(self, other: "Overlap") -> "Overlap":
        return Overlap(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def is_low(self) -> bool:
        amounts_agree = self.same_amounts >= 0.8 * max(self.loaded, self.in_source)
        return 2 * self.same_rows < self.loaded and not amounts_agree


def is_other_database(overlaps: Sequence[Overlap], *, has_moved: bool) -> bool:
    """Unless the address is known to have changed, a source that has purged its rows is no sign."""
    overlaps = [each for each in overlaps if has_moved or each.in_source]
    total = sum(overlaps, Overlap())
    if has_moved and total.loaded and (total.is_low or not total.same_rows):
        return True
    return any(each.is_low and each.loaded >= _ENOUGH_ROWS for each in (*overlaps, total))


def check_databases(
    run: Run, baseline: Mapping[str, str], published: PublishedDays, read: Sequence[AnyTable]
) -> GuardResult:
    """Check the companies of the tables that are about to be `read`."""
    lake, result = run.lake, GuardResult()
    for name in dict.fromkeys(t.owner.name for t in read if t.declaration.reads_database):
        company, key = lake.settings.companies[name], f"database {name}"
        own = [table for table in lake.catalog.tables.values() if table.company is company]
        sources = [table for table in own if table.declaration.reads_database]
        address = _address(company, sources[0])
        if address is None or address == baseline.get(key):
            continue
        overlaps, is_complete = _overlaps(run, sources, has_moved=key in baseline)
        if is_other_database(overlaps, has_moved=key in baseline):
            total = sum(overlaps, Overlap())
            cause = (
                f"The url, schema or options of {name} seem to lead to another company's data: "
                f"of {counted(total.loaded, 'row')} that the lake last loaded, that database has "
                f"{total.same_rows:,}. Loading from it would rewrite the published days."
            )
            silver = published.at_stake(t.id for t in own if t.id.layer is Layer.SILVER)
            at_stake = silver or published.at_stake(table.id for table in sources)
            remedy = "Correct them in lake.yaml. To load from this database on purpose"
            stop = Stop(name, cause, at_stake, remedy, sources, {key: address})
            if at_stake:
                result.stops.append(stop)
        elif overlaps or is_complete:
            result.harmless[key] = address
    return result


def _address(company: Company, table: AnyTable) -> str | None:
    """Digest where the rows come from, without the password. None if the url cannot be read."""
    from lavoro_lake.storage.database_url import read_url

    assert company.url, "The catalog requires it of a company with a database."
    try:
        url = read_url(company.url, "its url")
    except UsageError:
        return None  # Its loads will say why.
    parts = (
        part if key.lower() == "odbc_connect" else f"{key}={part}"
        for key, values in url.normalized_query.items()
        for part in values
    )
    query = sorted(place for part in parts for place in _PLACE.findall(part.lower()))
    server = (url.get_backend_name(), url.host, url.port, url.database, url.username, query)
    options = table.options and table.options.model_dump_json(exclude_defaults=True)
    return digest_of((server, company.db_schema, options))


def _overlaps(
    run: Run, sources: Sequence[AnyTable], *, has_moved: bool
) -> tuple[list[Overlap], bool]:
    """Compare each table that has rows, and tell whether all of them could be read."""
    from lavoro_lake.sources.database.connection import TransientError

    samples = {table: sample for table in sources if (sample := _sample(run.lake, table))}
    dated = [table for table in samples if not table.is_snapshot]
    # Snapshots change from day to day, so they are only a last resort.
    tables, overlaps = dated or (list(samples) if has_moved else []), []
    for table in tables:
        try:
            overlaps.append(_overlap(run, table, samples[table]))
        except TransientError as error:
            # The load might get through, and nothing would have been compared.
            run.outages[table.owner.name] = error
        except (LakeError, OSError):
            continue  # Its load will say why. After an outage, the run does not connect again.
    return overlaps, len(overlaps) == len(tables)


def _sample(lake: Lake, table: AnyTable) -> dict[date, list[Load]]:
    """Choose the latest loaded days that have rows, and whose files are whole."""
    oldest = lake.settings.reconciliation.oldest_kept(table.owner.name, lake.today())
    loads = current_loads(table.declaration, lake.bronze.loads(table.id))
    sample: dict[date, list[Load]] = {}
    total = 0
    for day in sorted(loads, reverse=True):
        rows = sum(load.days[day].rows for load in loads[day] if day in load.days)
        if not 0 < rows <= _MOST_ROWS or day < oldest or not table.is_active(day):
            continue
        if not all(lake.bronze.is_intact(table.id, load) for load in loads[day]):
            continue
        total += rows
        if sample and (
            table.is_snapshot or len(sample) == _DAYS_COMPARED or total > _ROWS_COMPARED
        ):
            break
        sample[day] = loads[day]
    return sample


def _overlap(run: Run, table: AnyTable, loads: Mapping[date, Sequence[Load]]) -> Overlap:
    # Imported here, since `lavoro status` judges the settings too, and reads no source.
    from lavoro_lake.pipeline.bronze.database_loads import read_source
    from lavoro_lake.pipeline.bronze.load_fingerprints import columns_of, of_loads
    from lavoro_lake.pipeline.bronze.writer import days_of

    lake, source, days = run.lake, table.declaration, sorted(loads)
    spec = FingerprintSpec.of(source, (), lake.settings.timezone)
    ours, theirs = Fingerprint(spec, days), Fingerprint(spec, days)
    with tempfile.TemporaryDirectory(prefix="lavoro_") as spool:
        extraction = read_source(run, table, days, Path(spool))
        # A column that was mapped or dropped since would make every row differ. So would the
        # change mark, which copying a database to a new server may set again.
        stored = (load.columns for shown in loads.values() for load in shown)
        shared = set(extraction.sent.names).intersection(*stored) - {source.change_mark}
        ignored = source.columns.keys() - shared
        for batch in filter(len, extraction.batches()):
            dated = days_of(lake, table, batch) if source.day else pa.repeat(days[0], len(batch))
            theirs.add_rows(dated, columns_of(batch, ignored))
    of_loads(lake, table, loads, ours, ignored)
    (our_rows, our_amounts), (their_rows, their_amounts) = _rows(ours), _rows(theirs)
    same_amounts = (our_amounts & their_amounts).total() if source.has_money else 0
    same_rows = (our_rows & their_rows).total()
    return Overlap(our_rows.total(), their_rows.total(), same_rows, same_amounts)


def _rows(fingerprint: Fingerprint) -> tuple[Counter[bytes], Counter[object]]:
    """Count the rows by their whole content, and by their day, branch and amount."""
    rows, amounts = Counter[bytes](), Counter[object]()
    for day in fingerprint.by_row:
        for name, branch in fingerprint.days[day].items():
            for (digest, amount), count in branch.rows.items():
                rows[digest] += count
                amounts[day, name, f"{amount:.2f}"] += count
    return rows, amounts
