"""Against the real ade4."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pcabga
from tests.literal import assert_close
from tests.studies import labelled, rna_seq, study

pytestmark = pytest.mark.usefixtures("r")

METHODS = ["coa", "pca", "nsc"]
AWKWARD = ['a "b"', "c'); stop('x", "Größe µ", "`d` $e\\"]


def assert_passes(result, not_compared=()):
    assert result.difference.max() < 1e-8, result.difference.to_series()
    assert result.passed
    assert result.quantity.values[result.difference.isnull()].tolist() == list(not_compared)
    assert result.sizes["quantity"] >= 10


@pytest.mark.parametrize("method", METHODS)
def test_golub_and_srbct_agree_with_ade4(golub, srbct, method):
    for train, test in (golub, srbct):
        assert_passes(pcabga.validate(train, "group", test=test, method=method), ["test_score"] * (method == "nsc"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_groups", range(2, 9))
def test_generated_tables_agree_with_ade4(method, n_groups):
    random = np.random.default_rng(n_groups)
    data = study(
        random.integers(1, 9, n_groups) + (np.arange(n_groups) < 2),
        (60, 7)[n_groups % 2],
        seed=n_groups,
        negative=n_groups % 3 == 0,
    )
    data[:, 1], data[:, 2] = 0, 4
    test = None if method == "nsc" else data[:4] * random.uniform(0.8, 1.2, (4, data.sizes["gene"]))
    assert_passes(pcabga.validate(data, "group", test=test, method=method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "nuisance", [{"block": "batch"}, {"adjust": "age"}, {"block": "batch", "adjust": ["age", "sex"]}], ids=str
)
@pytest.mark.parametrize("groups", ["group", ["group", "side"]], ids=str)
def test_nuisance_terms_agree_with_pcaivortho_and_pcaiv(method, nuisance, groups):
    random = np.random.default_rng(0)
    batch, sex, side = (random.permutation(30) % n for n in (4, 2, 2))
    data = study((12, 8, 10), batch=batch, sex=sex, side=side, age=random.normal(50, 9, 30))
    assert_passes(pcabga.validate(data, groups, method=method, **nuisance))


def test_preprocessed_and_selected_tables_agree_with_ade4():
    data, _ = rna_seq((4, 4, 4), n_genes=300)
    assert_passes(pcabga.validate(data[1:], "group", test=data[:2], counts=True, select="t", n_genes=40))


def test_tied_eigenvalues_are_compared_as_subspaces():
    data = labelled(np.vstack([5 + 3 * np.eye(4), 5 + np.eye(4)]), list("ABCDABCD"))
    assert np.ptp(pcabga.bga(data, "group").eigenvalue.values) < 1e-12
    assert_passes(pcabga.validate(data, "group"))


def test_the_command_exits_0_and_with_a_perturbed_result_1(cli, monkeypatch):
    cli("example", ".")
    words = [
        "validate",
        "srbct_train.gct",
        "--groups",
        "srbct_train.cls",
        "--test",
        "srbct_test.gct",
        "--report",
        "r.html",
    ]
    result = cli(*words)
    assert result.exit_code == 0
    assert re.search(r"agrees with ade4 \d.* on R \d", result.stdout)
    honest = pcabga.bga
    monkeypatch.setattr(
        "pcabga_r.validation.bga", lambda *a, **k: (m := honest(*a, **k)).assign(centroid=m.centroid * (1 + 1e-7))
    )
    result = cli(*words)
    assert result.exit_code == 1
    assert "by more than 1e-08 in centroid." in result.stdout


@pytest.mark.parametrize("n_groups", [2, 4])
def test_a_model_is_a_between_object_whose_names_are_data(r, tmp_path, n_groups):
    data = study([3] * n_groups, 4).assign_coords(gene=AWKWARD, group=("sample", np.repeat(AWKWARD[:n_groups], 3)))
    data = data.assign_coords(sample=[f"{name} {i}" for i, name in enumerate(data.group.values)])
    assert_passes(pcabga.validate(data, "group"))
    model = pcabga.bga(data, "group")
    between = pcabga.to_ade4(model, pcabga.ordinate(data))
    for part, dim in (("c1", "gene"), ("ls", "sample"), ("li", "group")):
        assert list(r["rownames"](between.rx2(part))) == list(model[dim].values)
    assert_close(np.array(r["unlist"](between.rx2("ls"))), model.score.values.T.ravel())

    pcabga.save_ade4(model, tmp_path / "between.rds")
    script = (
        "library(ade4); x <- readRDS('between.rds'); pdf('p.pdf'); plot(x); screeplot(x); print(x); summary(x); "
        "dev.off()"
    )
    rscript(script, tmp_path)
    assert (tmp_path / "p.pdf").stat().st_size > 4000


def rscript(script, folder):
    (folder / "script.R").write_text(script)
    program = Path(os.environ["R_HOME"]) / "bin" / "Rscript"
    result = subprocess.run(
        [program, "script.R"], cwd=folder, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("groups", [["BL", "NB"], ["BL", "EWS", "NB", "RMS"]])
def test_the_manuals_r_lines_plot_a_cube(r, srbct, tmp_path, groups):
    if not r["requireNamespace"]("ncdf4", quietly=True)[0]:
        pytest.skip("needs the R package ncdf4")
    model = pcabga.bga(srbct[0], "group", keep={"group": groups})
    pcabga.save(model, tmp_path / "model.nc")
    (lines,) = re.findall(
        r"```r\n(library\(ncdf4\).*?)```", (Path(__file__).parents[2] / "docs" / "from-r.md").read_text(), re.DOTALL
    )
    printed = rscript(lines + "\nwrite.table(score, row.names = FALSE, col.names = FALSE)", tmp_path)
    assert_close(np.loadtxt(printed.splitlines(), ndmin=2), model.cv_score)
    assert (tmp_path / "Rplots.pdf").exists()
