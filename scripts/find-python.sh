#!/bin/sh
# Print the path of the Python that .python-version names. If there is none, fetch it with uv or from conda-forge.
set -eu
cd "$(dirname "$0")/.."
version=$(cat .python-version)

# Each candidate is run, since a name proves little: a version manager's shim may lead to another Python, or to none.
try() {
    "$1" -c "
import ensurepip, os, sys
if '%d.%d' % sys.version_info[:2] != '$version': sys.exit(1)
print(os.path.realpath(sys.executable))" 2>/dev/null && exit
    return 0
}

for candidate in "${PYTHON:-}" "python$version" python3 .py-env/bin/python \
    "${PYENV_ROOT:-${HOME:-}/.pyenv}/versions/$version"*/bin/python; do
    try "$candidate"
done

if command -v uv >/dev/null && uv python install --no-bin "$version" >&2; then
    try "$(uv python find --system "$version")"
fi

if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "Fetching Python $version from conda-forge into .py-env." >&2
    rm -rf .py-env
    "$conda" create --yes --quiet --prefix "$PWD/.py-env" --override-channels --channel conda-forge "python=$version" >&2 &&
        try .py-env/bin/python
fi

echo "Found no Python $version. Install it from python.org, or install uv or micromamba, and make will fetch it." >&2
exit 1
