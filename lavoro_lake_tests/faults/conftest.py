import os

import pytest

from lavoro_lake_tests.faults.scenarios import Scenarios

# Fixed, so that a failure in CI belongs to the change. `make soak` draws a new one.
SEED = int(os.environ.get("SEED") or 1)


@pytest.fixture(scope="session")
def scenarios(tmp_path_factory):
    return Scenarios(tmp_path_factory.mktemp("scenarios"), SEED)
