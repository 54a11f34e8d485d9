"""Checks written in Python, run by pandera on one pandas batch at a time."""

from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa

from lavoro_lake.model.errors import UsageError
from lavoro_lake.quality.rows.rules import RowRule

POSITION = "_position"


def failing_rows(batches: Iterable[pa.RecordBatch], rules: Mapping[str, RowRule]) -> pa.Table:
    """Return the position of each row that breaks a rule, with a flag for each rule."""
    schema = pa.schema({POSITION: pa.int64()} | dict.fromkeys(rules, pa.bool_()))
    found = [schema.empty_table()]
    for batch in filter(len, batches):
        frame = batch.to_pandas(types_mapper=_dtype)
        flags = pd.DataFrame({flag: _broken(frame, rule) for flag, rule in rules.items()})
        broken = flags.assign(**{POSITION: frame[POSITION]})[flags.any(axis="columns")]
        found.append(pa.Table.from_pandas(broken, schema, preserve_index=False))
    return pa.concat_tables(found).replace_schema_metadata()


def _dtype(kind: pa.DataType) -> object:
    """Choose a pandas type. Numbers get pandas' own, since Arrow's lack `%` and other operators."""
    if pa.types.is_integer(kind):
        return pd.Int64Dtype()
    return pd.Float64Dtype() if pa.types.is_floating(kind) else pd.ArrowDtype(kind)


def _broken(frame: pd.DataFrame, rule: RowRule) -> pd.Series:
    assert rule.python is not None
    try:
        passed = rule.python(frame, rule.column).check_output
    except Exception as error:  # noqa: BLE001 - the user's own code; its message may quote a row
        raise UsageError(
            f"The check {rule.name} raised {type(error).__name__}. It is given pandas columns "
            "with nullable or Arrow types; correct it in the table's contract."
        ) from None
    if not isinstance(passed, pd.Series):
        raise UsageError(
            f"The check {rule.name} must give one boolean for each row. It sees the rows a batch "
            "at a time, so one result for all rows would depend on where batches end."
        )
    # pandera leaves out the rows whose value is missing.
    return ~passed.astype("boolean").reindex(frame.index).fillna(True).astype(bool)
