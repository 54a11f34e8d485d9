"""The entry point of the `lavoro` command."""

from lavoro_lake import cli
from lavoro_lake.model.garbage_collection import reduce_garbage_collection


def main() -> None:
    reduce_garbage_collection()
    cli.main()


if __name__ == "__main__":
    main()
