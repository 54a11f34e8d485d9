"""Finds the companies whose `first_day` or `last_day` has moved past days that have rows."""

from collections.abc import Mapping

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.settings import Company
from lavoro_lake.pipeline.guards.stop import GuardResult, PublishedDays, Stop


def check_company_days(
    lake: Lake, baseline: Mapping[str, str], published: PublishedDays
) -> GuardResult:
    result = GuardResult()
    for company in lake.settings.companies.values():
        key, days = f"days {company.name}", f"{company.first_day} {company.last_day}"
        if baseline.get(key) == days:
            continue
        # With no earlier value, nothing shows that the days were left out by a recent edit.
        if key in baseline and (stop := _stop(lake, company, published, {key: days})):
            result.stops.append(stop)
        else:
            result.harmless[key] = days
    return result


def _stop(
    lake: Lake, company: Company, published: PublishedDays, values: dict[str, str]
) -> Stop | None:
    own = [table for table in lake.catalog.tables.values() if table.company is company]
    silver = (table.id for table in own if table.id.layer is Layer.SILVER)
    if at_stake := published.at_stake(silver, lambda day: not company.is_active(day)):
        return Stop(
            company.name,
            f"The first_day and last_day of {company.name} leave out published days, whose rows "
            "would be erased from gold.",
            at_stake,
            "To keep them, correct the date in lake.yaml. To erase them on purpose",
            own,
            values,
        )
    return None
