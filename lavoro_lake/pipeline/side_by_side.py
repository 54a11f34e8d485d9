"""Builds several tables at once, each as soon as the tables that it reads are done."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.extension_fields import tables_by_field
from lavoro_lake.records.attempt import Attempt

Commit = list[Attempt]

# After each call to DuckDB or Arrow, a thread may wait this long for Python. The default is 5 ms.
_SWITCH_SECONDS = 0.0005


def side_by_side(
    catalog: Catalog,
    tables: Sequence[AnyTable],
    build: Callable[[AnyTable], Iterable[Commit]],
    width: int,
    alone: Collection[AnyTable] = (),
) -> Iterator[Commit]:
    """Yield the commits as they come, in the caller's thread. A table's follow its inputs'.

    Nothing is built beside a table of `alone`. After an error, or when the caller stops, each table
    under way ends at its next commit.
    """
    queue = _TableQueue(catalog, tables, width, alone)
    news: SimpleQueue[Commit | Future[None]] = SimpleQueue()
    running: dict[Future[None], AnyTable] = {}
    stopped, error = Event(), None

    def work(table: AnyTable) -> None:
        for commit in build(table):
            news.put(commit)
            if stopped.is_set():
                return

    with _switching_threads_often(), ThreadPoolExecutor(width, "build") as workers:

        def start_tables() -> None:
            while not stopped.is_set() and (table := queue.take(running.values())):
                running[started := workers.submit(work, table)] = table
                started.add_done_callback(news.put)

        try:
            start_tables()
            while running:
                if not isinstance(item := news.get(), Future):
                    yield item
                    continue
                queue.done.add(running.pop(item))
                if error := error or item.exception():
                    stopped.set()
                start_tables()
        finally:
            stopped.set()
    if error:
        raise error


@contextmanager
def _switching_threads_often() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class _TableQueue:
    def __init__(
        self, catalog: Catalog, tables: Sequence[AnyTable], width: int, alone: Collection[AnyTable]
    ) -> None:
        needs = _needs(catalog)
        self._waiting = {table: needs[table].intersection(tables) for table in tables}
        self._width, self._alone = width, set(alone)
        self.done: set[AnyTable] = set()

    def take(self, running: Collection[AnyTable]) -> AnyTable | None:
        """Take the first table that may start now, if there is one."""
        if len(running) >= self._width or not self._alone.isdisjoint(running):
            return None
        connections = Counter(table.owner.name for table in running if _connects(table))
        for table, needs in self._waiting.items():
            if _connects(table) and connections[table.owner.name] >= table.owner.max_connections:
                continue
            if needs <= self.done and not (running and table in self._alone):
                del self._waiting[table]
                return table
        return None


def _connects(table: AnyTable) -> bool:
    return bool(table.declaration.reads_database or table.declaration.reads_python)


def _needs(catalog: Catalog) -> dict[AnyTable, set[AnyTable]]:
    """Find all that is upstream of each table: a view outside the run still shows its inputs."""
    # Whether an extension's field is misspelt is judged on the loads of every company.
    alike: dict[AnyTable, set[AnyTable]] = {}
    for tables in tables_by_field(catalog).values():
        for table in tables:
            alike.setdefault(table, set()).update(tables)
    needs: dict[AnyTable, set[AnyTable]] = {}
    for table in catalog.tables.values():
        inputs = {read.table for read in table.inputs}
        needs[table] = inputs.union(*(needs[each] | alike.get(each, set()) for each in inputs))
    return needs
