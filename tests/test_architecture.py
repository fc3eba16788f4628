"""Imports run one way, the light parts stay light, and every package ships."""

import ast
import configparser
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import rlcore

PACKAGE = Path(rlcore.__file__).parent
#: From the bottom up. A module may import from its own layer and from those below.
LAYERS = {
    "core": "errors support environment policy value_table window pending events "
    "return_estimator learner",
    "parts": "__init__ policies tables estimators environments testing exact",
    **{name: name for name in ["loading", "formula", "display", "experiments", "tracing", "quiz"]},
    "grading": "grading exercises",
    "classroom": "classroom",
    "cli": "cli __main__",
}
HEIGHT = {name: height for height, names in enumerate(LAYERS.values()) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if "templates" not in path.parts
}


def imports(path):
    """Every module that is imported anywhere in the file, also in a function or only for types."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def height(module):
    top, *rest = module.split(".")
    if top == "rlcore":
        return HEIGHT[rest[0] if rest else "__init__"]
    return {"rich": HEIGHT["display"], "click": HEIGHT["cli"]}.get(top, 0)


def test_no_module_imports_from_a_layer_above_it():
    assert len(MODULES) > 50
    assert [
        f"{name} imports {other}"
        for name, path in MODULES.items()
        for other in imports(path)
        if height(other) > height(name)
    ] == []


def test_no_imports_run_in_a_circle():
    needs = {name: set(imports(path)) & MODULES.keys() for name, path in MODULES.items()}
    assert set(graphlib.TopologicalSorter(needs).static_order()) == MODULES.keys()


def test_every_package_is_listed_for_the_wheel():
    setup = configparser.ConfigParser()
    setup.read(PACKAGE.parent / "setup.cfg", encoding="utf-8")
    packages = {name for name, path in MODULES.items() if path.name == "__init__.py"}
    assert set(setup["options"]["packages"].split()) == packages | {"rlcore.exercises"}


@pytest.mark.parametrize("module", ["rlcore", "rlcore.experiments.sweeps"])
def test_importing_the_library_loads_no_terminal_or_test_framework(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"rich", "click", "pytest", "matplotlib", "gymnasium", "numba"} & set(loaded) == set()
