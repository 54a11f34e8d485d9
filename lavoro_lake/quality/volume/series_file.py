"""Reads a daily series from a file, for a backtest."""

from datetime import date
from pathlib import Path

from lavoro_lake.model import audit_columns
from lavoro_lake.model.errors import SourceError, UsageError
from lavoro_lake.quality.volume import Observation
from lavoro_lake.sources.files import MissingColumnsError, read_file

_SHAPE = "Give a CSV with the header data,linhas and one line a day, such as 2026-03-02,3150."
_YEARS = range(1900, 2200)


def read_series(path: Path) -> list[Observation]:

    if not path.is_file():
        raise UsageError(f"{path} is not a file. {_SHAPE}")
    columns = {"data": "DATE", "linhas": "NUMERIC"}
    try:
        file = read_file(path, path.name, columns, timezone="America/Sao_Paulo")
        rows = [row for batch in file.batches() for row in batch.to_pylist()]
    except MissingColumnsError as error:
        raise UsageError(f"{path.name} lacks {' and '.join(error.columns)}. {_SHAPE}") from error
    except SourceError as error:
        # The error's advice may name a setting of lake.yaml, which a backtest does not read.
        cause = str(error).partition(". Set `")[0].rstrip(".")
        raise UsageError(f"{cause}. {_SHAPE}") from error
    observations: dict[date, Observation] = {}
    for row in rows:
        where = f"{path.name}, line {row[audit_columns.ROW]}"
        day, count = (row.get(audit_columns.typed_column_of(name), row[name]) for name in columns)
        if row[audit_columns.ANOMALY]:
            raise UsageError(f"{where}: cannot read {row[audit_columns.ANOMALY_VALUE]!r}. {_SHAPE}")
        if day is None or day.year not in _YEARS:
            raise UsageError(f"{where}: the date is empty or implausible. {_SHAPE}")
        if count is None:
            continue  # A missing count is not a count of zero.
        if count < 0:
            raise UsageError(f"{where}: linhas is negative. Give each day's count of rows.")
        if day in observations:
            raise UsageError(f"{where}: {day} comes twice. Sum each day into one line.")
        observations[day] = Observation(day, count)
    if not observations:
        raise UsageError(f"{path.name} has no days. {_SHAPE}")
    return list(observations.values())
