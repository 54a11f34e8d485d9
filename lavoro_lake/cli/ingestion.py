"""`lavoro ingestion`."""

from enum import StrEnum
from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake


class Position(StrEnum):
    ON = "on"
    OFF = "off"


def ingestion(
    position: Annotated[Position | None, typer.Argument(help="Leave out to only look.")] = None,
    company: Annotated[str | None, typer.Option(help="By default, the whole lake.")] = None,
    reason: Annotated[str, typer.Option(help="Shown where a run would have started.")] = "",
) -> None:
    """Stop or resume the reading of sources. Published days stay as they are."""
    from lavoro_lake.pipeline.switch import read_switch, switch_off, switch_on

    lake = open_lake()
    if position is Position.OFF:
        switch_off(lake, company, reason)
    elif position is Position.ON:
        switch_on(lake, company)
    notices = dict.fromkeys(read_switch(lake).off.values())
    print("\n".join(notices) or "Ingestion is on for every company.")
