"""Write exercises/ from the solutions in this folder:    python solutions/_build.py"""

import shutil

from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.process.runner import Runner

if __name__ == "__main__":
    course = load_course()
    with Runner() as runner:
        course.prove(runner)
    files = course.handout()
    shutil.rmtree(OUR_HANDOUT / "checks", ignore_errors=True)
    (OUR_HANDOUT / "checks").mkdir(parents=True)
    for name, text in files.items():
        (OUR_HANDOUT / name).write_text(text, encoding="utf-8", newline="\n")
