"""The version of a lake's format, recorded in its folder and in its bronze folder.

Bronze has a marker of its own because several machines may share it, each with its own folder.
"""

import re
import uuid
from contextlib import suppress

from lavoro_lake.model.errors import UsageError
from lavoro_lake.storage.places import Place

FORMAT_VERSION = 1
MARKER = "lake.format"


class FormatError(UsageError):
    """This version must not touch the lake."""


def require_known_format(folder: Place) -> bool:
    """Refuse a format that this version does not know. Returns whether the folder has a marker."""
    marker = folder / MARKER
    try:
        content = marker.filesystem.cat_file(marker.root)
    except (FileNotFoundError, NotADirectoryError):
        return False  # A lake.yaml written by hand, with nothing loaded yet.
    found = re.search(rb"^format_version: *([1-9]\d{0,8})\s*$", content, re.MULTILINE)
    if not found:
        raise FormatError(
            f"{marker} does not say which format the lake is in. Restore it from a backup. If "
            f"this version wrote the lake, it said `format_version: {FORMAT_VERSION}`."
        )
    if (version := int(found[1])) > FORMAT_VERSION:
        raise FormatError(
            f"{folder} is in format version {version}, written by a newer lavoro_lake; this one "
            f"reads up to version {FORMAT_VERSION}. Nothing was changed. Upgrade lavoro_lake."
        )
    return True


def stamp(folder: Place) -> None:
    """Write the marker, whole or not at all, since another run may be reading it."""
    filesystem, marker = folder.filesystem, (folder / MARKER).root
    content = f"format_version: {FORMAT_VERSION}\n".encode()
    # A folder may be read-only, as in a container. If bronze is, the load itself will say so.
    with suppress(OSError):
        if not folder.is_local:
            filesystem.pipe_file(marker, content)
            return
        draft = f"{marker}.{uuid.uuid4().hex}"
        filesystem.makedirs(folder.root, exist_ok=True)
        filesystem.pipe_file(draft, content)
        filesystem.mv(draft, marker)
