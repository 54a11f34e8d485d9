"""A result for every check that a table declares. Dagster shows a check without one as failed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assets.markdown import code
from lavoro_lake.pipeline.kinds import builder_of
from lavoro_lake.quality.days.rules_check import BrokenDayRule, BrokenRowRule, RulesDetails
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.records.ctl.check_columns import facts_of


@dataclass(frozen=True)
class Result:
    name: str
    passed: bool
    description: str
    # Red, and not yellow. Never on a pass: Dagster would colour an older failed day by it.
    is_error: bool = False
    metadata: Mapping[str, Any] = field(default_factory=dict)
    links: Mapping[str, str] = field(default_factory=dict)  # Addresses, by what they do.


@lru_cache(maxsize=4096)
def declared_checks(catalog: Catalog, table: AnyTable) -> Mapping[str, str]:
    """Name and explain the checks that judge the table's rows."""
    return builder_of(table).check_descriptions(catalog, table)


def results_of(catalog: Catalog, table: AnyTable, attempt: Attempt | None) -> list[Result]:
    """Give the results of a day's last attempt, if it has had one."""
    ran = {check.name: check for check in attempt.checks} if attempt else {}
    return [
        _result(ran[name]) if name in ran else _not_run(name, attempt)
        for name in declared_checks(catalog, table)
    ]


def _result(check: Check) -> Result:
    metadata = {
        label: dg.MetadataValue.json(value) if isinstance(value, dict | list) else value
        for label, value in facts_of(check).items()
        if label != "reason"  # The description again, in Portuguese, for alerts.
    }
    if (rules := check.details.read_as(RulesDetails)) and rules.broken_rules:
        text = "\n\n".join(map(_explained, rules.broken_rules))
        metadata["broken rules"] = dg.MetadataValue.md(text)
    return Result(check.name, check.passed, check.summary, check.holds, metadata)


def _not_run(name: str, attempt: Attempt | None) -> Result:
    """It passes, since it found nothing. Whether the day can be used is for `trusted` to say."""
    if attempt is None:
        return Result(name, True, "Nothing to check: the day has not been loaded.")
    why = "it does not apply to this day" if attempt.state.is_good else "the day was not built"
    return Result(name, True, f"Not judged: {why}. {attempt.message}".strip())


def _explained(result: BrokenRowRule | BrokenDayRule) -> str:
    expected = f"Expected: {code(result.description)}"
    if isinstance(result, BrokenDayRule):
        return f"**{result.rule}** ({result.action}): {code(result.finding)}. {expected}"
    lines = [
        f"**{result.rule}** ({result.action}): broken by {counted(result.rows, 'row')}. {expected}"
    ]
    if result.examples:
        lines.append(f"Examples: {', '.join(map(code, result.examples))}")
    return "\n\n".join([*lines, f"```sql\n{result.query}\n```"])
