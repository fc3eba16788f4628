"""Imports run one way, and the light parts stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import rlcore

PACKAGE = Path(rlcore.__file__).parent
#: From the bottom up. A module may import from its own layer and from those below.
LAYERS = {
    "core": "errors environment policy value_table window events return_estimator learner",
    "parts": "__init__ policies tables aggregation estimators environments testing "
    "exact model_reader elimination improvement",
    "loading": "loading user_code",
    "experiments": "experiments",
    "tracing": "tracing",
    "grading": "grading exercises",
    "classroom": "classroom",
    "cli": "cli __main__",
}
HEIGHT = {name: height for height, names in enumerate(LAYERS.values()) for name in names.split()}
MODULES = [path for path in PACKAGE.rglob("*.py") if "templates" not in path.parts]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_no_module_imports_from_a_layer_above_it():
    upward = []
    for path in MODULES:
        height = HEIGHT[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for top, *rest in imports(path):
            if top == "rlcore":
                needs = HEIGHT.get(rest[0] if rest else "", HEIGHT["__init__"])
            else:
                needs = HEIGHT["tracing"] if top in ("rich", "click") else 0
            if needs > height:
                upward.append(f"{path.relative_to(PACKAGE)} imports {'.'.join([top, *rest])}")
    assert len(MODULES) > 50
    assert upward == []


@pytest.mark.parametrize("module", ["rlcore", "rlcore.experiments.sweeps"])
def test_importing_the_library_loads_no_terminal_or_test_framework(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"rich", "click", "pytest", "matplotlib", "gymnasium"} & set(loaded) == set()
