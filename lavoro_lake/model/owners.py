"""The owners of tables."""

import re
from typing import Annotated

from pydantic import AfterValidator

from lavoro_lake.model.section import OneOrMany, Section

# What Dagster accepts as an address.
_EMAIL = r"\w[\w.%+-]*@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}"


def as_owner(text: str) -> str:
    """Write an owner as Dagster does: an e-mail address, or `team:` and a name."""
    name = text.strip().removeprefix("team:").strip()
    if re.fullmatch(_EMAIL, name, re.ASCII):
        return name
    if not name or "@" in name:
        raise ValueError("an owner is one e-mail address or the name of a team")
    return f"team:{name}"


OwnerList = Annotated[tuple[Annotated[str, AfterValidator(as_owner)], ...], OneOrMany]


class Owners(Section):
    """A table's owners are those of its declaration, project and company, or else the default."""

    default: OwnerList = ()
    projects: dict[str, OwnerList] = {}
    companies: dict[str, OwnerList] = {}
