"""Errors that a user can fix. Each message gives the cause and the fix, and holds no secret."""


class LakeError(Exception):
    """An error that is shown as its message alone, never as a traceback."""


class UsageError(LakeError):
    """The command, the settings or a declaration is wrong: running it again cannot help."""


class SourceError(LakeError):
    """A database or a dropped file could not be read completely."""


class WarehouseError(LakeError):
    """The warehouse could not be reached, or refused a statement."""


class StorageError(LakeError):
    """A folder or a bucket could not be reached, or refused a request."""
