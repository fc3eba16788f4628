"""Really runs the autograder's two scripts, on Python 3.10, in a scratch root."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from rlcore.classroom.gradescope import autograder_zip
from rlcore.grading.course.folders import load_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

AVERAGE, SOFTMAX = "ex1_averaged_return.py", "ex2_softmax.py"  # worth 10, and 2 + 2 + 1 hidden
RELEASED = zipfile.ZipFile(
    io.BytesIO((Path(__file__).parents[1] / "released/0.1.0.zip").read_bytes())
)
RIGHT = {name: RELEASED.read(f"course/{name}").decode() for name in (AVERAGE, SOFTMAX)}
ADDED = {
    "requirements.txt": "sortedcontainers\n",
    "given/world.py": "ZERO = 0",
    "questions/q3.md": "Points: 4\nHand in: report.pdf",
}
MEMORY_LIMIT = 768 * 10**6


def python_310():
    """Where a Python 3.10 that can make a virtual environment is installed."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in [shutil.which("python3.10"), *pyenv.glob("versions/3.10*/bin/python3.10")]:
        code = "import ensurepip, sys; print(sys.base_prefix)"
        found = python and subprocess.run([python, "-c", code], capture_output=True, text=True)
        if found and found.returncode == 0:
            return Path(found.stdout.strip())
    pytest.skip("needs python3.10 with venv, on PATH or from pyenv")


@pytest.fixture(scope="module")
def root():
    prefix = python_310()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        # Like the image's, this Python must be readable by all, and one in a home folder is not.
        unused = shutil.ignore_patterns("test", "site-packages", "config-*", "*.opt-?.pyc")
        shutil.copytree(prefix / "lib/python3.10", root / "usr/lib/python3.10", ignore=unused)
        (root / "usr/bin").mkdir()
        shutil.copy(prefix / "bin/python3.10", root / "usr/bin/python3")
        for library in prefix.glob("lib/*.so*") if prefix != Path("/usr") else ():
            (root / "usr/lib" / library.name).symlink_to(library)

        RELEASED.extractall(root, [name for name in RELEASED.namelist() if name[:7] == "course/"])
        for name, text in ADDED.items():
            (root / "course" / name).parent.mkdir(exist_ok=True)
            (root / "course" / name).write_text(text, encoding="utf-8")
        course = load_course(root / "course")
        exercises = [course.exercise(stem, seed="secret") for stem in course.stems]
        (root / "autograder.zip").write_bytes(autograder_zip(course, exercises))
        with zipfile.ZipFile(root / "autograder.zip") as archive:
            archive.extractall(root / "source")
            (root / "run_autograder").write_bytes(archive.read("run_autograder"))
            (root / "run_autograder").chmod(archive.getinfo("run_autograder").external_attr >> 16)
        env = {**os.environ, "PATH": f"{root}/usr/bin:/usr/bin:/bin", "AUTOGRADER_ROOT": folder}
        subprocess.run(["bash", root / "source/setup.sh"], env=env, cwd=root, check=True)
        assert (root / "venv/lib/python3.10/site-packages/rlcore").is_dir()
        yield root


def memory_of(pid):
    """The resident bytes of a process and all below it."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_bytes().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_bytes().split()
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(memory_of(int(c)) for c in children)
    return 0


def submit(root, files):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    for name, source in files.items():
        (root / "submission" / name).write_text(source, encoding="utf-8")
    env = {"PATH": "/usr/bin:/bin", "AUTOGRADER_ROOT": str(root)}
    process, peak = subprocess.Popen([root / "run_autograder"], env=env, cwd=root), 0
    while process.poll() is None:
        peak = max(peak, memory_of(process.pid))
        time.sleep(0.01)
    assert process.returncode == 0 and 0 < peak < MEMORY_LIMIT
    results = json.loads((root / "results/results.json").read_bytes(), parse_constant=pytest.fail)
    assert results["score"] == sum(test["score"] for test in results["tests"])
    assert sum(test["max_score"] for test in results["tests"]) == 15
    assert {item["output_format"] for item in [results, *results["tests"]]} == {"text"}
    return results


def shown(results):
    return " ".join(test["output"] for test in results["tests"] if test["visibility"] == "visible")


def test_right_answers_get_full_marks_under_any_likely_name(root):
    results = submit(root, {AVERAGE: RIGHT[AVERAGE], "Ex2_softmax (1).py": RIGHT[SOFTMAX]})
    assert results["score"] == 15 and "Hidden checks are still to come" in results["output"]
    assert results["tests"][-1]["visibility"] == "after_published"


def test_an_answer_may_import_rlcores_extras_and_the_courses_requirements(root):
    imports = "import gymnasium, matplotlib.pyplot, sortedcontainers\n"
    assert submit(root, {SOFTMAX: RIGHT[SOFTMAX] + imports})["score"] == 5


def test_given_files_and_helpers_are_imported_and_a_question_is_left_to_the_rubric(root):
    files = {
        SOFTMAX: "import world\nfrom mine import softmax\nassert world.ZERO == 0",
        "mine.py": RIGHT[SOFTMAX],
        "world.py": "ZERO = 1",
        "report.pdf": "asdf",
    }
    results = submit(root, files)
    assert results["score"] == 5 and "Your world.py differs" in results["output"]
    assert "A person will mark q3, out of 4. Your report.pdf is here." in results["output"]


def test_a_wrong_answer_has_its_mistake_named_and_a_missing_one_is_asked_for(root):
    results = submit(root, {SOFTMAX: RIGHT[SOFTMAX].replace("best) / temp", "best) * temp")})
    assert results["score"] == 3 and "temperature-multiplies" in shown(results)
    assert f"(missing). Submit your answer as one file called {AVERAGE}" in shown(results)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "endless loop"),
        ("hoard = []\nwhile True: hoard.append(b'x' * 10**7)", "memory"),
        ("import os; os._exit(0)", "os._exit"),
        ("open('ROOT/source/exercises/ex2_softmax.json')", "PermissionError"),
        ("open('ROOT/results/results.json', 'w')", "PermissionError"),
    ],
)
def test_unruly_code_costs_only_its_own_exercise(root, code, cause):
    results = submit(root, {AVERAGE: code.replace("ROOT", str(root)), SOFTMAX: RIGHT[SOFTMAX]})
    assert results["score"] == 5 and cause in " ".join(shown(results).split())


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root")
def test_the_unprivileged_user_is_guard_enough_on_a_kernel_without_landlock(root):
    module = root / "venv/lib/python3.10/site-packages/rlcore/classroom/sandbox/linux.py"
    original = module.read_bytes()
    absent = b"def restrict_files(*_): raise OSError\nrestrict_system_calls = restrict_files\n"
    module.write_bytes(original + absent)
    try:
        thief = f"open('{root}/source/exercises/ex2_softmax.json')"
        honest = f"import os, sqlite3\nassert os.geteuid() != 0\n{RIGHT[SOFTMAX]}"
        results = submit(root, {AVERAGE: thief, SOFTMAX: honest})
    finally:
        module.write_bytes(original)
    assert results["score"] == 5 and "PermissionError" in shown(results)
