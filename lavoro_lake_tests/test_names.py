"""A class name means one thing in the package, and every folder says what it holds."""

import ast
from collections import defaultdict
from pathlib import Path

import lavoro_lake

PACKAGE = Path(lavoro_lake.__file__).parent
# The dialect uses SQL's own words, such as Column. Each system in tables/ has a public Options.
OWN_VOCABULARY = (PACKAGE / "warehouse/dialect", PACKAGE / "tables")


def test_no_class_name_is_defined_twice():
    modules = defaultdict(list)
    for file in PACKAGE.rglob("*.py"):
        if not any(map(file.is_relative_to, OWN_VOCABULARY)):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ClassDef):
                    modules[node.name].append(file.relative_to(PACKAGE).as_posix())

    assert modules["LakeError"] == ["model/errors.py"]
    assert {name: files for name, files in modules.items() if len(files) > 1} == {}


def test_every_folder_has_a_docstring():
    described = {
        file.parent.relative_to(PACKAGE).as_posix()
        for file in PACKAGE.rglob("__init__.py")
        if ast.get_docstring(ast.parse(file.read_bytes()))
    }
    folders = {file.parent.relative_to(PACKAGE).as_posix() for file in PACKAGE.rglob("*.py")}

    assert "sources/files" in folders
    assert folders - described == set()
