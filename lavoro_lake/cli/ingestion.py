"""`lavoro ingestion`: stops or resumes the reading of sources."""

from enum import StrEnum
from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, FormatOption, write_rows


class Position(StrEnum):
    ON = "on"
    OFF = "off"


def ingestion(
    position: Annotated[Position | None, typer.Argument(help="Omit it to show the state.")] = None,
    company: Annotated[str | None, typer.Option(help="By default, the whole lake.")] = None,
    reason: Annotated[str, typer.Option(help="Shown where a run would have started.")] = "",
    format: FormatOption = Format.TABLE,
) -> None:
    """Stop or resume the reading of sources. Published days stay as they are."""
    from lavoro_lake.lake.ingestion_switch import read_switch, switch_off, switch_on

    lake = open_lake()
    if position is Position.OFF:
        switch_off(lake, company, reason)
    elif position is Position.ON:
        switch_on(lake, company)
    off = read_switch(lake).off
    if format is Format.TABLE:
        print("\n".join(dict.fromkeys(off.values())) or "Ingestion is on for every company.")
    else:
        rows = [(name, name not in off, off.get(name)) for name in lake.settings.companies]
        write_rows(("company", "ingestion", "notice"), rows, format)
