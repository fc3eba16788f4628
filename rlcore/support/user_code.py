"""Running a user's Python file, and showing its errors without our own frames."""

import sys
import sysconfig
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from rlcore.errors import InputError


def import_file(path: str | Path) -> ModuleType:
    """Run a file as a module, once in each process. It can import the files beside it."""
    file = Path(path).expanduser().resolve()
    name = f"rlcore_user_{zlib.crc32(bytes(file)):08x}"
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
            exec(compile(source, str(file), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def user_traceback(error: BaseException) -> str:
    """The error's traceback through the user's own files, or "" if it passed through none."""
    libraries = [
        Path(__file__).parents[1],
        *map(Path, map(sysconfig.get_path, ("stdlib", "purelib"))),
    ]
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<")
        and not {"site-packages", "dist-packages"} & set(Path(frame.filename).parts)
        and not any(Path(frame.filename).is_relative_to(folder) for folder in libraries)
    ]
    if not frames:
        return ""
    return "Traceback (most recent call last):\n" + "".join(traceback.format_list(frames))
