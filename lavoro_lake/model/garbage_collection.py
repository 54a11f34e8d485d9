"""How often Python looks for reference cycles."""

import atexit
import gc

# Start-up makes a million objects that live to the end. At Python's usual threshold, looking for
# cycles among them takes a fifth of a short command.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def collect_seldom() -> None:
    """For an entry point to call, before it imports anything large."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Nor need they be searched, several times, on the way out.
