"""A company's options: its keys in `lake.yaml` that belong to its systems."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any

from pydantic import Field, ValidationError, create_model

from lavoro_lake import tables
from lavoro_lake.catalog.home import SETTINGS_FILE, explain
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.secret_option import SecretOption
from lavoro_lake.model.section import Section
from lavoro_lake.model.settings import Company, expand_all, variables_in


def options_of(company: Company, kinds: Sequence[type[Section]], *, has_python: bool) -> Section:
    """With a Python source, an option that reads a variable is a secret, unless it is an ERP's."""
    kind, written = _combined(*dict.fromkeys(kinds)), company.model_extra or {}
    shipped = {
        name
        for parent in kind.__mro__
        if issubclass(parent, Section) and parent.__module__.startswith(f"{tables.__name__}.")
        for name in parent.model_fields
    }
    secrets = {
        name for name in written.keys() - shipped if has_python and variables_in(written[name])
    }
    company.keep_secret(secrets)
    plain = expand_all({n: v for n, v in written.items() if n not in secrets}, os.environ)
    return _validated(company, kind, plain, secrets)


@cache
def _combined(*kinds: type[Section]) -> type[Section]:
    """A company on several systems has the options of them all."""
    own = tuple(k for k in kinds if not any(o is not k and issubclass(o, k) for o in kinds))
    return type("Options", own, {}) if len(own) > 1 else next(iter(own), Section)


def _validated(
    company: Company, kind: type[Section], values: Mapping[str, Any], secrets: Collection[str]
) -> Section:
    where = f"companies.{company.name}"

    def reveal(name: str) -> Any:
        value = expand_all((company.model_extra or {})[name], os.environ, addresses=True)
        if name not in kind.model_fields:  # A secret needs no declaration.
            return value
        return getattr(
            _validated(company, kind, {**values, name: value}, {*secrets} - {name}), name
        )

    def placeholder(name: str) -> Any:
        make = partial(SecretOption, f"{where}.{name}", partial(reveal, name))
        return Any, Field(default_factory=make, exclude=True)

    fields = {name: placeholder(name) for name in sorted(secrets)}
    model = create_model("Options", __base__=kind, **fields) if fields else kind
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UsageError(explain(error, SETTINGS_FILE, where)) from None
