"""Prints a drafted table, for `lavoro profile` and `lavoro schema`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.lake import has_lake

if TYPE_CHECKING:
    from lavoro_lake.operations.profile.draft import TableDraft

Name = Annotated[str | None, typer.Option(help="With --declare, the new table's name.")]
System = Annotated[str, typer.Option(help="With --declare, the system that it belongs to.")]


def print_draft(draft: "TableDraft") -> None:
    """Print the declaration, and write its template in the lake.

    The template has no effect until the user saves the declaration.
    """
    from lavoro_lake.catalog.home import home_path

    print(draft.declaration(), end="")
    home = home_path() if has_lake() else None
    if home and not (home / draft.template_file).exists():
        (home / draft.template_file).parent.mkdir(parents=True, exist_ok=True)
        (home / draft.template_file).write_text(draft.template(), encoding="utf-8")
        print(f"Wrote the table's template, {home / draft.template_file}.", file=sys.stderr)
    elif not home or (home / draft.template_file).read_bytes() != draft.template().encode():
        print(f"Its template, for {draft.template_file}:\n\n{draft.template()}", file=sys.stderr)
    print(
        f"Save the declaration as tables/{draft.name}.py, fill in KEY, check DAY and the "
        f"descriptions, and drop files in entrada/COMPANY_{draft.system}_{draft.name}/, for a "
        f"company whose system is {draft.system}.",
        file=sys.stderr,
    )
