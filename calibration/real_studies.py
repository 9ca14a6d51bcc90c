"""Markers of real studies whose samples were dealt to two groups at random."""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np
import xarray as xr

import pcabga
from calibration.rows import LEVEL, Row
from pcabga.data.types import Floats

FOLDER = Path(os.environ.get("PCABGA_SHARED", Path(__file__).parents[2] / "shared")) / "data"
STUDIES = (
    *(f"studies/{name}" for name in ("bladder", "koren16s", "liver", "nutrimouse_gene", "singh", "stemcells")),
    *(f"studies/{name}" for name in ("tcga_mirna", "tcga_mrna", "vac18", "nci60_affy")),
    *(f"cohorts/{name}" for name in ("alon_colon", "asthma_nasal", "bader_csf", "cervical_mirna", "chan_gastric_nmr")),
    *(f"cohorts/{name}" for name in ("crc_microbiome_yu", "fahrmann_lung_serum", "gravier_breast", "hilvo_lipids")),
    "cohorts/tcga_lgg_rppa",
)


@cache
def _table(name: str) -> xr.DataArray:
    return pcabga.read(FOLDER / f"{name}.csv.gz")


def lists_a_marker(name: str, sizes: tuple[int, int], seed: int) -> bool:
    data = _table(name)
    drawn = data.isel(sample=np.random.default_rng(seed).permutation(data.sizes["sample"])[: sum(sizes)])
    return bool((pcabga.markers(drawn, np.repeat(["A", "B"], sizes))["marker_q"] < LEVEL).any())


def _in_each_study(sizes: tuple[int, int], seed: int) -> Floats:
    return np.array([lists_a_marker(name, sizes, seed) for name in STUDIES], dtype=float)


def _on_average(sizes: tuple[int, int], seed: int) -> float:
    return float(_in_each_study(sizes, seed).mean())


ROWS = [
    Row(
        f"{len(STUDIES)} real studies, {sizes[0]} against {sizes[1]} at random",
        f"any marker with q < 0.05: {which}",
        partial(outcome, sizes),
        at_most=bound,
        runs=runs,
    )
    for sizes in ((3, 3), (5, 25), (15, 15))
    for which, outcome, bound, runs in (
        ("the mean", _on_average, 0.07, 50),
        ("the worst study", _in_each_study, 0.15, 150),
    )
]
