"""A day's verdicts, as the check that people and alerts read."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Self

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.quality.volume.table_series import TABLE_ROWS, SeriesKey
from lavoro_lake.quality.volume.types import Measure, VolumeStatus, VolumeVerdict
from lavoro_lake.records.attempt import Check, Finding
from lavoro_lake.records.check_details import Details

VOLUME = "volume"
_LISTED = 50
_NAMED = 5


class SeriesDetails(Details):
    """The verdict on one series: the rows or the amount, of the table or of a branch."""

    branch: str | None = None
    direction: VolumeStatus
    measure: Measure
    observed: float
    reference: float | None = None
    deviation: float | None = None
    limit: float | None = None
    days_compared: tuple[date, ...]
    reason: str

    @classmethod
    def of(cls, key: SeriesKey, verdict: VolumeVerdict) -> Self:
        def rounded(value: float | Decimal | None) -> float | None:
            return None if value is None else round(float(value), 2)

        return cls(
            branch=key.branch,
            direction=verdict.status,
            measure=key.measure,
            observed=round(float(verdict.observed), 2),
            reference=rounded(verdict.reference),
            deviation=rounded(verdict.deviation),
            limit=rounded(verdict.limit),
            days_compared=tuple(verdict.compared),
            reason=verdict.reason,
        )


class FlaggedVolumeDetails(SeriesDetails):
    """A volume check that failed. The inherited fields describe its most urgent series."""

    findings: tuple[SeriesDetails, ...]  # The flagged series of the table as a whole.
    branches: tuple[SeriesDetails, ...]  # Those of its branches, most urgent first. May be cut.
    branches_flagged: int


def check_volume(verdicts: Mapping[SeriesKey, VolumeVerdict], *, may_hold: bool) -> Check:
    """Only a drop in the table's own rows holds the day."""
    rows = verdicts[TABLE_ROWS]
    flagged = sorted((pair for pair in verdicts.items() if pair[1].flagged), key=_urgency)
    if not flagged:
        details = SeriesDetails.of(TABLE_ROWS, rows)
        return Check(VOLUME, True, _words(TABLE_ROWS, rows), blocking=False, details=details)
    own = [pair for pair in flagged if pair[0].branch is None]
    branches = [pair for pair in flagged if pair[0].branch is not None]
    names = list(dict.fromkeys(str(key.branch) for key, _ in branches))
    sentences = [_words(*pair) for pair in own or branches[:1]]
    if names and (own or len(names) > 1):
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        sentences.append(f"Branches flagged: {', '.join(names[:_NAMED])}{more}.")
    details = FlaggedVolumeDetails(
        **dict(SeriesDetails.of(*flagged[0])),
        findings=tuple(SeriesDetails.of(*pair) for pair in own),
        branches=tuple(SeriesDetails.of(*pair) for pair in branches[:_LISTED]),
        branches_flagged=len(names),
    )
    holds = may_hold and rows.status is VolumeStatus.DROP
    findings = (_finding(own or branches[:1], len(names)),)
    return Check(VOLUME, False, " ".join(sentences), holds, details, findings)


def _finding(flagged: Sequence[tuple[SeriesKey, VolumeVerdict]], branches: int) -> Finding:
    """The amount is the day's less the expected one, where the amount itself was flagged."""
    key, verdict = flagged[0]
    what = "linhas" if key.measure is Measure.ROWS else "valor"
    where = "" if key.branch is None else f" na filial {key.branch}"
    where += f" e em mais {branches - 1}" if where and branches > 1 else ""
    gaps = (
        Decimal(f"{each.observed - (each.reference or 0):.2f}")
        for series, each in flagged
        if series.measure is not Measure.ROWS
    )
    cause = f"Volume atípico, em {what}{where}. {verdict.reason}"
    return Finding(DoubtCode.UNUSUAL_VOLUME, cause, next(gaps, None))


def _urgency(pair: tuple[SeriesKey, VolumeVerdict]) -> tuple[bool, bool, bool, float]:
    key, verdict = pair
    gap = abs(verdict.observed - (verdict.reference or 0))
    return (
        verdict.status is VolumeStatus.SPIKE,
        key.branch is not None,
        key.measure != Measure.ROWS,
        -gap,
    )


def _words(key: SeriesKey, verdict: VolumeVerdict) -> str:
    spell = "{:,.0f} rows" if key.measure is Measure.ROWS else "an amount of {:,.2f}"
    subject = "The day" if key.branch is None else f"Branch {key.branch}"
    text = f"{subject} has {spell.format(verdict.observed)}"
    if verdict.status is VolumeStatus.NO_REFERENCE:
        return f"{text}, and too few days like it to be judged by."
    if verdict.deviation is None:
        return f"{text}; days like it are usually empty."
    side = "below" if verdict.deviation < 0 else "above"
    limit = "" if verdict.limit is None else f" (limit {verdict.limit:.1f}%)"
    reference = spell.format(verdict.reference).removeprefix("an amount of ")
    return f"{text}, {abs(verdict.deviation):.1f}% {side} the reference of {reference}{limit}."
