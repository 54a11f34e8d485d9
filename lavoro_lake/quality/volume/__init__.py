"""Judges a day's volume against the days before it. docs/holds.md gives the method."""

from lavoro_lake.quality.volume.backtest import replay_without_releases
from lavoro_lake.quality.volume.series import judge, replay
from lavoro_lake.quality.volume.types import (
    Measure,
    Observation,
    SeriesMark,
    VolumeRule,
    VolumeStatus,
    VolumeVerdict,
)

__all__ = [
    "Measure",
    "Observation",
    "SeriesMark",
    "VolumeRule",
    "VolumeStatus",
    "VolumeVerdict",
    "judge",
    "replay",
    "replay_without_releases",
]
