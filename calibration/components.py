"""Components: the covariates that are named, and the number that can be trusted."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

import pcabga
from calibration.rows import LEVEL, Row
from calibration.studies import labelled

N_GENES = 2000
N_SAMPLES = 20


def background(seed: int, spreads: ArrayLike = 1.0) -> xr.DataArray:
    """Log intensities with no signal, in ten against ten. ``spreads`` multiplies each sample's noise."""
    random = np.random.default_rng(seed)
    noise = random.normal(0, 0.4, (N_SAMPLES, N_GENES)) * np.broadcast_to(spreads, N_SAMPLES)[:, None]
    annotations = {"group": np.repeat(["A", "B"], N_SAMPLES // 2), "age": random.uniform(20, 80, N_SAMPLES)}
    return labelled(random.normal(8, 1.5, N_GENES) + noise, **annotations)


def induced(seed: int) -> xr.DataArray:
    data = background(seed)
    data[: N_SAMPLES // 2, :100] += 1
    return data


def three_components(seed: int) -> xr.DataArray:
    """Each moves 400 genes of its own, and all are about as strong, so that they rotate freely."""
    random, data = np.random.default_rng([seed, 1]), background(seed)
    for start in (0, 400, 800):
        data[:, start : start + 400] += np.outer(random.normal(size=N_SAMPLES), random.choice([-1, 1], 400))
    return data


def noisy_arrays(seed: int) -> xr.DataArray:
    return background(seed, np.where(np.arange(N_SAMPLES) % 10 == 0, 2.5, 1))


def uneven_arrays(seed: int) -> xr.DataArray:
    return background(seed, np.random.default_rng([seed, 1]).lognormal(0, 0.25, N_SAMPLES))


def _names_a_covariate(study: Callable[[int], xr.DataArray], names: list[str], seed: int) -> bool:
    return bool((pcabga.interpret_pca(study(seed), seed=seed)["covariate_q"].sel(covariate=names) <= LEVEL).any())


def _trusted_under_noise(study: Callable[[int], xr.DataArray], seed: int) -> float:
    return float(pcabga.noise_stability(study(seed), noise=[5], thresholds=[0.001], seed=seed)["n_robust"].item())


def _trusted_in_halves(study: Callable[[int], xr.DataArray], seed: int) -> float:
    result = pcabga.subset_stability(study(seed), "group", sizes=[5], thresholds=[0.001], seed=seed)
    return float(result["disjoint_n_robust"].item())


_TRUSTED = {"number trusted at 5% noise": _trusted_under_noise, "number trusted between halves": _trusted_in_halves}
_NO_SIGNAL = {"Two noisy arrays, and no signal": noisy_arrays, "Arrays of uneven noise, and no signal": uneven_arrays}

ROWS = [
    Row(
        "10 against 10, with an unrelated age",
        "`interpret` names a covariate",
        partial(_names_a_covariate, background, ["group", "age"]),
        at_most=0.08,
    ),
    Row(
        "10 against 10, 100 genes doubled",
        "`interpret` names the covariate",
        partial(_names_a_covariate, induced, ["group"]),
        planted=True,
        at_least=0.95,
    ),
    *(
        Row(name, measure, partial(trusted, study), at_most=0.08, form=".2f")
        for name, study in _NO_SIGNAL.items()
        for measure, trusted in _TRUSTED.items()
    ),
    *(
        Row(
            "Three strong components of 400 genes",
            measure,
            partial(trusted, three_components),
            planted=True,
            at_least=2.9,
            at_most=3.1,
            form=".2f",
        )
        for measure, trusted in _TRUSTED.items()
    ),
]
