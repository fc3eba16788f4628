"""Confine the calling process on Linux, for good: Landlock for files, seccomp for the rest.

Landlock alone is not enough. On most kernels it lets a process send signals and UDP, and on all
of them change a file's mode. So seccomp refuses every system call that is not listed here, which
also leaves root's privileges with nothing to act on.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import mmap
import os
from pathlib import Path

import landlock
import pyseccomp as seccomp

from rlcore.classroom.handout.installation import python_paths

_HARMLESS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    fsync fdatasync ftruncate flock poll ppoll select pselect6
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir umask
    brk munmap mremap mprotect madvise mbind
    futex set_robust_list rseq sched_yield sched_getaffinity membarrier exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid getppid gettid getuid geteuid getgid getegid
"""
_JUDGED_BY_LANDLOCK = "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2"
_CLONE_THREAD = 0x10000

_READ_FILE = landlock.FSAccess.READ_FILE
_READABLE = [
    (path, _READ_FILE | landlock.FSAccess.READ_DIR if path.is_dir() else _READ_FILE)
    for path in python_paths()
]


def confine(scratch: Path) -> None:
    """Leave this process able to compute, to import, and to use `scratch`, and nothing else."""
    restrict_files(scratch)
    restrict_system_calls()


def restrict_files(scratch: Path) -> None:
    ctypes.set_errno(0)  # the library takes any errno, however old, for a failure
    try:
        rules = landlock.Ruleset()
    except ValueError:  # from the library's message, which trips on a version such as 6.1.85+
        raise OSError(errno.ENOSYS, "This kernel has no Landlock") from None
    for path, access in _READABLE:
        rules.allow(path, rules=access)
    rules.allow(os.devnull, rules=_READ_FILE | landlock.FSAccess.WRITE_FILE)
    rules.allow(scratch)
    rules.apply()


def restrict_system_calls() -> None:
    for name in ("kill", "tgkill"):
        _CALLS.add_rule(seccomp.ALLOW, name, seccomp.Arg(0, seccomp.EQ, os.getpid()))
    _CALLS.load()


def _calls_for_any_process() -> seccomp.SyscallFilter:
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def rule(name: str, *conditions: seccomp.Arg, action: int = seccomp.ALLOW) -> None:
        number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
        if number >= 0:  # this processor has such a call
            calls.add_rule(action, number, *conditions)

    for name in (_HARMLESS + _JUDGED_BY_LANDLOCK).split():
        rule(name)
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        rule(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rule(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    # Memory that is both shared and anonymous would not count toward the child's limit.
    for flag in (mmap.MAP_SHARED, mmap.MAP_ANONYMOUS):
        rule("mmap", seccomp.Arg(3, seccomp.MASKED_EQ, flag, 0))
    # Not F_SETOWN, which is another way to send a signal.
    for command in (
        *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC),
        *(fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
    ):
        rule("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    rule("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # limits may be read, not set
    rule("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # These two errors make the C library and Python fall back on calls that are allowed.
    rule("clone3", action=seccomp.ERRNO(errno.ENOSYS))
    rule("ioctl", action=seccomp.ERRNO(errno.ENOTTY))
    return calls


_CALLS = _calls_for_any_process()  # once, and not in each child that is forked
