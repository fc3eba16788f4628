"""Time `rlcore grade` on the whole course, and measure its memory as the class grows.

    python tests/benchmarks/class_grading.py [STUDENTS ...]

Every file of every student is distinct. About one answer in four is wrong, made so by changing an
operator in the solution. Memory is the peak, over the run, of the proportional set size
of all of the command's processes together, so this needs Linux.
"""

import ast
import csv
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from rlcore.grading.course.folders import load_course

COURSE = Path(__file__).resolve().parents[2] / "solutions"
WRONG = 0.25
SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Pow: ast.Mult,
    ast.Div: ast.Mult,
}


def mistaken(solution, rng):
    """The solution with one slip in its arithmetic."""
    tree = ast.parse(solution)
    sums = [n for n in ast.walk(tree) if isinstance(n, ast.BinOp) and type(n.op) in SWAPS]
    if sums:
        node = rng.choice(sums)
        node.op = SWAPS[type(node.op)]()
    return ast.unparse(tree)


def build_class(path, students):
    course, rng = load_course(COURSE), random.Random(0)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in range(students):
            for place, (stem, source) in enumerate(course.sources.items()):
                text = mistaken(source.solution, rng) if rng.random() < WRONG else source.solution
                name = (
                    f"student{student:04}_{1000 + student}_{10**6 + 20 * student + place}_{stem}.py"
                )
                archive.writestr(name, f"{text}\nSTUDENT = {student}\n")


def memory_of(pid):
    """In bytes, of a process and all below it."""
    with suppress(OSError, IndexError):
        kilobytes = Path(f"/proc/{pid}/smaps_rollup").read_bytes().split(b"\nPss:")[1].split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_bytes().split()
        return 1024 * int(kilobytes) + sum(memory_of(int(child)) for child in children)
    return 0


def measure(folder):
    """The seconds and the peak bytes of one run."""
    command = ["-m", "rlcore", "grade", "class.zip", "--out", "marks", "--seed", "benchmark"]
    command += ["--course", str(COURSE)]
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *command], cwd=folder, **quiet)
    while process.poll() is None:
        peak = max(peak, memory_of(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, peak


def main(sizes=(20, 200)):
    for students in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            build_class(folder / "class.zip", students)
            seconds, peak = measure(folder)
            again, _ = measure(folder)
            with (folder / "marks" / "grades.csv").open(encoding="utf-8", newline="") as file:
                rows = list(csv.DictReader(file))
        assert len(rows) == students and all(row["total"] for row in rows)
        print(
            f"rlcore grade, {students} submissions of 15 exercises: {seconds:.1f} s, "
            f"{peak / 1e6:.0f} MB at peak; {again:.1f} s to run again with nothing changed"
        )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or (20, 200))
