"""Pieces of the messages that engineers read."""

from collections.abc import Collection, Iterable
from datetime import date


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def command(verb: str, names: Iterable[object], days: Collection[date], *flags: str) -> str:
    """Spell a command over the range that holds these days. With no names, it takes the lake."""
    first, last = min(days), max(days)
    until = [f"--to {last}"] if last > first else []
    return " ".join(["lavoro", verb, *map(str, names), f"--from {first}", *until, *flags])


def printable(text: str) -> str:
    """Keep a value from moving the cursor or colouring the terminal."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)
