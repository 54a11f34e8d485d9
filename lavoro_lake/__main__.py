"""The `lavoro` process."""

import gc

from lavoro_lake import cli
from lavoro_lake.model.collector import collect_seldom


def main() -> None:
    collect_seldom()
    try:
        cli.main()
    finally:
        gc.freeze()  # Nor need they be taken apart, one by one, on the way out.


if __name__ == "__main__":
    main()
