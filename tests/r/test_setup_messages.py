"""Each way in which R can be missing gets one message, with the command that mends it."""

import os
import subprocess
import sys

import pytest

RSCRIPT = "#!/bin/sh\nprintf '%s\\n4.5.3' \"$R_HOME\"\n"
NO_ADE4 = "r = {'requireNamespace': lambda *a, **k: [False]}\n"
MISMATCH = "raise OSError('undefined symbol: R_getVar')\n"


@pytest.mark.parametrize(
    ("rscript", "robjects", "expected"),
    [
        (None, NO_ADE4, ["R, which was not found", "conda-forge python=3.14 r-ade4 rpy2"]),
        (RSCRIPT.replace("4.5.3", "4.2.2"), MISMATCH, ["needs R 4.5 or later, and found R 4.2.2", "r-ade4 rpy2"]),
        (RSCRIPT, NO_ADE4, ["R has no ade4", 'install.packages("ade4")']),
        (RSCRIPT, MISMATCH, ["rpy2 3.6.9 does not work with R 4.5.3", "R_getVar", "pip install --force-reinstall"]),
    ],
    ids=["no R", "old R", "no ade4", "mismatch"],
)
def test_a_broken_setup_exits_2_with_its_fix(tmp_path, rscript, robjects, expected):
    files = {
        "rpy2/__init__.py": "",
        "rpy2/robjects.py": robjects,
        "rpy2-3.6.9.dist-info/METADATA": "Name: rpy2\nVersion: 3.6.9\n",
    }
    files |= {"t.csv": "gene,a,b,c,d\nx,1,2,3,4\ny,4,2,2,1\n", "t.cls": "4 2 1\nA A B B\n"} | (
        {"bin/Rscript": rscript} if rscript else {}
    )
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(0o755)
    command = [sys.executable, "-m", "pcabga", "validate", "t.csv", "--groups", "t.cls"]
    environment = os.environ | {"R_HOME": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert [text for text in expected if text not in result.stderr] == []
