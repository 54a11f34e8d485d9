"""Whether a reload has lost rows that the day was published with."""

from datetime import date

from lavoro_lake.model.volume import VolumeLimits
from lavoro_lake.quality.volume.check import SeriesDetails
from lavoro_lake.quality.volume.table_series import TABLE_ROWS
from lavoro_lake.quality.volume.types import VolumeStatus, VolumeVerdict
from lavoro_lake.records.attempt import Attempt, Check

VANISHED = "vanished"


def rows_to_keep(published: Attempt | None) -> int:
    """Return the most rows that the day has had, so that small losses cannot add up unseen."""
    if published is None:
        return 0
    unreleased = (c for c in published.checks if c.name == VANISHED and c.release.by is None)
    found = (check.details.read_as(SeriesDetails) for check in unreleased)
    return max([published.ledger.valid.rows, *(int(d.reference or 0) for d in found if d)])


def check_vanished(day: date, before: int, after: int, limits: VolumeLimits) -> Check:
    """Count bronze rows: a cancelled one is still among them."""
    lost = before - after
    too_many = lost >= limits.fewest_vanished and 100 * lost > limits.drop_percent * before
    held = lost > 0 and (not after or too_many)
    verdict = VolumeVerdict(
        day,
        VolumeStatus.DROP if held else VolumeStatus.NORMAL,
        after,
        before,
        -100 * lost / before if before else None,
        limits.drop_percent,
        note="a referência é o que já estava publicado deste dia",
    )
    summary = "No published row has vanished."
    if lost > 0:
        summary = f"{lost:,} of the day's {before:,} published rows have vanished from the source."
    if held:
        summary += " The earlier load stays published."
    return Check(VANISHED, not held, summary, details=SeriesDetails.of(TABLE_ROWS, verdict))
