"""Write exercises/ from the solutions in this folder:    python solutions/_build.py"""

import shutil

from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.course.proof import Proof
from rlcore.grading.process.runner import Runner
from rlcore.support.saving import save

if __name__ == "__main__":
    course = load_course()
    with Runner() as runner:
        Proof(course, runner)
    files = course.handout()
    shutil.rmtree(OUR_HANDOUT / "checks", ignore_errors=True)
    (OUR_HANDOUT / "checks").mkdir(parents=True)
    for name, data in files.items():
        save(OUR_HANDOUT / name, data, overwrite=True)
