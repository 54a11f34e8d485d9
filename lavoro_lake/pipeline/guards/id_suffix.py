"""Finds the companies whose published ids end in another `id_suffix` than today's."""

from collections.abc import Mapping, Sequence

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.settings import Company
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.guards.stop import GuardResult, PublishedDays, Stop

_CHANGING = "changing in run "  # No suffix has a space.


def while_changing(run_id: str) -> str:
    """Give the baseline's value while a run changes the ids. It stops every other run."""
    return _CHANGING + run_id


def check_id_suffixes(
    lake: Lake, baseline: Mapping[str, str], published: PublishedDays, run_id: str
) -> GuardResult:
    result = GuardResult()
    for company in lake.settings.companies.values():
        key = f"id_suffix {company.name}"
        before = baseline.get(key)
        if before in (company.id_suffix, while_changing(run_id)):
            continue
        tables = _tables_with_ids(lake, company, published)
        if not tables or not (before := before or _other_stored_suffix(lake, company, tables)):
            result.harmless[key] = company.id_suffix
            continue
        cause = (
            f"The id_suffix of {company.name} is {company.id_suffix}, but its published ids end "
            f"in {before}. Older facts would keep ids that the dimensions no longer have."
        )
        remedy = (
            f"To keep the ids, set id_suffix: {before}. To change them on every day, except in "
            "closed months"
        )
        if before.startswith(_CHANGING):
            cause = f"A change of the ids of {company.name} has begun, and has not finished."
            remedy = "If it is no longer running, finish it"
        at_stake = published.at_stake(table.id for table in tables)
        days = {table: list(published.with_rows(table.id)) for table in tables}
        values = {key: company.id_suffix}
        result.stops.append(Stop(company.name, cause, at_stake, remedy, tables, values, days))
    return result


def _tables_with_ids(lake: Lake, company: Company, published: PublishedDays) -> list[AnyTable]:
    own = (t for t in lake.catalog.tables.values() if t.company is company)
    filled = (t for t in own if t.id.layer is Layer.SILVER and published.with_rows(t.id))
    return [t for t in filled if f"-{company.id_suffix}'" in (lake.catalog.sql(t) or "")]


def _other_stored_suffix(lake: Lake, company: Company, tables: Sequence[AnyTable]) -> str | None:
    """Read the suffix from the ids themselves, in a lake from before the baseline was kept."""
    with lake.warehouse.reader() as session:
        for table in tables:
            stored = session.columns(lake.relation(table)) or {}
            if columns := [n for n in stored if n.endswith("_id") and stored[n] == "STRING"]:
                query = lake.control.sql(
                    "pipeline/guards/other_suffix",
                    relation=lake.relation(table),
                    columns=columns,
                    suffix=company.id_suffix,
                )
                (found,) = session.rows(query)
                if suffix := next(filter(None, found.values()), None):
                    return str(suffix)
    return None
