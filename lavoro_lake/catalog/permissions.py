"""Keeps a new lake, which will hold personal data, from the machine's other users.

Folders are closed, not each file: whatever any library writes inside them is then covered.
"""

import logging
import os
import stat
from contextlib import suppress
from pathlib import Path

from lavoro_lake.catalog.formats import MARKER
from lavoro_lake.catalog.home import Home

log = logging.getLogger(__name__)


def protect_new_lake(home: Home) -> None:
    """Close the folders of a lake that has never run. Call it before writing any data."""
    outside = outside_home(home, home.target.bronze)
    if outside and not outside.exists():
        make_private(outside)
    if is_new(home):
        for folder in filter(None, (home.path, outside)):
            make_private(folder)


def is_new(home: Home) -> bool:
    """`lake.format` beside the settings does not tell, since it comes with a git clone."""
    bronze = _on_disk(home, home.target.bronze)
    loads = bronze / MARKER if bronze else home.path / "lake.duckdb"
    return not loads.exists() and not (home.path / "dagster").exists()


def make_private(folder: Path) -> None:
    """Create a folder, or close one that exists. An error is left to whoever writes in it."""
    with suppress(OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        is_shared = folder.exists() and _is_shared(folder)
        folder.mkdir(exist_ok=True)
        if not is_open(folder):
            return
        # A folder with the setgid bit was made for a team, which keeps its access.
        mode = stat.S_IMODE(folder.stat().st_mode)
        closed = stat.S_IRWXO if mode & stat.S_ISGID else stat.S_IRWXO | stat.S_IRWXG
        if not is_shared:
            folder.chmod(mode & ~closed)
            return
        os.umask(os.umask(0o077) | closed)
        log.warning(
            "%s is shared with other users, so it stays open, and only the files that this "
            "command creates are private. Give the lake a folder of its own.",
            folder,
        )


def is_open(folder: Path) -> bool:
    """Tell whether every user may enter the folder. Windows has no such bits."""
    return os.name == "posix" and folder.is_dir() and bool(folder.stat().st_mode & stat.S_IXOTH)


def outside_home(home: Home, place: str) -> Path | None:
    """Return a folder setting's path, if it is on disk and the lake's folder does not cover it."""
    path = _on_disk(home, place)
    return path if path and not path.is_relative_to(home.path.resolve()) else None


def _on_disk(home: Home, place: str) -> Path | None:
    return None if "://" in place else Path(home.locate(place)).resolve()


def _is_shared(folder: Path) -> bool:
    """Tell whether closing it would lock others out of their own files, as with /tmp."""
    if os.name != "posix":
        return False
    owners = {path.lstat().st_uid for path in (folder, *folder.iterdir())}
    return bool(folder.stat().st_mode & stat.S_ISVTX) or not owners <= {os.geteuid()}
