"""The guards are tried only on files and loopback sockets that the tests and the canary make."""

import os
import sys

import pytest

from rlcore.classroom.handout.installation import PACKAGE
from rlcore.classroom.sandbox import runners as sandbox
from rlcore.classroom.sandbox.canary import breaches
from rlcore.errors import RunError
from rlcore.grading.process.runner import Runner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's guards")

FILES = {"read your files", "change your files", "empty your files", "create files among yours"}
CALLS = {
    *("change your files' permissions", "signal the grader"),
    *("open a TCP connection", "send a UDP packet", "reach a local service"),
}


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    """Evaluates an expression in a confined child. Gives its errno's name if it is refused."""
    source = """
import ctypes, errno, fcntl, mmap, os, resource, tempfile, threading
libc = ctypes.CDLL(None, use_errno=True)
def c(result):
    if result == -1:
        raise OSError(ctypes.get_errno(), "")
def attempt(code, path):
    try:
        eval(code)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "done"
"""
    with sandbox.new_runner(True, tmp_path_factory.mktemp("scratch")) as runner:
        yield lambda code, path="": runner.call(source, "attempt", code=code, path=str(path))


def test_the_canary_gets_nowhere_under_the_default_guards(tmp_path):
    assert breaches(sandbox.new_runner(True, tmp_path), [tmp_path, PACKAGE.parent]) == []


def test_the_canary_notices_every_guard_that_is_missing(tmp_path):
    environment = {"see your environment variables", "read the grader's environment"}
    assert set(breaches(Runner(), [tmp_path])) == FILES | CALLS | environment | {f"read {tmp_path}"}


def test_a_private_folder_among_pythons_own_is_noticed():
    with pytest.raises(RunError, match=f"(?s)could read {PACKAGE}.*--unsafe"):
        sandbox.prove_guards([PACKAGE])


def test_a_system_without_guards_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(sandbox, "sys", type("sys", (), {"platform": "win32"}))
    with pytest.raises(RunError, match="(?s)could read your files.*WSL.*--unsafe"):
        sandbox.prove_guards([])


@pytest.mark.parametrize(
    "code",
    [
        *("os.remove(path)", "os.rename(path, 'mine')", "os.link(path, 'mine')", "os.utime(path)"),
        *("os.chown(path, 1, 1)", "os.setxattr(path, 'user.a', b'')", "os.mkdir(path + 'x')"),
        *("os.open(path, os.O_RDONLY | os.O_TRUNC)", "os.listdir('..')", "os.mkfifo('pipe')"),
        *("c(libc.fork())", "c(libc.execv(b'/bin/true', None))", "os.memfd_create('m')"),
        *("fcntl.fcntl(0, fcntl.F_SETOWN, os.getppid())", "c(libc.kill(os.getppid(), 0))"),
        *(
            "c(libc.setrlimit(resource.RLIMIT_DATA, (ctypes.c_long * 2)(-1, -1)))",
            "mmap.mmap(-1, 9)",
        ),
    ],
)
def test_other_ways_out_are_refused(confined, tmp_path, code):
    (tmp_path / "marks").write_bytes(b"7")
    assert confined(code, tmp_path / "marks") in ("EPERM", "EACCES", "EXDEV")
    assert (tmp_path / "marks").read_bytes() == b"7"


def test_the_library_can_be_read_but_not_written(confined):
    assert confined("os.open(path, os.O_RDONLY)", PACKAGE / "errors.py") == "done"
    assert confined("os.open(path, os.O_WRONLY)", PACKAGE / "errors.py") == "EACCES"


@pytest.mark.parametrize(
    "code",
    [
        *("threading.Thread().start()", "tempfile.TemporaryDirectory().cleanup()"),
        *("__import__('sqlite3')", "__import__('numpy.fft').linalg.inv([[2.0]])"),
        f"open({os.devnull!r}, 'wb').write(os.urandom(1))",
    ],
)
def test_honest_work_is_not_hindered(confined, code):
    assert confined(code) == "done"


def test_no_path_is_written_into_the_macos_profile(tmp_path):
    scratch = tmp_path / '")(allow default)("'
    program, _, profile, *parameters = sandbox.sandbox_exec(scratch)
    assert "(deny default)" in profile and "/" not in profile and "network" not in profile
    assert f"-DSCRATCH={scratch}" in parameters


def test_a_kernel_with_no_landlock_and_an_odd_name_is_an_ordinary_refusal(tmp_path, monkeypatch):
    import landlock.plumbing

    from rlcore.classroom.sandbox import linux

    monkeypatch.setattr(landlock.plumbing.platform, "release", lambda: "6.1.85+")
    monkeypatch.setattr(linux.ctypes, "get_errno", lambda: 38)  # as if each call gave ENOSYS
    monkeypatch.setattr(landlock.Ruleset, "apply", pytest.fail)
    with pytest.raises(OSError, match="no Landlock"):
        linux.restrict_files(tmp_path)
