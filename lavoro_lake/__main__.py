"""The `lavoro` process."""

import gc

from lavoro_lake import cli

# Start-up makes a million objects that live to the end. At Python's usual threshold, looking for
# cycles among them takes a fifth of a short command.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        cli.main()
    finally:
        gc.freeze()  # Nor need they be taken apart, one by one, on the way out.


if __name__ == "__main__":
    main()
