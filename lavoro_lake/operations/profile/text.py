"""Renders a profile as text, with size limits that make it safe to paste anywhere."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace

from lavoro_lake.model.phrases import counted
from lavoro_lake.model.text_table import text_table
from lavoro_lake.operations.profile.columns import COLUMNS, Profile
from lavoro_lake.quality.privacy import EXAMPLES

BYTES = 32 * 1024


def as_table(profile: Profile) -> str:
    rows = []
    for column in profile.columns:
        cells = [
            column.name,
            column.declared,
            f"{column.inferred} (differs)" if column.differs else column.inferred,
            f"{column.nulls} ({column.nulls / max(1, profile.rows):.0%})",
            column.unreadable or None,
            column.distinct,
            column.minimum,
            column.maximum,
            ", ".join(column.examples),
        ]
        rows.append(["" if cell is None else str(cell) for cell in cells])
    names = ["column", "declared", "inferred", "nulls", "unreadable", "distinct", "min", "max"]
    lines = [f"{profile.name}: {counted(profile.rows, 'row')}", ""]
    lines.append(text_table([*names, "examples"], rows))
    if profile.not_records:
        left_out = counted(profile.not_records, "row")
        lines.append(f"\nLeft out: {left_out} of totals or with shifted cells.")
    if profile.columns_left_out:
        lines.append(f"\n{profile.columns_left_out} more columns. Choose them with --columns.")
    return "\n".join(lines)


def as_json(profile: Profile) -> str:
    return json.dumps(asdict(profile), ensure_ascii=False, indent=1)


def render_within_limits(profile: Profile, render: Callable[[Profile], str]) -> str:
    """Render a profile, dropping examples and then columns until it fits."""
    total = len(profile.columns) + profile.columns_left_out
    count, examples = min(len(profile.columns), COLUMNS), EXAMPLES
    while True:
        columns = [replace(c, examples=c.examples[:examples]) for c in profile.columns[:count]]
        text = render(replace(profile, columns=columns, columns_left_out=total - count))
        if len(text.encode()) < BYTES or not count:
            return text
        count, examples = (count, examples - 1) if examples > 1 else (count - 1, examples)
