"""The settings of the checks `values` and `changes`."""

from typing import Annotated

from pydantic import Field

from lavoro_lake.model.section import OneOrMany, Section

# At least 1, so that 0.15 written for 15% is refused instead of doubting every day.
_Percent = Annotated[float, Field(ge=1, allow_inf_nan=False)]


class ValueLimits(Section):
    """The first three are the narrowest limits. A series' own variation widens them."""

    amount_percent: _Percent = 15
    share_points: Annotated[_Percent, Field(le=100)] = 10
    largest_times: Annotated[float, Field(gt=1, allow_inf_nan=False)] = 5
    enabled: bool = True  # Whether `values` runs.
    ignore: Annotated[tuple[str, ...], OneOrMany] = ()  # Columns that neither check judges.
    # A reload may change or remove this share of a day's rows, or else fewer rows than this.
    changed_percent: Annotated[_Percent, Field(le=100)] = 5
    fewest_changed: Annotated[int, Field(ge=1)] = 20


class ValueSettings(ValueLimits):
    """The lake's limits, and the tables that have their own."""

    tables: dict[str, ValueLimits] = {}
