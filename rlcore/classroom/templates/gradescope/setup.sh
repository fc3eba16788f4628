#!/usr/bin/env bash
# Run once by Gradescope, to build the image. The image's own python3 is left as it is.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"

if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes python3-venv libseccomp2
fi
python3 -m venv "$root/venv"
# With rlcore's extras, since a right answer may well import them to plot or to try itself out.
wheel=("$root"/source/rlcore-*.whl)
"$root/venv/bin/python" -m pip install --no-cache-dir "${wheel[0]}[plot,gym]" \
    -r "$root/source/requirements.txt"
