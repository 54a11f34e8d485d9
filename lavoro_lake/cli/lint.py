"""`lavoro lint`."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from lavoro_lake.cli.lake import has_lake
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.phrases import counted

_SHIPPED = "Check every shipped table instead of a lake. The default where there is no lake."
_IGNORE = "Leave out a rule, or a rule on one column, as in letter-case:link. May be repeated."


def lint(
    shipped: Annotated[bool, typer.Option("--shipped", help=_SHIPPED)] = False,
    data: Annotated[bool, typer.Option(help="Also read the stored values.")] = True,
    ignore: Annotated[list[str] | None, typer.Option(metavar="RULE[:COLUMN]", help=_IGNORE)] = None,
) -> None:
    """Check names, ids, letter case and descriptions against the conventions."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import open_home
    from lavoro_lake.monitoring.lint import declared_findings
    from lavoro_lake.monitoring.lint.finding import Convention
    from lavoro_lake.monitoring.lint.shipped import shipped_catalog
    from lavoro_lake.monitoring.lint.stored import stored_findings
    from lavoro_lake.pipeline.lake import Lake

    ignored = set(ignore or ())
    if unknown := {rule.partition(":")[0] for rule in ignored} - set(Convention):
        raise UsageError(f"There is no rule {min(unknown)!r}. Use one of {', '.join(Convention)}.")
    shipped |= not os.environ.get("LAVORO_HOME") and not has_lake()
    with tempfile.TemporaryDirectory() as empty:
        catalog = shipped_catalog(Path(empty)) if shipped else Catalog(open_home())
        found = list(declared_findings(catalog))
    checked = f"{len(catalog.tables)} {'shipped tables' if shipped else 'tables'}"
    if data and not shipped:
        loaded, stored = stored_findings(Lake(catalog))
        found += stored
        checked += f", and the rows of the {loaded} that are loaded"
    kept = [f for f in found if ignored.isdisjoint({f.convention, f"{f.convention}:{f.column}"})]
    findings = list(dict.fromkeys(kept))
    for finding in findings:
        print(finding)
    count = counted(len(findings), "finding") if findings else "No findings"
    print(f"{count} in {checked}.")
    if findings:
        print("docs/conventions.md explains each rule.", file=sys.stderr)
        raise typer.Exit(1)
