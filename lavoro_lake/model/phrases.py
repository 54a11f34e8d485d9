"""Builds the parts of messages: counts, commands to type, and printable values."""

from collections.abc import Collection, Iterable
from datetime import date


def counted(number: int, one: str, many: str | None = None) -> str:
    """Write a number with its noun, as in `1 row` or `2 rows`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def command(verb: str, names: Iterable[object], days: Collection[date], *flags: str) -> str:
    """Write the command that covers these days. With no names, it covers the whole lake."""
    first, last = min(days), max(days)
    until = [f"--to {last}"] if last > first else []
    return " ".join(["lavoro", verb, *map(str, names), f"--from {first}", *until, *flags])


def printable(text: str) -> str:
    """Escape control characters, so that a value cannot move the cursor or colour the terminal."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)
