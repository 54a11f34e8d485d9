"""What a command prints while its run goes on, and when it ends. All of it on standard error."""

import shutil
import sys
import time
from collections.abc import Sequence
from datetime import date

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import counted
from lavoro_lake.orchestration.assets.report import Listener
from lavoro_lake.pipeline.summary import summarise, warnings_of
from lavoro_lake.records.attempt import Attempt, State

_SECONDS_BETWEEN_LINES = 10  # In a log file. A terminal has one line, which is rewritten.
_ERASE_LINE = "\r\x1b[K"


class RunPrinter(Listener):
    def __init__(self, catalog: Catalog, tables: int | None = None, *, verbose: bool) -> None:
        self.attempts: dict[TableId, dict[date, Attempt]] = {}  # The last one of each day.
        self._catalog = catalog
        self._total = tables
        self._verbose = verbose
        self._notices: list[str] = []
        self._last_line_at = time.monotonic()
        self._rewrites_line = sys.stderr.isatty() and not verbose

    def on_commit(self, attempts: Sequence[Attempt]) -> None:
        table = attempts[0].table
        self.attempts.setdefault(table, {}).update({attempt.day: attempt for attempt in attempts})
        total = f" of {self._total}" if self._total else ""
        line = f"Table {len(self.attempts)}{total}: {table}"
        if self._verbose:
            # A snapshot is taken on one day, so its other days are not worth reporting.
            eventful = [a for a in attempts if a.extracted_at or a.state is not State.PUBLISHED]
            _say(*summarise(self._catalog, eventful or attempts), *warnings_of(attempts))
        elif self._rewrites_line:
            # It ends at the start of the line, so that any other message replaces it.
            width = shutil.get_terminal_size().columns - 1
            print(_ERASE_LINE + line[:width], end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            self._last_line_at = time.monotonic()
            _say(line)

    def on_notice(self, text: str) -> None:
        self._notices.append(text)

    def finish(self, failure: str | None) -> None:
        """Say what was built, and then each thing that needs attention."""
        if self._rewrites_line:
            print(_ERASE_LINE, end="", file=sys.stderr)
        paragraphs = [self._totals(), *self._notices, failure]
        _say("\n\n".join(filter(None, paragraphs)))

    def _totals(self) -> str:
        by_table = [list(days.values()) for days in self.attempts.values()]
        if not by_table:
            return "Nothing was built."
        lines = summarise(self._catalog, (attempt for own in by_table for attempt in own))
        whole = sum(all(attempt.state.is_good for attempt in own) for own in by_table)
        good = [line for line in lines if line.state.is_good]
        rows = {
            layer: sum(line.rows for line in good if line.table.id.layer is layer)
            for layer in dict.fromkeys(line.table.id.layer for line in good)
        }
        text = f"Published {whole} of {counted(len(by_table), 'table')}"
        text += " on every day." if any(len(own) > 1 for own in by_table) else "."
        if rows:
            text += f" Rows: {', '.join(f'{count:,} in {layer}' for layer, count in rows.items())}"
            rejected = sum(line.rejected for line in good)
            text += f"; {rejected:,} rejected." if rejected else "."
        if not self._verbose and (warned := sum(len(warnings_of(own)) for own in by_table)):
            text += f" {counted(warned, 'check warns', 'checks warn')}: see `lavoro status`."
        return text


def _say(*lines: object) -> None:
    print(*lines, sep="\n", file=sys.stderr)
