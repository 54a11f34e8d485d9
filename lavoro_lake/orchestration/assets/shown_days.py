"""Notes, in Dagster's storage, of the days that it does not show as plainly trusted."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import dagster as dg
from pydantic import TypeAdapter

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.orchestration.assets.check_results import Result
from lavoro_lake.orchestration.assets.specs import key_of

_KEY = "lavoro/shown_days"


@dataclass(frozen=True, slots=True)  # There may be one for every day of every table.
class ShownDay:
    digest: str  # Of its result for `trusted`. Empty if what Dagster shows is not known.
    labels: tuple[str, ...] = ()  # Those that its partition's metadata has.
    checks: tuple[str, ...] = ()  # Its other checks that must be reported with its next change.

    @classmethod
    def of(cls, result: Result, failed_checks: Sequence[str] = ()) -> Self:
        digest = hashlib.sha256(repr(result).encode()).hexdigest()[:8]
        return cls(digest=digest, labels=tuple(result.metadata), checks=tuple(failed_checks))


ShownDays = dict[str, dict[date, ShownDay]]  # By table.
_STORED = TypeAdapter(ShownDays)


def read_shown_days(instance: dg.DagsterInstance, catalog: Catalog) -> ShownDays:
    """Leave out an asset that was wiped, which has lost the observations of its days."""
    stored = instance.daemon_cursor_storage.get_cursor_values({_KEY}).get(_KEY, "{}")
    shown = _STORED.validate_json(stored)
    for table in catalog.tables:
        is_observed = any(day.labels for day in shown.get(str(table), {}).values())
        if is_observed and not instance.fetch_observations(key_of(table), limit=1).records:
            del shown[str(table)]
    return shown


def write_shown_days(instance: dg.DagsterInstance, shown: ShownDays) -> None:
    stored = _STORED.dump_json({table: days for table, days in shown.items() if days})
    instance.daemon_cursor_storage.set_cursor_values({_KEY: stored.decode()})
