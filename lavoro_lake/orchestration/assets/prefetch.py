"""Keeps the warehouse busy while Dagster stores the events of the commit before."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Commit = TypeVar("_Commit")


def one_ahead(commits: Iterable[_Commit]) -> Iterator[_Commit]:
    """Yield each commit while the next is being made. If stopped, wait for that one to end."""

    def work() -> Generator[_Commit, None, None]:
        yield from commits

    # One thread from start to close, since connections and locks belong to the one that took them.
    steps = work()
    with ThreadPoolExecutor(1) as worker:
        try:
            coming = worker.submit(next, steps, None)
            while (commit := coming.result()) is not None:
                coming = worker.submit(next, steps, None)
                yield commit
        finally:
            worker.submit(steps.close)
