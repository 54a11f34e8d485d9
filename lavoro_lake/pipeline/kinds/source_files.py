"""A bronze table loaded from the files in its drop folder."""

from collections.abc import Iterator, Sequence
from datetime import date

from lavoro_lake.lake import Run
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.build import BronzeBuilder
from lavoro_lake.pipeline.bronze.file_loads import receive_files
from lavoro_lake.pipeline.bronze.load_result import LoadResult


class FilesBuilder(BronzeBuilder):
    @classmethod
    def load(cls, run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[LoadResult]:
        return receive_files(run, table, days)
