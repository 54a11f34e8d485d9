"""The settings of freshness and of alerts."""

from datetime import time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, StringConstraints, field_validator, model_validator

from lavoro_lake.model.incident import IncidentKind, Level
from lavoro_lake.model.naming import NAME_PATTERN, Environment
from lavoro_lake.model.section import Section

Hours = Annotated[float, Field(ge=1, le=24 * 366)]

# Channels with these names get these settings by default. Any other channel receives everything.
_USUAL_ROUTES: dict[str, dict[str, Any]] = {
    "managers": {"severity": "critical"},
    "slack": {"severity": "critical"},
    "drops": {"kinds": ["drop", "silent_branches"]},
    "spikes": {"kinds": ["spike"]},
}


class Sla(Section):
    """How old a table's data may be. A bare number is `warn_hours`."""

    warn_hours: Hours = 24
    critical_hours: Hours | None = None  # By default, twice warn_hours.

    @model_validator(mode="before")
    @classmethod
    def _from_a_number(cls, value: Any) -> Any:
        return {"warn_hours": value} if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _critical_comes_later(self) -> Self:
        if self.critical <= self.warn:
            raise ValueError("critical_hours must be more than warn_hours")
        return self

    @property
    def warn(self) -> timedelta:
        return timedelta(hours=self.warn_hours)

    @property
    def critical(self) -> timedelta:
        return timedelta(hours=self.critical_hours or 2 * self.warn_hours)

    @property
    def is_short(self) -> bool:
        """Tell whether the SLA needs more than one load a day."""
        return self.warn_hours < 24


class FreshnessSettings(Section):
    check_time: time = time(8)
    default: Sla = Sla()
    tables: dict[str, Sla | None] = {}  # By table or job, as the command line names them.

    @field_validator("tables", mode="before")
    @classmethod
    def _off_is_none(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        return {name: None if sla == "off" else sla for name, sla in tables.items()}


class Channel(Section):
    url: SecretStr  # In Apprise's syntax. Keeps its ${NAME} until a message is sent.
    # The lowest severity that the channel receives.
    severity: Literal["warning", "critical"] = "warning"
    kinds: tuple[str, ...] = ()  # Empty means all.
    environments: tuple[Environment, ...] = ()  # Empty means all.

    @field_validator("kinds")
    @classmethod
    def _kinds_exist(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        known = [kind.name.lower() for kind in IncidentKind]
        if not set(kinds) <= set(known):
            raise ValueError(f"the kinds are {', '.join(known)}")
        return kinds

    def receives(self, kind: IncidentKind, level: Level, environment: Environment) -> bool:
        return (
            (self.severity == "warning" or level is Level.CRITICAL)
            and (not self.kinds or kind.name.lower() in self.kinds)
            and (not self.environments or environment in self.environments)
        )


class AlertSettings(Section):
    channels: dict[Annotated[str, StringConstraints(pattern=NAME_PATTERN)], Channel] = {}
    # It goes into every message, so it may hold no user or password.
    ui_address: Annotated[str, StringConstraints(pattern=r"^https?://[^\s@?#]+$")] = (
        "http://127.0.0.1:3000"
    )
    # How long after load_time yesterday may take before its load counts as missed.
    load_minutes: Annotated[int, Field(ge=1, le=24 * 60)] = 90
    # A day that was only flagged raises an alert for this many days, so that old days stay quiet.
    recent_days: Annotated[int, Field(ge=3, le=366)] = 14

    @field_validator("channels", mode="before")
    @classmethod
    def _with_usual_routes(cls, channels: Any) -> Any:
        if not isinstance(channels, dict):
            return channels
        return {
            name: _USUAL_ROUTES.get(name, {}) | keys if isinstance(keys, dict) else keys
            for name, keys in channels.items()
        }
