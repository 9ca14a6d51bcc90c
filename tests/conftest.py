import os
from pathlib import Path

import pytest
from hypothesis import settings

import pcabga

os.environ["MPLBACKEND"] = "agg"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("PCABGA_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference values that stands beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public data in ../shared/data (or PCABGA_SHARED)")
    return SHARED


@pytest.fixture(scope="session")
def shared_data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def golub(shared_data):
    return pcabga.datasets.golub(shared_data / "golub")


@pytest.fixture(scope="session")
def srbct():
    return pcabga.datasets.srbct()


@pytest.fixture(scope="session")
def diabetes(shared_data):
    folder = shared_data / "diabetes"
    return pcabga.read(folder / "Diabetes_collapsed_symbols.gct", folder / "Diabetes.cls")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command line in a scratch folder: `cli("run", path)` has exit_code, stdout and stderr."""
    from typer.testing import CliRunner

    from pcabga.cli.app import app

    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[-1]}"
    return report
