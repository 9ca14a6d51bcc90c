import hashlib
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
import xarray as xr

import pcabga
from pcabga.cli.app import app
from pcabga.cli.flags import as_flags
from tests.studies import blocked, rna_seq, study

RUN = ["run", "srbct_train.gct", "--groups", "srbct_train.cls"]


@pytest.fixture
def example(cli):
    return cli("example", ".").stdout


def write_study(data, name="data"):
    """As a table and a sheet in the current folder."""
    data.T.to_pandas().to_csv(f"{name}.csv")
    data["sample"].to_dataframe("id").drop(columns="id").to_csv(f"{name}_samples.csv")
    return [f"{name}.csv", "--samples", f"{name}_samples.csv"]


@pytest.mark.parametrize(("method", "expected"), [("coa", "30/34 (88.2%)"), ("pca", "28/34 (82.4%)")])
def test_run_gives_the_published_golub_result(cli, shared_data, method, expected):
    folder = shared_data / "golub"
    train, test, labels = (
        folder / name for name in ("data_set_ALL_AML_train.csv", "data_set_ALL_AML_independent.csv", "actual.csv")
    )
    result = cli(
        "run",
        train,
        "--groups",
        labels,
        "--test",
        test,
        "--test-groups",
        labels,
        "--rule",
        "threshold",
        "--method",
        method,
        "-o",
        "g.nc",
        "--full",
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert f"Test accuracy is {expected}" in result.stdout
    assert "ALL (27), AML (11)" in result.stdout
    cube = xr.load_dataset("g.nc")
    assert cube.var_description.sel(gene=cube.gene_rank.idxmin()).item() in result.stdout
    assert json.loads(cube.attrs["inputs"])[1] == {
        "name": "actual.csv",
        "sha256": hashlib.sha256(labels.read_bytes()).hexdigest(),
    }


def test_golub_exits_0_on_the_published_figures_and_1_on_others(cli, shared_data, tmp_path):
    result = cli("golub", "--data-dir", shared_data / "golub-broad")
    assert (result.exit_code, result.stdout.count(": the same.")) == (0, 2)
    assert pcabga.load("golub_sweep.nc").test_accuracy.dims == ("ordination", "ranking", "n_genes")
    for file in (shared_data / "golub").iterdir():
        (tmp_path / file.name).write_text(file.read_text().replace("\n42,ALL", "\n42,AML"))
    result = cli("golub", "--data-dir", ".")
    assert (result.exit_code, "DIFFER" in result.stdout) == (1, True)


def test_a_geo_series_runs_with_a_sheet_made_by_info(cli, shared_data):
    series = shared_data / "formats/geo/GSE42872_series_matrix.txt.gz"
    assert "33297 genes x 6 samples" in cli("info", series, "--write-sheet", "sheet.csv").stdout
    assert "No sample has a group label" in cli("run", series, "--groups", "sheet.csv").stderr
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(group=sheet.title.str.split().str[3]).to_csv("sheet.csv", index=False)
    summary = cli("run", series, "--groups", "sheet.csv").stdout
    for expected in ("accuracy is 6/6", "exact p = 0.1", "That is the smallest p-value that this design allows"):
        assert expected in summary
    assert "may hold your edits" in cli("info", series, "--write-sheet", "sheet.csv").stderr


def test_the_example_prints_a_command_that_works(cli, example):
    summary = cli(*shlex.split(example.splitlines()[-1])[1:]).stdout
    assert "Test accuracy is 19/20" in summary
    assert "1 of the 20 new samples is unlike any group (test_15)" in summary  # which is the one that is miscalled
    assert "fibroblast growth factor receptor 4" in summary
    assert "Khan" in Path("CREDIT.md").read_text()
    Path("srbct_test.cls").write_text("mine")
    assert (cli("example", ".").exit_code, Path("srbct_test.cls").read_text()) == (2, "mine")


@pytest.mark.usefixtures("example")
def test_a_run_prints_the_leading_genes_and_full_adds_the_rest(cli):
    short, full = (cli(*RUN, "--rule", "centroid", *more).stdout for more in ([], ["--full"]))
    assert "fibroblast growth factor receptor 4" in short
    assert "--full" in short
    assert ["true \\ called" in text for text in (short, full)] == [False, True]


@pytest.mark.usefixtures("example")
def test_a_saved_model_predicts_reports_and_exports(cli):
    cli(*RUN, "--rule", "gaussian", "-o", "m.nc")
    calls = json.loads(
        cli("predict", "m.nc", "srbct_test.gct", "--groups", "srbct_test.cls", "--json", "-o", "p.nc").stdout
    )
    assert (calls["test_accuracy"], calls["test_predicted"]["test_01"]) == (1, "NB")
    assert "test_20" in cli("predict", "m.nc", "srbct_test.gct").stdout
    assert cli("report", "p.nc", "-o", "p.html").exit_code == 0
    assert "p.test_sample.csv" in cli("export", "p.nc", "tables").stdout


@pytest.mark.parametrize(
    ("words", "call"),
    [
        (
            "run --groups group --select t --n-genes 30 --cv 3 --permutations 9 --seed 4 --block batch",
            lambda d: pcabga.bga(
                d, "group", select="t", n_genes=30, cv=3, n_permutations=9, seed=4, block="batch", counts=True
            ),
        ),
        (
            "run --groups group --keep group=A,B --subject batch --cv none --permutations 0 --scale",
            lambda d: pcabga.bga(d[:8], "group", subject="batch", cv=None, scale=True, counts=True),
        ),
        (
            "sweep --groups group --n-genes 10,50 --method nsc --select t",
            lambda d: pcabga.selection_sweep(d, "group", sizes=[10, 50], methods=["nsc"], rankings=["t"], counts=True),
        ),
        (
            "run --groups group,half --adjust age --hold-out batch --rule centroid --permutations 0",
            lambda d: pcabga.bga(d, ["group", "half"], adjust=["age"], hold_out="batch", rule="centroid", counts=True),
        ),
        (
            "sweep --groups half --groups group --adjust age --subject batch --n-genes 10 --select t",
            lambda d: pcabga.selection_sweep(
                d, ["half", "group"], adjust="age", subject="batch", sizes=[10], rankings=["t"], counts=True
            ),
        ),
        (
            "ordinate --adjust age,half --adjust group",
            lambda d: pcabga.ordinate(d, adjust=["age", "half", "group"], counts=True),
        ),
        ("ordinate --block batch --n-axes 3", lambda d: pcabga.ordinate(d, block="batch", n_axes=3, counts=True)),
        ("interpret --n-extreme 9", lambda d: pcabga.interpret_pca(d, n_extreme=9, counts=True)),
        (
            "stability noise --sigma 0.1,0.2 --threshold 0.05",
            lambda d: pcabga.noise_stability(d, sigma=[0.1, 0.2], thresholds=[0.05], counts=True),
        ),
        (
            "stability subsets --groups group --sizes 3 --n-replicates 2",
            lambda d: pcabga.subset_stability(d, "group", sizes=[3], n_replicates=2, counts=True),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_command_is_its_python_function(cli, words, call):
    data = rna_seq((4, 4, 4), n_genes=300)[0].assign_coords(batch=("sample", list("wxyz") * 3))
    data = data.assign_coords(half=("sample", list("ppqq") * 3), age=("sample", np.arange(12) * 5 % 12 + 20.5))
    result = cli(*words.split(), *write_study(data), "--counts", "-o", "out.nc", "--json")
    assert json.loads(result.stdout)["findings"]
    xr.testing.assert_allclose(pcabga.load("out.nc"), call(data))


def test_test_samples_take_their_blocks_and_labels_from_the_same_sheet(cli):
    data = blocked(np.arange(16) // 2, np.tile(["after", "before"], 8), seed=0, effect=1.5)
    sheet = write_study(data)[2]
    write_study(data[:12], "train"), write_study(data[12:, 5:], "new")
    result = cli(
        "run",
        "train.csv",
        "--samples",
        sheet,
        "--groups",
        "group",
        "--block",
        "batch",
        "--test",
        "new.csv",
        "--test-groups",
        "group",
    )
    assert "Test accuracy is 4/4" in result.stdout
    assert "Fitted on the 295 of 300 genes" in result.stderr


def test_a_table_of_labels_may_have_other_columns_unless_they_could_be_groups_too(cli):
    data = study(remarks=["checked"] * 18, age=np.arange(18) * 1.5).rename(group="cancer")
    table, _, sheet = write_study(data)
    assert "in the groups A (7), B (5)." in cli("run", table, "--groups", sheet, "--keep", "group=A,B").stdout
    write_study(data.assign_coords(sex=("sample", ["F", "M"] * 9)))
    assert "--groups NAME" in cli("run", table, "--groups", sheet).stderr


def test_notices_go_to_standard_error_unless_quiet(cli):
    words = ["run", *write_study(study((5, 1, 5))), "--groups", "group"]
    loud, quiet = cli(*words), cli(*words, "--quiet")
    assert "Note: 1 group with one sample: B." in loud.stderr
    assert (quiet.stderr, quiet.stdout) == ("", loud.stdout)


def test_long_runs_show_progress(cli, monkeypatch):
    monkeypatch.setattr("pcabga.data.notices._SECONDS_BEFORE_PROGRESS", -1)
    assert "Permutations" in cli("run", *write_study(study()), "--groups", "group", "--select", "t").stderr


@pytest.mark.usefixtures("example")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run srbct_test.gct --groups srbct_train.cls", "srbct_train.cls lists 63 samples, but srbct_test.gct has 20"),
        ("run srbct_train.gct --groups one.cls", "one group"),
        ("run srbct_train.gct --groups sample", "look like ids"),
        ("run srbct_train.gct --groups tissue", "no sample annotation 'tissue'"),
        ("run srbct_train.gct --groups absent.cls", "Cannot read absent.cls"),
        ("run absent.gct --groups srbct_train.cls", "Cannot read absent.gct"),
        ("run cut.gct --groups srbct_train.cls", "The file may be cut short"),
        ("run logs.csv --groups srbct_train.cls --log2", "--floor"),
        ("RUN --method lda", "one of coa, pca, nsc"),
        ("RUN --cv sometimes", "--cv must be"),
        ("RUN --keep group", "NAME=A,B"),
        ("RUN --layer counts", "--layer does not apply"),
        ("RUN --test-groups srbct_test.cls", "--test"),
        ("RUN --test logs.csv --align none", "--no-check-scale"),
        ("RUN --report nowhere/r.html", "folder does not exist"),
        ("RUN --report .", "it is a folder"),
        ("RUN --report srbct_train.cls", "is no .cls file"),
        ("RUN --report link", "is not a pcabga report"),
        ("predict earlier.nc srbct_test.gct", "would overwrite the input"),
        ("RUN --block a --block b", "--block was given 2 times. Give it once, and the others as --adjust."),
        ("RUN --scale --no-scale", "--scale/--no-scale was given 2 times"),
        ("RUN --output other.nc", "-o/--output was given 2 times"),
        ("sweep srbct_train.gct --groups srbct_train.cls --select t --select bss_wss", "with commas"),
        ("stability noise logs.csv --seed 1 --seed 2", "--seed was given 2 times"),
        ("RUN --report earlier.nc", "name the same file"),
        ("predict model.nc few.csv", "lacks 2,208 of the model's 2,308 genes (V101, V102"),
        ("predict model.nc few.csv --missing mean", "too much to fill in"),
        ("predict srbct_train.gct few.csv", "not a NetCDF file"),
        ("interpret srbct_train.gct", "--log2"),
        ("stability noise logs.csv", "--sigma"),
        ("stability subsets logs.csv --groups srbct_train.cls --sizes 9", "cannot take 9 samples from BL"),
        ("golub --data-dir .", "lacks data_set_ALL_AML_train"),
    ],
)
def test_bad_input_gets_one_message_and_status_2_and_harms_no_file(cli, srbct, words, message):
    table = srbct[0].to_pandas()
    makers = {
        "one.cls": lambda path: path.write_text("63 1 1\n" + "A " * 63),
        "cut.gct": lambda path: path.write_bytes(Path("srbct_train.gct").read_bytes()[:50_000]),
        "link": lambda path: path.symlink_to("srbct_train.gct"),
        "few.csv": table[:100].to_csv,
        "logs.csv": np.log2(table).round(3).to_csv,
        "model.nc": lambda path: pcabga.save(pcabga.bga(srbct[0], "group", rule="centroid"), path),
    }
    for name in makers.keys() & set(words.split()):
        makers[name](Path(name))
    Path("earlier.nc").write_bytes((Path(__file__).parents[1] / "fixtures/format_1.nc").read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*words.replace("RUN", " ".join(RUN)).split(), "-o", "earlier.nc")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.usefixtures("example")
def test_a_run_imports_no_heavy_library_that_it_does_not_use():
    code = (
        "import sys; from pcabga.cli.app import app; app(standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code, *RUN], capture_output=True, text=True, check=True
    ).stderr.split()
    assert "pcabga.analyses.bga" in loaded
    assert not {"anndata", "sklearn", "scipy.stats", "matplotlib", "rpy2", "h5py"} & set(loaded)


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ("Lower `min_fold`.", "Lower --min-fold."),
        ("`check_scale=False` or `counts=True`", "--no-check-scale or --counts"),
        ('`missing="mean"`, `cv=None`, `n_permutations=9999`', "--missing mean, --cv none, --permutations 9999"),
        ("`adjust=['age', 'cell type']`", "--adjust 'age,cell type'"),
        ("`keep={'tissue': ['BM', 'PB']}`", "--keep tissue=BM,PB"),
        ("`block=NAME` or `subject=False`", "--block NAME or --subject none"),
        ("`pcabga.bga`, `pcabga.export`, `pcabga.save`", "pcabga run, pcabga export, -o"),
        ("The gene `abc` is in `uns`.", "The gene `abc` is in `uns`."),
    ],
)
def test_python_parameters_are_spelt_as_flags(python, flags):
    assert as_flags(python) == flags


def test_every_parameter_that_the_source_names_becomes_a_flag_that_exists():
    def flags_of(command):
        own = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        return own.union(*map(flags_of, getattr(command, "commands", {}).values()))

    source = "".join(path.read_text() for path in Path(__file__).parents[1].glob("[pa]*/**/*.py"))
    spelt = {as_flags(code).split()[0] for code in re.findall(r"(?<!`)`[a-z_0-9]+(?:=[^`{\n]+)?`", source)}
    assert len(spelt) > 20
    assert {word for word in spelt if word.startswith("-")} - flags_of(typer.main.get_command(app)) == set()


def test_a_name_with_a_comma_is_one_annotation(cli):
    table = write_study(study().rename(group="stage, late"))
    assert "A (7), B (5), C (6)" in cli("run", *table, "--groups", "stage, late").stdout


def test_a_warning_is_a_notice_in_python_and_is_given_once_in_flags_on_the_command_line(cli, caplog):
    data = rna_seq((4, 4), n_genes=300)[0]
    model = pcabga.bga(data, "group")
    (warning,) = [text for text in caplog.messages if 'values="as-is"' in text]
    assert warning in pcabga.summarise(model)
    assert warning in model.attrs["notices"]
    result = cli("run", *write_study(data), "--groups", "group", "--report", "r.html")
    for text in (result.stdout + result.stderr, Path("r.html").read_text()):
        assert (text.count("--values as-is"), text.count("values=")) == (1, 0)


@pytest.mark.parametrize("words", ["predict m.nc new.h5ad", "run known.h5ad --groups group --test new.h5ad"])
def test_calls_go_into_a_copy_of_an_h5ad_and_over_no_other(cli, words):
    import anndata

    data = study((12, 12), effect=3)
    for name, part in (("known", data[::2]), ("new", data[1::2]), ("other", data[:3])):
        pcabga.to_anndata(part).write_h5ad(f"{name}.h5ad")
    pcabga.save(pcabga.bga(data[::2], "group"), "m.nc")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    statuses = [cli(*words.split(), "-o", f"{name}.h5ad").exit_code for name in ("calls", "calls", "new", "other")]
    assert statuses == [0, 0, 2, 2]
    copy = anndata.read_h5ad("calls.h5ad")
    assert list(copy.obs["bga_predicted"]) == list(data.group.values[1::2])
    np.testing.assert_array_equal(copy.X, data[1::2])
    assert {path: path.read_bytes() for path in before} == before


def test_a_result_records_its_command_without_the_folders_of_its_files(tmp_path):
    subprocess.run([sys.executable, "-m", "pcabga", "example", tmp_path], check=True, capture_output=True)
    table, labels, result = (tmp_path / name for name in ("srbct_train.gct", "srbct_train.cls", "a.nc"))
    words = ["markers", table, f"--groups={labels}", "-o", result]
    subprocess.run([sys.executable, "-m", "pcabga", *words], check=True, capture_output=True)
    assert pcabga.load(result).command_line == "pcabga markers srbct_train.gct --groups=srbct_train.cls -o a.nc"
