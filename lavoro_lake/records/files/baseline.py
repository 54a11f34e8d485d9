"""The settings that the published days were built with, kept beside bronze. It holds no secret."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from lavoro_lake.model.days import now
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.manifest import Stored, new_id

FOLDER = TableId(Layer.BRONZE, "ctl", "_baseline")


class BaselineUpdate(Stored):
    """Each file has only the values that changed, so two runs cannot undo each other."""

    format_version: Literal[1] = 1
    values: dict[str, str]
    recorded_at: datetime
    run_id: str
    # Only for a change that a person had to accept.
    by: str | None = None
    reason: str | None = None


def read_baseline(store: BronzeStore) -> dict[str, str]:
    updates = (store.read_manifest(BaselineUpdate, path) for path in store.manifest_paths(FOLDER))
    return merged(update.values for update in updates)


def update_baseline(
    store: BronzeStore,
    values: dict[str, str],
    run_id: str,
    *,
    by: str | None = None,
    reason: str | None = None,
) -> None:
    update = BaselineUpdate(values=values, recorded_at=now(), run_id=run_id, by=by, reason=reason)
    # Numbered, because the clocks of two machines may disagree.
    number = len(store.manifest_paths(FOLDER)) + 1
    store.write_manifest(FOLDER, f"{number:06}_{new_id(update.recorded_at)}", update)


def merged(updates: Iterable[dict[str, str]]) -> dict[str, str]:
    return {key: value for values in updates for key, value in values.items()}
