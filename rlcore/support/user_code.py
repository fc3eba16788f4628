"""Running a user's Python file, and showing its errors without our own frames."""

import ast
import functools
import sys
import sysconfig
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from rlcore.errors import InputError

PREFIX = "rlcore_user_"
#: The modules that seed `random` or `numpy.random` as they are run.
SEEDING: set[str] = set()


def import_file(path: str | Path) -> ModuleType:
    """Run a file as a module, once in each process. It can import the files beside it."""
    file = Path(path).expanduser().resolve()
    name = f"{PREFIX}{zlib.crc32(bytes(file)):08x}"
    if name not in sys.modules:
        try:
            source = file.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        if b"\0" in source:
            raise InputError(f"{path} is not plain text, or is UTF-16. Save it as UTF-8.")
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        sys.path.append(str(file.parent))
        try:
            # Compiled afresh: cached bytecode can miss an edit made within the same second.
            code = compile(source, str(file), "exec")
            if {"random", "seed"} <= set(code.co_names):
                SEEDING.add(name)
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def has_own_loop(path: str | Path) -> bool:
    """Whether a file, written without rlcore, has a loop that steps a world or updates a table."""
    try:
        nodes = list(ast.walk(ast.parse(Path(path).expanduser().read_bytes())))
    except (OSError, SyntaxError, ValueError):  # importing it will say what is wrong
        return False
    imports = [ast.unparse(x) for x in nodes if isinstance(x, ast.Import | ast.ImportFrom)]
    methods = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    if any("rlcore" in line for line in imports) or {"estimate", "probabilities"} & methods:
        return False
    return any(
        (isinstance(node, ast.Call) and ast.unparse(node.func).endswith("step"))
        or (isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Subscript))
        for loop in nodes
        if isinstance(loop, ast.For | ast.While)
        for node in ast.walk(loop)
    )


def forget_files() -> None:
    """Have each file run again when it is next imported."""
    for name in [name for name in sys.modules if name.startswith(PREFIX)]:
        del sys.modules[name]


@functools.cache
def is_users_file(file: str) -> bool:
    """Whether `file` belongs neither to rlcore, nor to Python, nor to an installed package."""
    libraries = [str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib"))]
    return not (
        file.startswith("<")
        or {"site-packages", "dist-packages"} & set(Path(file).parts)
        or any(map(Path(file).is_relative_to, libraries))
    )


def user_traceback(error: BaseException) -> str:
    """The error's traceback through the user's own files, or "" if it passed through none."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users_file(f.filename)]
    if not frames:
        return ""
    return "Traceback (most recent call last):\n" + "".join(traceback.format_list(frames))
