"""Work to be disturbed, and the judging of what a fault leaves of it."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lavoro_lake_tests.faults import invariants
from lavoro_lake_tests.faults.boundaries import Trap
from lavoro_lake_tests.faults.invariants import SAME, Breach
from lavoro_lake_tests.faults.processes import lavoro, succeed
from lavoro_lake_tests.faults.sight import Sight, look
from lavoro_lake_tests.faults.world import D28, D29, D30, D31, GOLD, first_seen, invent, purged
from lavoro_lake_tests.lakes import LakeFolder

REASON = 'Expurgo d\'água, "conferido": `x` {{ 7 * 7 }} ../'


def backfill(first, last):
    return ("run", *GOLD, "--from", first, "--to", last)


@dataclass(frozen=True)
class Scenario:
    name: str
    command: tuple
    start: LakeFolder  # Copied for each fault, and never run on.
    versions: list  # What a day may show meanwhile. The last is what it must show in the end.
    before: Sight
    end: LakeFolder  # Where the command ran undisturbed.
    undisturbed: Sight
    boundaries: dict  # Those that it passed, each with the CPU seconds until then.

    def copy_to(self, path):
        return _copy(self.start, path)

    def judge(self, lake, *, prepare=(), **environment):
        """Look at a lake after a fault, run the command again, and list what does not hold."""
        hurt = look(lake)
        if hurt.locked:
            return list(invariants.unlocked(hurt))  # Nothing could be read, or run.
        rerun = lavoro(lake, *self.command, prepare=prepare, **environment)
        healed = look(lake)
        return [
            *invariants.whole(hurt, self.versions),
            *invariants.balanced(hurt, settled=False),
            *invariants.rightly_trusted(hurt),
            *invariants.unchanged(self.before, hurt),
            *[Breach(SAME, f"It exits with {rerun.returncode}: {rerun.stderr}")]
            * bool(rerun.returncode),
            *invariants.unchanged(hurt, healed),
            *self.judge_end(healed),
        ]

    def judge_end(self, sight, ignoring=()):
        return [
            *invariants.same(sight, self.versions[-1], self.undisturbed, ignoring),
            *invariants.balanced(sight, settled=True),
            *invariants.rightly_trusted(sight),
            *invariants.unchanged(self.before, sight),
            *invariants.unlocked(sight),
            *invariants.ended(sight),
        ]


class Scenarios:
    """Each is built when first asked for, most of them from where another one ends."""

    def __init__(self, folder, seed, erp=None):
        """The ERP is a SQLite file in the lake's folder, unless a PostgreSQL is given."""
        self.seed = seed
        self.before, self.after = invent(seed)
        self._folder = Path(folder)
        self._erp = erp

    @cached_property
    def first(self):
        """A lake's first run, in two chunks. It creates the warehouse and Dagster's storage."""
        lake, world = self._new("first"), first_seen(self.after)
        world.set_up(lake, self._erp, chunk_days=2)
        # Until the 31st is loaded, the 28th still has the order that moves there.
        early = replace(world, files={n: o for n, o in world.files.items() if n != "dia_31.csv"})
        versions = [{}, early.expected(), world.expected()]
        return self._rehearse("first", lake, backfill(D28, D31), versions)

    @cached_property
    def again(self):
        """A backfill that replaces two days, adds one, and changes another outside its range."""
        lake = self._new("again")
        self.before.set_up(lake, self._erp)
        succeed(lake, *backfill(D28, D30))
        self.after.set_up(lake, self._erp)
        # Of the two days, the lake knows that one differs from its source.
        compared = lavoro(lake, "reconcile", "fato_loja", "--from", D29)
        assert f"differs on {D29}" in compared.stderr, compared.stderr
        versions = [self.before.expected(), self.after.expected()]
        return self._rehearse("again", lake, backfill(D29, D31), versions)

    @cached_property
    def release(self):
        lake, world = _copy(self.again.end, self._folder / "release"), purged(self.after)
        world.set_up(lake, self._erp)
        held = lavoro(lake, "run", "fato_loja", "--from", D30)
        assert "vanished" in held.stderr, held.stderr
        command = ("release", "fato_loja", D30, "--reason", REASON, "--by", "ana")
        return self._rehearse("release", lake, command, [self.after.expected(), world.expected()])

    @cached_property
    def close(self):
        lake = _copy(self.again.end, self._folder / "close")
        versions = [self.after.expected(), replace(self.after, closed=True).expected()]
        return self._rehearse("close", lake, ("close", "2026-01"), versions)

    def _new(self, name):
        return LakeFolder(self._folder / name)

    def _rehearse(self, name, start, command, versions):
        end = _copy(start, self._folder / f"{name}_undisturbed")
        trap = Trap(self._folder / f"{name}.trail")
        succeed(end, *command, prepare=[trap])
        before, undisturbed = look(start), look(end)
        scenario = Scenario(name, command, start, versions, before, end, undisturbed, trap.passed())
        breaches = [*invariants.whole(before, versions[:1]), *scenario.judge_end(undisturbed)]
        assert not breaches, "\n".join([f"{name}, with no fault at all:", *map(str, breaches)])
        return scenario


def _copy(lake, path):
    shutil.copytree(lake.path, path)
    return LakeFolder(path)
