"""Simulated studies that several parts share. In each, the groups have one mean unless an effect is asked for."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.types import Floats

N_GENES = 1000


def labelled(values: Floats, **annotations: ArrayLike) -> xr.DataArray:
    """Samples x genes, with one value a sample for each annotation."""
    n_samples, n_genes = values.shape
    ids = {"sample": [f"s{i}" for i in range(n_samples)], "gene": [f"g{j}" for j in range(n_genes)]}
    coords = {name: ("sample", np.asarray(column)) for name, column in annotations.items()}
    return xr.DataArray(values, {**ids, **coords}, ("sample", "gene"))


def arrays(
    seed: int,
    sizes: Sequence[int],
    spreads: ArrayLike = 1.0,
    *,
    n_batches: int = 1,
    n_own_factors: int = 0,
    effect: float = 0.0,
) -> xr.DataArray:
    """Log intensities, with annotations ``group`` (A, B, ...) and ``batch``.

    Each group's noise is multiplied by its spread. Group A may have factors of its own, which vary among its
    samples about zero, and an ``effect`` on the first 50 genes.
    """
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    batch = np.arange(len(group)) % n_batches
    noise = random.normal(size=(len(group), N_GENES)) * np.broadcast_to(spreads, len(sizes))[group, None]
    noise[group == 0] += random.normal(size=(sizes[0], n_own_factors)) @ random.normal(0, 0.5, (n_own_factors, N_GENES))
    values = random.uniform(6, 12, N_GENES) + noise * random.uniform(0.3, 0.7, N_GENES)
    values += random.normal(0, 0.5, (n_batches, N_GENES))[batch]
    values[group == 0, :50] += effect
    return labelled(values, group=[chr(ord("A") + code) for code in group], batch=[f"b{code}" for code in batch])


def pairs(seed: int, n_pairs: int = 6) -> xr.DataArray:
    """Two samples of each ``patient``, one in each ``group``."""
    data = arrays(seed, (n_pairs, n_pairs))
    patient = np.tile(np.arange(n_pairs), 2)
    own = np.random.default_rng([seed, 1]).normal(0, 0.7, (n_pairs, N_GENES))
    return (data + own[patient]).assign_coords(patient=("sample", [f"p{code}" for code in patient]))


def repeats(seed: int) -> xr.DataArray:
    """Three samples of each ``patient``, who is in one group."""
    patient = np.arange(36) // 3
    own = np.random.default_rng([seed, 1]).normal(0, 0.5, (12, N_GENES))
    return (arrays(seed, (18, 18)) + own[patient]).assign_coords(patient=("sample", patient))


def libraries(seed: int, n_donors: int = 6, n_cells: int = 40) -> xr.DataArray:
    """Counts of cells. Each ``donor`` has a library in each ``group``, and every library is a little off."""
    random = np.random.default_rng(seed)
    library = np.repeat(np.arange(2 * n_donors), random.integers(n_cells // 2, 3 * n_cells // 2, 2 * n_donors))
    logs = random.normal(-1.5, 1.2, N_GENES) + random.normal(0, 0.3, (2 * n_donors, N_GENES))
    logs += random.normal(0, 0.3, (n_donors, N_GENES)).repeat(2, axis=0)
    counts = random.poisson(np.exp(logs)[library] * random.lognormal(0, 0.3, (len(library), 1)))
    return labelled(
        counts.astype(float), group=np.array(["A", "B"])[library % 2], donor=[f"d{code}" for code in library // 2]
    )


UNEQUAL_SPREADS: dict[str, Callable[[int], xr.DataArray]] = {
    "5 against 20, spread x1.1": partial(arrays, sizes=(5, 20), spreads=(1.1, 1)),
    "5 against 20, spread x2": partial(arrays, sizes=(5, 20), spreads=(2, 1)),
    "10 against 12, spread x1.5": partial(arrays, sizes=(10, 12), spreads=(1.5, 1)),
    "Groups of 3, 6 and 20, spreads x2, x1.5 and x1": partial(arrays, sizes=(3, 6, 20), spreads=(2, 1.5, 1)),
    "Groups of 4, 8, 8 and 30, the first's spread x2": partial(arrays, sizes=(4, 8, 8, 30), spreads=(2, 1, 1, 1)),
    "5 against 20 in two batches, spread x2": partial(arrays, sizes=(5, 20), spreads=(2, 1), n_batches=2),
}
