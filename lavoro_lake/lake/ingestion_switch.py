"""The switch that stops ingestion. It is read on each use, so Dagster needs no reload."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lavoro_lake.catalog.home import SETTINGS_FILE, open_home
from lavoro_lake.lake import Lake
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.storage.places import Place

_WHOLE_LAKE = "_lake"  # No company can have this name.


@dataclass(frozen=True)
class Switch:
    off: Mapping[str, str]  # Each stopped company, and the notice that says so.
    is_all_off: bool  # No company is left running.

    def notice(self, table: AnyTable) -> str | None:
        if self.is_all_off and table.declaration.has_seed:
            return next(iter(self.off.values()), None)
        is_ingestion = table.id.layer is Layer.BRONZE
        return self.off.get(table.owner.name) if is_ingestion else None

    def split(self, tables: Sequence[AnyTable]) -> tuple[list[AnyTable], list[str]]:
        """Return the tables that still run, inputs first, and the notices for those that do not.

        A table is also left out when all its inputs in this run are, since it would get nothing
        new.
        """
        running: list[AnyTable] = []
        for table in tables:
            chosen = [read.table for read in table.inputs if read.table in tables]
            daily = [read for read in table.daily_inputs if read in chosen] or chosen
            if not self.notice(table) and (not daily or any(read in running for read in daily)):
                running.append(table)
        return running, list(dict.fromkeys(filter(None, map(self.notice, tables))))


def read_switch(lake: Lake) -> Switch:
    home = lake.home
    settings = open_home(home.path).settings if home.exists else home.settings
    folder = _folder(lake)
    reasons = {
        path.rpartition("/")[2]: folder.filesystem.cat_file(path).decode(errors="replace").strip()
        for path in folder.files()
    }
    whole = _notice(None, settings.ingestion, reasons.get(_WHOLE_LAKE))
    notices = {
        name: whole or _notice(name, settings.companies.get(name, own).ingestion, reasons.get(name))
        for name, own in home.settings.companies.items()
    }
    return Switch({name: text for name, text in notices.items() if text}, all(notices.values()))


def switch_off(lake: Lake, company: str | None, reason: str) -> None:
    marker = _marker(lake, company)
    if marker.is_local:
        marker.filesystem.makedirs(_folder(lake).root, exist_ok=True)
    marker.filesystem.pipe_file(marker.root, scrub(reason).encode())


def switch_on(lake: Lake, company: str | None) -> None:
    marker = _marker(lake, company)
    with suppress(FileNotFoundError):
        marker.filesystem.rm_file(marker.root)


def _folder(lake: Lake) -> Place:
    """Return the switch's folder. It is beside bronze, which all the lake's machines share."""
    return lake.place(lake.home.target.bronze) / f"_ingestion_off_{lake.home.environment}"


def _marker(lake: Lake, company: str | None) -> Place:
    if company is not None and company not in lake.settings.companies:
        known = ", ".join(lake.settings.companies)
        raise UsageError(f"{SETTINGS_FILE} has no company {company!r}. It has: {known}.")
    return _folder(lake) / (company or _WHOLE_LAKE)


def _notice(company: str | None, enabled: bool, reason: str | None) -> str | None:
    stopped = f"Ingestion is switched off for {company or 'the whole lake'}"
    if not enabled:
        setting = f"companies.{company}.ingestion" if company else "ingestion"
        return f"{stopped}. Set {setting}: true in {SETTINGS_FILE} to resume it."
    if reason is None:
        return None
    command = "lavoro ingestion on" + (f" --company {company}" if company else "")
    return f"{stopped}{f' ({reason})' if reason else ''}. `{command}` resumes it."
