"""SIGKILL, at a random moment or at a boundary."""

import random
import shutil
import signal
from dataclasses import dataclass

from lavoro_lake_tests.faults.boundaries import Boundary, Trap
from lavoro_lake_tests.faults.processes import Process
from lavoro_lake_tests.faults.scenarios import Scenario

_ATTEMPTS = 5


@dataclass(frozen=True)
class Kill:
    scenario: Scenario
    at: Boundary | float  # Or a share of the CPU time that the undisturbed command took.

    def __str__(self):
        at = self.at if isinstance(self.at, Boundary) else f"{self.at:.2%} of the way"
        return f"{self.scenario.name}: {at}"


@dataclass(frozen=True)
class Outcome:
    kill: Kill
    last: Boundary | None  # The last boundary that the process had passed.
    breaches: list


def at_random(scenarios, count):
    """One in four is of a first run. Any shorter list of this seed is the start of this one."""
    rng = random.Random(scenarios.seed)
    return [
        Kill(scenarios.first if number % 4 == 3 else scenarios.again, rng.random())
        for number in range(count)
    ]


def at_boundaries(*scenarios):
    return [Kill(own, boundary) for own in scenarios for boundary in sorted(own.boundaries)]


def strike(kill, path, *, prepare=(), **environment):
    """Run the command on a copy of its lake until it is killed. Gives the lake and its trail."""
    scenario, exact = kill.scenario, isinstance(kill.at, Boundary)
    length = max(scenario.boundaries.values())
    for _ in range(_ATTEMPTS):
        lake = scenario.copy_to(path)
        trap = Trap(path / "trail", kill.at if exact else None)
        process = Process(lake, *scenario.command, prepare=[*prepare, trap], **environment)
        if not exact:
            process.signal_after(kill.at * length, signal.SIGKILL)
        result = process.wait()
        if result.returncode == -signal.SIGKILL:
            return lake, trap.passed()
        assert result.returncode == 0, f"{kill}: it failed by itself.\n{result.stderr}"
        # It was quicker this time, and ended first. That is no kill, so it is tried again.
        length = 0.97 * min(length, max(trap.passed().values()))
        shutil.rmtree(path)
    raise AssertionError(f"{kill}: the process never came to that moment.")


def carry_out(kill, path, *, prepare=()):
    """Kill, and judge. The lake is kept only if something does not hold."""
    lake, passed = strike(kill, path, prepare=prepare)
    breaches = kill.scenario.judge(lake, prepare=prepare)
    if not breaches:
        shutil.rmtree(path)
    return Outcome(kill, next(reversed(passed), None), breaches)
