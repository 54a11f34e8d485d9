"""The figures behind a check's result, as a type in code and as JSON in the records.

Each check declares a subclass of `Details` beside its own code. Records are read as
`StoredDetails`, and are parsed only when a reader asks for a type with `read_as`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

_D = TypeVar("_D", bound="Details")
_T = TypeVar("_T")


class Details(BaseModel):
    """A field's name, with spaces for underscores, is its JSON key and its label in Dagster.

    Users query those keys, so do not rename a field. A field that has its default value is left
    out of the JSON. A new field needs a default, since older records lack it.
    """

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: name.replace("_", " "),
        populate_by_name=True,
        defer_build=True,  # Most commands use few of these types.
    )

    def to_json(self) -> Mapping[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls.model_validate(stored)

    def read_as(self, kind: type[_D]) -> _D | None:
        """Return these details as `kind`, or None if they have another shape."""
        return StoredDetails(self.to_json()).read_as(kind)


class DetailsByCompany(Details, Generic[_T]):
    """One value for each company. In JSON, the companies are the top-level keys."""

    companies: Mapping[str, _T]

    def to_json(self) -> Mapping[str, Any]:
        return dict(super().to_json()["companies"])

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(companies=stored)


@dataclass(frozen=True)
class StoredDetails:
    """Details in their JSON form, of any shape. They are written back unchanged."""

    _stored: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> Mapping[str, Any]:
        return self._stored

    def read_as(self, kind: type[_D]) -> _D | None:
        """Return these details as `kind`, or None if they have another shape."""
        try:
            return kind.from_json(self._stored)
        except ValidationError:
            return None
