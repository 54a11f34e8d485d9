"""`lavoro report`."""

from pathlib import Path
from typing import Annotated

import typer

from lavoro_lake.cli.arguments import days_between
from lavoro_lake.cli.lake import open_lake

_DAY = "The day to judge, as YYYY-MM-DD. By default, the latest whose load is due."
_ANSWERS = {
    "YES": "can be trusted",
    "WITH_CARE": "can be used, with reservations",
    "NO": "cannot all be trusted",
    "NO_DATA": "have not been loaded",
}


def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    day: Annotated[str | None, typer.Option("--day", metavar="DAY", help=_DAY)] = None,
    window: Annotated[int, typer.Option(min=1, max=120, help="How many days to show.")] = 30,
) -> None:
    """Write the health page: one HTML file that says whether the numbers can be trusted."""

    lake = open_lake()
    judged = days_between(day, None, lake.settings)[0] if day else None

    # After the arguments are checked: the charting library takes a second to load.
    from lavoro_lake.monitoring.health.page import write_page

    facts = write_page(lake, out, window, judged)
    print(f"Wrote {out}. The numbers of {facts.day} {_ANSWERS[facts.summary.answer.name]}.")
