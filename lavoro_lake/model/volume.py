"""The settings of the volume check: how far a day's volume may move before it is flagged."""

from typing import Annotated

from pydantic import Field, field_validator

from lavoro_lake.model.calendar import Calendar, DeclaredDays
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.section import Section

DEFAULT_LIMIT = 15.0


class VolumeLimits(Section):
    """Limits are percentages of the reference. A series' own variation widens them."""

    enabled: bool = True
    # At least 1, so that 0.15 written for 15% is refused instead of holding every day.
    drop_percent: Annotated[float, Field(ge=1, lt=100)] = DEFAULT_LIMIT
    spike_percent: Annotated[float, Field(ge=1, allow_inf_nan=False)] = DEFAULT_LIMIT
    # A day first loaded later than this after its date is flagged, but not held.
    hold_days: Annotated[int, Field(ge=0)] = 14
    # Whether a reload that loses rows is held. It does not depend on `enabled`.
    hold_vanished: bool = True
    # A reload that loses fewer rows than this, and keeps some, is taken as a correction.
    fewest_vanished: Annotated[int, Field(ge=1)] = 5


class VolumeSettings(VolumeLimits):
    """The lake's limits, and the tables that have their own."""

    # By a table's name, or by a subject such as `faturamento` for every company's.
    tables: dict[str, VolumeLimits] = {}


class CalendarSettings(Section):
    """A company's holidays: its country's or state's, and those that it declares."""

    country: str = "BR"  # Or a state, as in BR-PR.
    days: tuple[DeclaredDays, ...] = ()

    @field_validator("country")
    @classmethod
    def _has_holidays(cls, country: str) -> str:
        try:
            return Calendar(country).country
        except UsageError as error:
            raise ValueError(str(error)) from None

    def open(self) -> Calendar:
        return Calendar(self.country, self.days)
