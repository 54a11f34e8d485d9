"""Opens the lake that a command works on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lavoro_lake.lake import Lake


def open_lake() -> "Lake":
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import open_home
    from lavoro_lake.lake import Lake

    return Lake(Catalog(open_home()))


def has_lake() -> bool:
    from lavoro_lake.catalog.home import SETTINGS_FILE, home_path

    return (home_path() / SETTINGS_FILE).is_file()
