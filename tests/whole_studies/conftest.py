import pytest
from matplotlib import pyplot

import pcabga


@pytest.fixture(scope="session")
def real(shared_data):
    folder = shared_data / "studies"
    return lambda name: pcabga.read(folder / f"{name}.csv.gz", folder / f"{name}.samples.csv")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")
