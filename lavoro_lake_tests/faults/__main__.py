"""`make soak`: kills at every boundary and at 200 random moments, each judged after a rerun."""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tabulate import tabulate

from lavoro_lake_tests.faults.boundaries import Boundary
from lavoro_lake_tests.faults.kills import at_boundaries, at_random, carry_out
from lavoro_lake_tests.faults.scenarios import Scenarios

_SCENARIOS = ("first", "release", "close", "again")


def _options():
    parser = argparse.ArgumentParser("python -m lavoro_lake_tests.faults", description=__doc__)
    seed = os.environ.get("SEED") or random.randrange(10**6)
    parser.add_argument("--seed", type=int, default=seed, help="By default SEED, or a new one.")
    parser.add_argument("--kills", type=int, default=200, help="How many at random moments.")
    parser.add_argument("--boundaries", nargs="*", choices=_SCENARIOS, default=_SCENARIOS[1:])
    parser.add_argument("--only", default="", help="Replay the kills whose names contain this.")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    return parser.parse_args()


def main():
    options, began = _options(), time.monotonic()
    for name in ("LAVORO_ENV", "DAGSTER_HOME"):
        os.environ.pop(name, None)
    print(f"Seed {options.seed}", flush=True)
    folder = Path(tempfile.mkdtemp(prefix="lavoro_soak_"))
    scenarios = Scenarios(folder, options.seed)
    planned = [
        *at_boundaries(*(getattr(scenarios, name) for name in options.boundaries)),
        *at_random(scenarios, options.kills),
    ]
    kills = [kill for kill in planned if options.only in str(kill)]
    if not kills:
        sys.exit(f"No kill of this seed has {options.only!r} in its name.")

    def carry_out_and_tell(number, kill):
        outcome = carry_out(kill, folder / str(number))
        lines = [f"{number}/{len(kills)} {'FAILED' if outcome.breaches else 'ok'}  {kill}"]
        if outcome.breaches:
            replay = f"--seed {options.seed} --kills {options.kills} --only '{kill}'"
            lines += [*map(str, outcome.breaches), f"Its lake is in {folder / str(number)}."]
            lines.append(f"Replay: python -m lavoro_lake_tests.faults {replay}")
        print("\n    ".join(lines), flush=True)
        return outcome

    with ThreadPoolExecutor(options.jobs) as jobs:
        outcomes = list(jobs.map(carry_out_and_tell, range(1, len(kills) + 1), kills))
    failed = sum(bool(outcome.breaches) for outcome in outcomes)
    print(f"\n{_landings(outcomes)}\n")
    minutes = (time.monotonic() - began) / 60
    print(f"Seed {options.seed}: {len(kills)} kills, {failed} failed, in {minutes:.0f} minutes.")
    if failed:
        sys.exit(1)
    shutil.rmtree(folder)


def _landings(outcomes):
    """Count the kills by the last boundary that each process had passed."""
    counts = {"random": Counter(), "exact": Counter()}
    for outcome in outcomes:
        kind = "exact" if isinstance(outcome.kill.at, Boundary) else "random"
        last = outcome.last
        counts[kind][f"{last.layer}: {last.step}" if last else "(before the first)"] += 1
    places = sorted({*counts["random"], *counts["exact"]})
    rows = [(place, counts["random"][place], counts["exact"][place]) for place in places]
    return tabulate(rows, ["Last boundary passed", "At random", "At the boundary"])


if __name__ == "__main__":
    main()
