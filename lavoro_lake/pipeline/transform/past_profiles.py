"""Reads and writes the profiles that `ctl.medicoes` keeps beside each day's volume."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from lavoro_lake.lake import Lake
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.transform.profiles import defer_profiles
from lavoro_lake.quality.values.check import with_unjudged
from lavoro_lake.quality.values.history import FEWEST_DAYS, REMEMBERED_DAYS, ProfiledDay
from lavoro_lake.quality.values.profile import DayProfile
from lavoro_lake.quality.volume import SeriesMark
from lavoro_lake.quality.volume.table_series import TABLE_MEMORY
from lavoro_lake.warehouse.interface import Session

_AHEAD = timedelta(35)  # A day may be a copy of a later one, or be judged by later ones.


@dataclass(frozen=True)
class PastProfiles:
    days: dict[date, ProfiledDay]
    # The rows of each published day that has no profile: it is older than the check, or it was off.
    unprofiled: dict[date, int]
    trusted: set[date]  # The published days that were whole, and in no doubt for their values.

    def to_judge_from(self, first: date) -> list[date]:
        """Choose the days to profile from their rows, while too few have a profile."""
        if sum(each.is_trusted and day < first for day, each in self.days.items()) >= FEWEST_DAYS:
            return []
        return sorted(day for day in self.unprofiled if day < first)[-3 * FEWEST_DAYS :]

    def completed(
        self, lake: Lake, session: Session, table: AnyTable, days: Collection[date]
    ) -> dict[date, ProfiledDay]:
        """Return the profiles, with those of these days taken from their published rows."""
        rows = {day: self.unprofiled[day] for day in days}
        profiles = defer_profiles(lake, session, table, rows, None)() if rows else {}
        return with_unjudged(self.days, profiles)


def defer_past(
    lake: Lake, session: Session, table: AnyTable, first: date, last: date
) -> Callable[[], PastProfiles]:
    query = lake.control.sql(
        "pipeline/transform/past_profiles",
        table=table.id,
        since=first - TABLE_MEMORY,
        first=first,
        last=last + _AHEAD,
        flagged=SeriesMark.FLAGGED.value,
        kept=REMEMBERED_DAYS,
    )
    result = session.defer(query)

    def read() -> PastProfiles:
        past = PastProfiles({}, {}, set())
        for row in result.rows:
            day, mark = row["data_particao"], row["perfil_situacao"]
            is_trusted = mark != SeriesMark.FLAGGED
            if row["perfil"]:
                profile, is_new = DayProfile.from_json(row["perfil"]), mark == SeriesMark.NEW_NORMAL
                overlap = row["perfil_repeticao"]
                past.days[day] = ProfiledDay(day, profile, is_trusted, is_new, overlap)
            if is_trusted and row["publicado_flag"]:
                past.trusted.add(day)
                past.unprofiled.update({} if row["perfil"] else {day: row["linhas"]})
        return past

    return read


def profile_columns(day: ProfiledDay) -> dict[str, Any]:
    mark = SeriesMark.NEW_NORMAL if day.is_new_normal else SeriesMark.PASSED
    return {
        "perfil": day.profile.to_json() if day.profile.rows else None,
        "perfil_situacao": (mark if day.is_trusted else SeriesMark.FLAGGED).value,
        "perfil_repeticao": day.overlap,
    }
