"""The storage that runs share when they may be on different machines."""

from lavoro_lake.catalog.home import Home
from lavoro_lake.storage.shared_database import SharedDatabase


def shared_database(home: Home) -> SharedDatabase | None:
    setting = home.target.dagster_postgres_url
    return SharedDatabase(setting) if setting else None


def local_storage_warnings(home: Home) -> list[str]:
    """Warn of each thing that stays on one machine although Dagster's storage is shared."""
    target = home.target
    if not target.dagster_postgres_url:
        return []
    local = []
    if home.warehouse_kind == "duckdb":
        local.append(("the warehouse is a DuckDB file", "set warehouse to bigquery"))
    for setting, place in {"bronze": target.bronze, "drop_folder": target.drop_folder}.items():
        if "://" not in place or place.startswith("file://"):
            local.append((f"{setting} is a local folder", f"move {setting} to gs://"))
    return [
        f"Dagster's storage is shared, but {what}, which runs on other machines cannot see. "
        f"Keep every run on this machine, or {remedy}."
        for what, remedy in local
    ]
