"""What runs share when they may be on different machines."""

from lavoro_lake.catalog.home import Home
from lavoro_lake.sources.shared_database import SharedDatabase


def shared_database(home: Home) -> SharedDatabase | None:
    setting = home.target.dagster_postgres_url
    return SharedDatabase(setting) if setting else None


def left_on_one_machine(home: Home) -> list[str]:
    """Say what another machine would not see, in a lake whose Dagster storage it can."""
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
