"""The `lavoro` command. Each command imports what it needs when it runs, so --help is instant."""

import logging
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from lavoro_lake.cli import (
    backtest,
    close,
    dictionary,
    doctor,
    export,
    impact,
    ingestion,
    lint,
    loading,
    profile,
    querying,
    rebuild,
    reconcile,
    release,
    report,
    retain,
    schema,
    serve,
    starting,
    status,
)
from lavoro_lake.cli.interruption import interruptible
from lavoro_lake.cli.output import tolerate_any_text
from lavoro_lake.model.disk import with_remedy
from lavoro_lake.model.errors import LakeError, UsageError


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Keep a command off a newer lake. Typer's own callback would also run for --help."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        from lavoro_lake.catalog.home import refuse_newer_lake

        refuse_newer_lake()
        command(**arguments)

    return guarded


app = typer.Typer(
    help="Turns ERP databases and dropped files into audited bronze, silver and gold tables.\n\n"
    "It works on the lake in LAVORO_HOME (./lake), in the environment LAVORO_ENV (dev).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    starting.demo,
    starting.init,
    starting.dev,
    loading.run,
    querying.sql,
    status.status,
    release.release,
    backtest.backtest,
    reconcile.reconcile,
    close.close,
    dictionary.dictionary,
    report.report,
    retain.retain,
    impact.impact,
    export.export,
    profile.profile,
    ingestion.ingestion,
    schema.schema,
    lint.lint,
    doctor.doctor,
    serve.serve,
    rebuild.rebuild,
):
    app.command()(_guarded(command))


def main() -> None:
    log = logging.getLogger("lavoro_lake")
    progress = logging.StreamHandler()
    log.addHandler(progress)
    log.setLevel(logging.INFO)
    try:
        with interruptible():
            tolerate_any_text()
            app(prog_name="lavoro")
    except (LakeError, OSError) as error:
        print(with_remedy(str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        log.removeHandler(progress)
