import os

import pytest

from lavoro_lake.model.garbage_collection import reduce_garbage_collection
from lavoro_lake_tests import servers
from lavoro_lake_tests.lakes import LakeFolder

# Nothing in a test may call out, or find a developer's own lake.
os.environ |= {"NO_GCE_CHECK": "true", "DAGSTER_DISABLE_TELEMETRY": "1"}
for name in ("LAVORO_HOME", "LAVORO_ENV", "DAGSTER_HOME"):
    os.environ.pop(name, None)
os.environ["COLUMNS"] = "500"  # Or tables would be laid out for whatever runs the tests.
reduce_garbage_collection()

_SLOWEST = ("test_statements", "test_tour", "test_installation", "test_agreement", "test_doubts")


def pytest_collection_modifyitems(items):
    """Start the long files first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.stem not in _SLOWEST)


@pytest.fixture(autouse=True)
def _environment_is_restored():
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def lake(tmp_path):
    return LakeFolder(tmp_path / "lake").configure()


@pytest.fixture(scope="session")
def postgresql():
    with servers.postgresql() as url:
        yield url
