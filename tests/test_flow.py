"""Data flows one way: inputs, then courses or learners, then advising, then the notebooks, then publishing."""

import ast

import pytest

from courseatlas import PACKAGE

SHARED = {
    "AtlasError",
    "SHIPPED",
    "PACKAGE",
    "DISK_FULL",
    "writing_to",
    "intervals",
    "thresholds",
    "languages",
    "cluster",
}
MAY_IMPORT = {
    "inputs": set(),
    "courses": set(),
    "learners": set(),
    "advising": {"courses"},
    "publishing": {"courses", "advising"},
}


def imports(package):
    for file in (PACKAGE / package).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file.name} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_what_is_upstream(package):
    ours = {name.split(".")[1] for name in imports(package) if name.startswith("courseatlas.")}
    assert ours <= {package, *SHARED, *MAY_IMPORT[package]}


@pytest.mark.parametrize("package", ["courses", "learners", "advising"])
def test_the_methods_know_no_files(package):
    assert not {name.split(".")[0] for name in imports(package)} & {"pathlib", "os", "yaml", "shutil"}
