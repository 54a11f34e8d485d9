"""The `lavoro` process."""

from lavoro_lake import cli
from lavoro_lake.model.collector import collect_seldom


def main() -> None:
    collect_seldom()
    cli.main()


if __name__ == "__main__":
    main()
