import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from pcabga.results.cube import FORMAT
from pcabga_adapters.datasets import write_srbct
from tests.studies import study

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1.nc"
RUN = ["run", "srbct_train.gct", "--groups", "srbct_train.cls", "--rule", "centroid", "--permutations", "9"]


@pytest.fixture(scope="module")
def model():
    return pcabga.bga(study(), "group")


def test_other_files_and_newer_formats_are_refused_by_name(tmp_path):
    pcabga.save(pcabga.bga(study(), "group").assign_attrs(pcabga_format=FORMAT + 1), tmp_path / "new.nc")
    xr.Dataset().to_netcdf(tmp_path / "other.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "new.nc").read_bytes()[:3000])
    for name, message in {
        "new": f"has format {FORMAT + 1}.*upgrade",
        "other": "not a pcabga result",
        "cut": "damaged",
        "no": "does not exist",
    }.items():
        with pytest.raises(InputError, match=message):
            pcabga.load(tmp_path / f"{name}.nc")


def test_a_result_is_refused_wherever_it_is_damaged(model, tmp_path):
    pcabga.save(model, path := tmp_path / "m.nc")
    whole = path.read_bytes()
    for start in [*range(0, len(whole) - 4096, 2048), len(whole) - 2000, len(whole) - 79, len(whole) - 1]:
        damaged = whole[:start] + bytes(len(whole[start : start + 2048])) + whole[start + 2048 :]
        if damaged != whole:
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                pcabga.load(path)


def test_a_result_that_another_program_changed_is_refused_until_it_is_saved_again(model, tmp_path):
    pcabga.save(model, tmp_path / "m.nc")
    opened = xr.load_dataset(tmp_path / "m.nc")
    opened.assign(centroid=-opened.centroid).to_netcdf(tmp_path / "changed.nc")
    with pytest.raises(InputError, match="changed by another program"):
        pcabga.load(tmp_path / "changed.nc")
    pcabga.save(xr.load_dataset(tmp_path / "changed.nc"), tmp_path / "changed.nc")
    np.testing.assert_array_equal(pcabga.load(tmp_path / "changed.nc").centroid, -model.centroid)


def test_damage_that_hangs_the_netcdf_library_is_refused_in_format_1_too(tmp_path, monkeypatch):
    monkeypatch.setattr("pcabga.results.storage._TRIAL_SECONDS", 0.5)
    whole = FORMAT_1.read_bytes()
    inside_a_heap_of_text = whole.rindex(b"GCOL") + 16
    (tmp_path / "old.nc").write_bytes(
        whole[:inside_a_heap_of_text] + bytes(1024) + whole[inside_a_heap_of_text + 1024 :]
    )
    with pytest.raises(InputError, match="damaged"):
        pcabga.load(tmp_path / "old.nc")


def run_program(setup, words, folder, **streams):
    code = (
        "import os, resource, signal, threading, xarray, matplotlib.font_manager; from pcabga.cli import main; "
        f"signal.signal(signal.SIGINT, signal.default_int_handler)\n{setup}\nmain()"
    )
    command = [sys.executable, "-B", "-c", code, *words]
    return subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, timeout=120, **streams)


# The signal arrives just as xarray has taken its lock, which it needs again to close the file.
WHILE_LOCKED = """
from xarray.backends.locks import CombinedLock
taken, times = CombinedLock.__enter__, iter(range(10**6))
def take(lock):
    taken(lock)
    if next(times) == 5:
        signal.raise_signal(signal.SIGINT)
CombinedLock.__enter__ = take
"""
FAULTS = {
    "a full disk": (
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))",
        2,
    ),
    "an interrupt": ("os.fsync = lambda _: signal.raise_signal(signal.SIGINT)", 128 + signal.SIGINT),
    "an interrupt inside xarray": (WHILE_LOCKED, 128 + signal.SIGINT),
    "a termination": ("os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM),
}


@pytest.mark.parametrize(("fault", "option"), [*((fault, "-o") for fault in FAULTS), ("a full disk", "--report")])
def test_a_failed_write_leaves_the_earlier_result_whole(model, tmp_path, fault, option):
    write_srbct(tmp_path)
    (pcabga.save if option == "-o" else pcabga.write_report)(model, tmp_path / "earlier")
    before, (setup, status) = {path: path.read_bytes() for path in tmp_path.iterdir()}, FAULTS[fault]
    result = run_program(setup, [*RUN, option, "earlier"], tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)
    assert ("Cannot write earlier" in result.stderr) == (fault == "a full disk")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_standard_output_gets_one_message(tmp_path):
    write_srbct(tmp_path)
    limit = FAULTS["a full disk"][0].replace("20_000", "0")
    with (tmp_path / "summary.txt").open("w") as output:
        result = run_program(limit, [*RUN, "--quiet"], tmp_path, stdout=output)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert result.stderr.startswith("Error: Cannot write the output")


@pytest.mark.parametrize("write", [pcabga.save, pcabga.write_report])
@pytest.mark.parametrize("other", ["table", "netcdf", "page", "the other kind"])
def test_only_a_file_of_the_kind_being_written_is_replaced(model, tmp_path, write, other):
    path = tmp_path / "precious"
    {
        "table": lambda: path.write_text("gene,a\npcabga_format,1\n"),
        "netcdf": lambda: study().to_netcdf(path),
        "page": lambda: path.write_text("<!doctype html><p>My notes on pcabga results</p>"),
        "the other kind": lambda: (pcabga.write_report if write is pcabga.save else pcabga.save)(model, path),
    }[other]()
    before = path.read_bytes()
    with pytest.raises(InputError, match="is not a pcabga re"):
        write(model, path)
    assert path.read_bytes() == before


def test_a_result_of_either_format_is_replaced(model, tmp_path):
    (path := tmp_path / "m.nc").write_bytes(FORMAT_1.read_bytes())
    for result in (model, model.assign_attrs(note="second")):
        pcabga.save(result, path)
        xr.testing.assert_identical(pcabga.load(path), result)


@pytest.mark.parametrize("name", ["calls.h5ad", "calls.CSV", "calls.tsv.gz", "m.html", "m.rds", "m.xlsx", "m.zarr"])
def test_a_name_with_another_formats_suffix_is_never_netcdf(model, tmp_path, name):
    with pytest.raises(InputError, match=r"End its name in \.nc"):
        pcabga.save(model, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_result_that_is_replaced_keeps_its_permissions(tmp_path):
    (path := tmp_path / "m.nc").touch(0o600)
    pcabga.save(pcabga.bga(study(), "group"), path)
    assert path.stat().st_mode & 0o777 == 0o600
