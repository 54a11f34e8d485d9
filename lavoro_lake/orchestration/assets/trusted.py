"""The check `trusted`, which shows each day's status on its asset."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Any

import dagster as dg

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import describe
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.phrases import command, counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.status.command import entry_of
from lavoro_lake.orchestration.assets import markdown
from lavoro_lake.orchestration.assets.check_results import Result
from lavoro_lake.orchestration.assets.links import LABELS, links_of
from lavoro_lake.records.attempt import State
from lavoro_lake.records.ctl.differences import Difference
from lavoro_lake.status.causes import Cause
from lavoro_lake.status.day_status import NOT_LOADED, SEVERITY, DayStatus

TRUSTED = "trusted"
DESCRIPTION = (
    "The day is published and has no doubt, as in ctl.publicacao. Red means held, failed or "
    "different from its source or witness. Yellow is any other doubt. The result gives the next "
    "step."
)
IS_TRUSTED = Result(TRUSTED, True, "The day is trusted.", metadata={"state": str(State.PUBLISHED)})
NOT_DUE = Result(TRUSTED, True, "The day is not due yet, and has no rows that anyone could read.")
_LABELS = ("doubts", "cause", "amount in doubt", "next step", "differences", *LABELS)
_MOST_CAUSES = 5


def untrusted(
    lake: Lake,
    table: AnyTable,
    status: DayStatus,
    causes: Sequence[Cause],
    differences: Sequence[Difference],
) -> Result:
    """Give a day's state and, worst first, each cause with its amount and its next step."""
    causes = sorted(causes, key=lambda cause: -SEVERITY.index(cause.code))[:_MOST_CAUSES]
    origins = {(d.table, d.day) for d in status.doubts if d.code is DoubtCode.DIFFERS}
    differing = [each for each in differences if (each.table, each.day) in origins]
    return _untrusted(
        str(status.state or NOT_LOADED),
        ",".join(status.codes),
        status.worst,
        status.needs_action,
        tuple(cause.behind(table, status) for cause in causes),
        markdown.differences_table(lake.catalog, differing) if differing else "",
    )


@lru_cache(maxsize=4096)  # A cause that many tables share gives them all the same result.
def _untrusted(
    state: str, codes: str, worst: str, is_error: bool, causes: Sequence[Cause], differences: str
) -> Result:
    told = [f"{cause.tables[0].id} {describe(cause.days)}: {cause.message}" for cause in causes]
    links = {label: url for cause in reversed(causes) for label, url in links_of(cause).items()}
    metadata: dict[str, Any] = {
        "state": state,
        "doubts": codes,
        "cause": "\n".join(told),
        "amount in doubt": ", ".join(f"{cause.amount:,.2f}" for cause in causes if cause.amount),
        "next step": "\n".join(dict.fromkeys(entry_of(cause).next_step for cause in causes)),
        # A whole address would make the page too wide.
        **{
            text: dg.MetadataValue.md(f"[Open the launchpad]({url})") for text, url in links.items()
        },
        "differences": differences and dg.MetadataValue.md(differences),
    }
    return Result(
        TRUSTED,
        False,
        " ".join([f"Not trusted: {worst}.", *told[:1]]),
        is_error,
        {label: value for label, value in metadata.items() if value},
        links,
    )


def not_loaded(table: AnyTable, day: date) -> Result:
    metadata = {"state": NOT_LOADED, "next step": command("run", [table.id], [day])}
    return Result(TRUSTED, False, "Not trusted: the day has not been loaded.", metadata=metadata)


def partition_metadata(result: Result, earlier_labels: Collection[str]) -> dict[str, Any]:
    """A partition shows each label's latest value, so those of an earlier cause are cleared."""
    old = [label for label in _LABELS if label in earlier_labels and label not in result.metadata]
    return {"trusted": result.passed, **result.metadata, **dict.fromkeys(old, "none")}


def summary(statuses: Sequence[DayStatus], results: Mapping[date, Result]) -> Result:
    """Speak for the whole table, with the cause and the next step of its worst day.

    Dagster takes a check's colour and its overview from its last result, whatever the day.
    """
    if not statuses:
        return Result(TRUSTED, True, "Every day that was loaded is trusted.")
    worst = max(statuses, key=lambda each: (each.needs_action, SEVERITY.index(each.worst)))
    days, shown = [status.day for status in statuses], results[worst.day]
    text = f"{counted(len(days), 'day is', 'days are')} not trusted: {describe(days)}."
    metadata = {"worst day": str(worst.day), **shown.metadata}
    return replace(shown, description=text, metadata=metadata)
