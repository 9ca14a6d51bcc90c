#!/bin/sh
# Run the tests, with the live checks against ade4 on whichever R can be had.
set -eu
cd "$(dirname "$0")/.."
pytest="-m pytest --numprocesses auto"
live="tests/r/test_live.py tests/r/test_whole_studies.py"

# rpy2 3.6 installs against an R before 4.5, and then fails on import.
choose_rpy2='library(ade4); cat(if (getRversion() < "4.5") "rpy2==3.5.17" else "rpy2")'

if rpy2=$(Rscript -e "$choose_rpy2" 2>/dev/null) && .venv/bin/python -m pip install --quiet "$rpy2"; then
    echo "The live checks against ade4 use the system's R."
    .venv/bin/python $pytest
elif scripts/conda-r.sh; then
    echo "The live checks against ade4 use conda-forge's R."
    .venv/bin/python $pytest $(printf -- '--ignore %s ' $live)
    .r-env/bin/python $pytest $live
else
    .venv/bin/python $pytest
    echo "The live checks against ade4 were skipped: they need R with ade4, or micromamba or conda."
    echo "Parity was tested on ade4's recorded outputs."
fi
