import os
import random

import pytest

from lavoro_lake_tests.faults.scenarios import Scenarios

SEED = int(os.environ.get("SEED") or random.randrange(10**6))
os.environ["SEED"] = str(SEED)  # For pytest's workers, so that one seed speaks for them all.


@pytest.fixture(scope="session")
def scenarios(tmp_path_factory):
    return Scenarios(tmp_path_factory.mktemp("scenarios"), SEED)


def pytest_terminal_summary(terminalreporter):
    reports = (report for own in terminalreporter.stats.values() for report in own)
    if any("faults" in getattr(report, "keywords", ()) for report in reports):
        terminalreporter.write_line(f"The faults were those of SEED={SEED}.")
