"""`lavoro doctor`: checks the lake's settings and connections."""

from collections import Counter
from dataclasses import astuple
from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, FormatOption, write_rows
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.phrases import counted

Companies = Annotated[
    list[str] | None,
    typer.Argument(metavar="[COMPANY]...", help="The companies to check. By default, all."),
]


def doctor(companies: Companies = None, format: FormatOption = Format.TABLE) -> None:
    """Check the settings, warehouse, bucket and each source, and say how to fix each problem."""
    from lavoro_lake.operations.doctor.command import diagnose
    from lavoro_lake.operations.doctor.diagnosis import DiagnosisLevel

    lake = open_lake()
    known = lake.settings.companies
    if unknown := [name for name in companies or () if name not in known]:
        raise UsageError(f"lake.yaml has no company {unknown[0]!r}. It has: {', '.join(known)}.")
    found = []
    for diagnosis in diagnose(lake, companies or ()):
        found.append(diagnosis)
        if format is Format.TABLE:
            print(diagnosis, flush=True)
    levels = Counter(diagnosis.level for diagnosis in found)
    faults = levels[DiagnosisLevel.FAULT] + levels[DiagnosisLevel.SETTING]
    if format is not Format.TABLE:
        write_rows(("level", "subject", "text"), map(astuple, found), format)
    else:
        print(f"\n{counted(faults, 'fault')}, {counted(levels[DiagnosisLevel.NOTE], 'note')}.")
    if faults:
        raise typer.Exit(2 if levels[DiagnosisLevel.SETTING] else 1)
