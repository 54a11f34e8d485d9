import pytest

from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.operations.tie_out.books import write_books


@pytest.fixture(scope="session")
def loaded_books(tmp_path_factory):
    return write_books(LakeFolder(tmp_path_factory.mktemp("books") / "lake"))


@pytest.fixture
def books(loaded_books, tmp_path):
    return loaded_books.copy_into(tmp_path)
