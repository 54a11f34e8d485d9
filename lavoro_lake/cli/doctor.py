"""`lavoro doctor`."""

from collections import Counter
from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.phrases import counted

Companies = Annotated[
    list[str] | None,
    typer.Argument(metavar="[COMPANY]...", help="Whose sources to check. By default, everyone's."),
]


def doctor(companies: Companies = None) -> None:
    """Check the settings, warehouse, bucket and each source, with the remedy for each fault."""
    from lavoro_lake.monitoring.diagnosis import diagnose
    from lavoro_lake.monitoring.diagnosis.remarks import Grade

    lake = open_lake()
    known = lake.settings.companies
    if unknown := [name for name in companies or () if name not in known]:
        raise UsageError(f"lake.yaml has no company {unknown[0]!r}. It has: {', '.join(known)}.")
    grades: Counter[Grade] = Counter()
    for remark in diagnose(lake, companies or ()):
        grades[remark.grade] += 1
        print(remark, flush=True)
    faults = grades[Grade.FAULT] + grades[Grade.SETTING]
    print(f"\n{counted(faults, 'fault')}, {counted(grades[Grade.NOTE], 'note')}.")
    if faults:
        raise typer.Exit(2 if grades[Grade.SETTING] else 1)
