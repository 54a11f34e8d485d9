"""Keeps what sensors and schedules log, which each tick shows under `View logs`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

# Private. The stock class starts four processes for each run, to copy an output that is empty.
from dagster._core.storage.compute_log_manager import CapturedLogContext, ComputeIOType
from dagster._core.storage.local_compute_log_manager import LocalComputeLogManager

_SECONDS_KEPT = 7 * 24 * 3600  # As long as Dagster keeps a sensor's skipped ticks.


class TickLogFiles(LocalComputeLogManager):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def capture_logs(self, log_key: Sequence[str]) -> Iterator[CapturedLogContext]:
        """Capture nothing: a run logs through its events."""
        yield CapturedLogContext(log_key)

    @contextmanager
    def open_log_stream(
        self, log_key: Sequence[str], io_type: ComputeIOType
    ) -> Iterator[IO[Any] | None]:
        """Also delete the logs of the same sensor's old ticks."""
        for file in Path(self.get_captured_local_path(log_key, "err")).parent.glob("*.err"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _SECONDS_KEPT:
                    file.unlink()
        with super().open_log_stream(log_key, io_type) as stream:
            yield stream
