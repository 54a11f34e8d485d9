import shutil

import pytest

from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.pipeline.transform.shop import NEXT, morning_after, steady_weeks


@pytest.fixture(scope="session")
def five_weeks(tmp_path_factory):
    return steady_weeks(tmp_path_factory.mktemp("five_weeks"))


@pytest.fixture
def shop(five_weeks, tmp_path):
    with morning_after(NEXT):
        yield LakeFolder(shutil.copytree(five_weeks.path, tmp_path / "shop"))
