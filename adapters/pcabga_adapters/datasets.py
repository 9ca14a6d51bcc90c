"""Public data: the SRBCT example that comes with the package, and Golub's leukaemia study."""

import gzip
import os
from importlib.resources import files
from pathlib import Path

import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import sample_annotations
from pcabga.results.atomic import make_folder, replacing
from pcabga_adapters.reading import read

GOLUB_ADDRESS = (
    "https://raw.githubusercontent.com/tobsecret/Golub_dataset_Class_Prediction_Python/"
    "11e6193f982eea503fcd7d4d9174a7d7645c5043/"
)
GOLUB_SHA256 = {
    "data_set_ALL_AML_train.tsv": "9519e1fbedb3bdad48e8d700eb31dded79dce34899e772941716fca398f87b9d",
    "data_set_ALL_AML_independent.tsv": "2fd5bf6756658cf7bb42e3072d82028f392788ea38743b33c32185d4ff9f31e7",
    "table_ALL_AML_samples.txt": "c1ad0ce28ef36a687285d0746221b88674c2ef70464676a3b4d6a919b5fa358f",
}
_GOLUB_NAMES = (
    ["data_set_ALL_AML_train.*"],
    ["data_set_ALL_AML_independent.*"],
    ["table_ALL_AML_samples.*", "actual.*"],
)
_TIMEOUT_SECONDS = 8


def srbct() -> tuple[xr.DataArray, xr.DataArray]:
    """Khan et al. 2001: 63 training and 20 blind samples of four childhood tumours, labelled ``group``.

    Each gene has the study's ``description`` and IMAGE ``clone`` id.
    """
    return _srbct("train"), _srbct("test")


def _srbct(part: str) -> xr.DataArray:
    data = read(_example(f"srbct_{part}.gct.gz"), _example(f"srbct_{part}.cls.gz"))
    notes = data["description"].to_series().str.extract(r"(?P<description>.*?) ?\[(?P<clone>IMAGE:\d+)\]$")
    return data.assign_coords({name: ("gene", notes[name].to_numpy(dtype=object)) for name in notes})


def write_srbct(folder: str | os.PathLike[str]) -> list[Path]:
    """Write the SRBCT example and its credit as plain files. A different file of the same name is kept."""
    folder = make_folder(folder)
    contents = {folder / "CREDIT.md": _example("CREDIT.md").read_bytes()}
    for name in (f"srbct_{part}.{kind}" for part in ("train", "test") for kind in ("gct", "cls")):
        contents[folder / name] = gzip.decompress(_example(f"{name}.gz").read_bytes())
    if taken := [path for path, content in contents.items() if path.is_file() and path.read_bytes() != content]:
        raise InputError(f"{listing(taken)} already exists with other content. Choose another folder.")
    for path, content in contents.items():
        with replacing(path) as partial:
            partial.write_bytes(content)
    return list(contents)


def _example(name: str) -> Path:
    return Path(str(files("pcabga_example") / name))


def golub(data_dir: str | os.PathLike[str] | None = None) -> tuple[xr.DataArray, xr.DataArray]:
    """Golub et al. 1999: 38 training and 34 blind leukaemia samples, labelled ``group``.

    Without ``data_dir``, the files are downloaded once, checked, and kept in the user's cache folder, or in
    the folder that ``PCABGA_DATA_DIR`` names.
    """
    train, test, labels = golub_files(data_dir)
    return _with_diagnosis(train, labels), _with_diagnosis(test, labels)


def golub_files(data_dir: str | os.PathLike[str] | None = None) -> list[Path]:
    """The training table, the blind table and the labels."""
    if data_dir is None:
        return _download_golub()
    folder = Path(data_dir).expanduser()
    found = [sorted(path for name in names for path in folder.glob(name)) for names in _GOLUB_NAMES]
    if absent := [" or ".join(names) for names, paths in zip(_GOLUB_NAMES, found, strict=True) if not paths]:
        raise InputError(f"{folder} lacks {listing(absent)}. Pass the folder that holds Golub's three files.")
    return [paths[0] for paths in found]


def _with_diagnosis(table: Path, labels: Path) -> xr.DataArray:
    data = read(table, labels)
    if not (annotations := sample_annotations(data)):
        raise InputError(f"{labels.name} has no column of diagnoses.")
    return data.rename({annotations[0]: "group"})


def _download_golub() -> list[Path]:
    import pooch

    cache = pooch.create(pooch.os_cache("pcabga"), GOLUB_ADDRESS, registry=GOLUB_SHA256, env="PCABGA_DATA_DIR")
    try:
        return [
            Path(cache.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS))) for name in GOLUB_SHA256
        ]
    except (OSError, ValueError) as error:
        cause = "a file arrived damaged" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Could not download the Golub data ({cause}). Fetch {listing(GOLUB_SHA256)} from {GOLUB_ADDRESS} "
            f"and put them in {cache.abspath}, or pass their folder as `data_dir`."
        ) from error
