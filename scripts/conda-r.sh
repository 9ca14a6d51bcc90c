#!/bin/sh
# Make .r-env: conda-forge's R, ade4 and rpy2, with the newest Python and libraries, and pcabga in it.
set -eu
cd "$(dirname "$0")/.."
[ -z "$(find .r-env/ready -newer pyproject.toml 2>/dev/null)" ] || exit 0

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Found neither micromamba nor conda, to install R with." >&2
    exit 1
}
[ -x .r-env/bin/Rscript ] ||
    "$conda" create --yes --quiet --prefix "$PWD/.r-env" --override-channels --channel conda-forge \
        python pip r-ade4 r-glmnet r-ncdf4 r-pamr r-vegan rpy2
.r-env/bin/python -m pip install --quiet --editable '.[test]'
touch .r-env/ready
