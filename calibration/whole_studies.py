"""The p-values of `partition` and `coinertia`, and the samples that `overview` names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from calibration.markers import NOT_NORMAL
from calibration.rows import LEVEL, Row
from calibration.studies import N_GENES, UNEQUAL_SPREADS, arrays, labelled, libraries, pairs
from pcabga.analyses.coinertia import coinertia
from pcabga.analyses.overview import overview
from pcabga.analyses.partition import partition
from pcabga.data.types import Floats

type Simulation = Callable[[int], xr.DataArray]
type Tables = Callable[[int], tuple[xr.DataArray, xr.DataArray]]

_UNBALANCED = ((3, 8, 4), (9, 3, 6))


def noise(random: np.random.Generator, n_samples: int, n_factors: int = 0, n_genes: int = N_GENES) -> Floats:
    """Each gene's own, and some factors that the genes share, as real ones do."""
    shared = random.normal(size=(n_samples, n_factors)) @ random.normal(0, 0.5, (n_factors, n_genes))
    return (random.normal(size=(n_samples, n_genes)) + shared) * random.uniform(0.3, 0.7, n_genes)


def two_way(
    seed: int,
    sizes: Sequence[Sequence[int]] = _UNBALANCED,
    spreads: ArrayLike = 1.0,
    effects: tuple[float, float, float] = (1, 1, 0),
    n_factors: int = 0,
    n_genes: int = N_GENES,
) -> xr.DataArray:
    """Factors ``a`` and ``b``, and the number ``x``, which follows b. ``effects`` are those of a, b and a:b."""
    random, shape = np.random.default_rng(seed), np.shape(sizes)
    a, b = np.unravel_index(np.repeat(np.arange(np.size(sizes)), np.ravel(sizes)), shape)
    values = 10 + noise(random, len(a), n_factors, n_genes) * np.broadcast_to(spreads, shape)[a, b, None]
    values += effects[0] * random.normal(size=(shape[0], n_genes))[a]
    values += effects[1] * random.normal(size=(shape[1], n_genes))[b]
    values[(a == 0) & (b == 1), :50] += effects[2]
    return labelled(values, a=[f"a{i}" for i in a], b=[f"b{j}" for j in b], x=b + random.lognormal(0, 0.7, len(b)))


def sloped(seed: int) -> xr.DataArray:
    data = two_way(seed)
    return data + np.outer(data["x"], 0.5 * (np.arange(N_GENES) < 50))


def repeated(seed: int, treated: int = 4, controls: int = 8) -> xr.DataArray:
    """Each ``patient`` at three times, which matter. The ``arm`` does not."""
    random = np.random.default_rng(seed)
    patient, time = np.divmod(np.arange(3 * (treated + controls)), 3)
    values = 10 + noise(random, len(time)) + 2 * noise(random, treated + controls)[patient] + 2 * noise(random, 3)[time]
    names = {"patient": [f"p{i}" for i in patient], "time": [f"t{i}" for i in time]}
    return labelled(values, arm=np.where(patient < treated, "treated", "control"), **names)


def _partitioned(study: Simulation, terms: str | None, seed: int, **options: Any) -> xr.Dataset:
    return partition(study(seed), terms, method="pca", scale=False, seed=seed, **{"n_permutations": 199} | options)


def term_found(study: Simulation, terms: str, term: str, **options: Any) -> Callable[[int], float]:
    return lambda seed: float(_partitioned(study, terms, seed, **options)["p_value"].sel(term=term) <= LEVEL)


def gene_found(study: Simulation, terms: str, term: str, **options: Any) -> Callable[[int], float]:
    def outcome(seed: int) -> float:
        return float(
            _partitioned(study, terms, seed, n_permutations=0, **options)["term_q"].sel(term=term).min() < LEVEL
        )

    return outcome


def names_a_gene(study: Simulation, seed: int) -> float:
    result = partition(study(seed), "group", n_permutations=199, seed=seed)
    return float(result["term_q"].min() < LEVEL)


def false_genes(seed: int) -> float:
    study = partial(two_way, effects=(1, 1, 2))
    found = _partitioned(study, "a * b", seed, n_permutations=0)["term_q"].sel(term="a:b").values < LEVEL
    return found[50:].sum() / max(found.sum(), 1)


def screen_finds(seed: int) -> float:
    return float(_partitioned(partial(two_way, effects=(0, 0, 0)), None, seed)["q_value"].min() <= LEVEL)


def unrelated(study: Simulation) -> Tables:
    return lambda seed: (study(2 * seed), study(2 * seed + 1))


def both_aged(seed: int, n_samples: int = 16) -> tuple[xr.DataArray, xr.DataArray]:
    """Three covariates move both tables, which share nothing else."""
    random = np.random.default_rng(seed)
    covariates = dict(zip(("age", "weight", "dose"), random.normal(size=(3, n_samples)), strict=True))
    first, second = (noise(random, n_samples) + np.transpose([*covariates.values()]) @ noise(random, 3) for _ in "12")
    return labelled(10 + first, **covariates), labelled(10 + second)


def related(seed: int) -> tuple[xr.DataArray, xr.DataArray]:
    """One factor moves 50 genes of each table."""
    random = np.random.default_rng(seed)
    moved = np.outer(random.normal(0, 0.5, 20), np.arange(N_GENES) < 50)
    return labelled(10 + noise(random, 20) + moved), labelled(10 + noise(random, 20) + moved)


def tables_agree(tables: Tables, groups: str | None = None, **options: Any) -> Callable[[int], float]:
    def outcome(seed: int) -> float:
        result = coinertia(*tables(seed), groups, method="pca", scale=False, n_permutations=199, seed=seed, **options)
        return float(result["p_value"] <= LEVEL)

    return outcome


def names_any(study: Simulation) -> Callable[[int], float]:
    def outcome(seed: int) -> float:
        result = overview(study(seed))
        flagged = any(result[name].any() for name in ("is_outlier", "is_shallow", "is_sparse", "is_shifted"))
        return float(flagged or any((result[name] != "").any() for name in ("duplicate_of", "sits_with")))

    return outcome


def finds_outlier(seed: int, sizes: tuple[int, ...]) -> float:
    data = arrays(seed, sizes, effect=2)
    data[1] += np.random.default_rng([seed, 1]).normal(0, 1, N_GENES)  # a little over twice the usual noise
    return float(np.flatnonzero(overview(data)["is_outlier"]).tolist() == [1])


def finds_duplicate(seed: int, sizes: tuple[int, ...]) -> float:
    data = arrays(seed, sizes, effect=2)
    data[1] = data.values[0] + np.random.default_rng([seed, 1]).normal(0, 0.2, N_GENES)
    return float(np.flatnonzero(overview(data)["duplicate_of"] != "").tolist() == [0, 1])


def finds_swap(seed: int, sizes: tuple[int, ...], effect: float) -> float:
    data = arrays(seed, sizes, effect=effect)
    data.values[[0, -1]] = data.values[[-1, 0]]
    return float(
        np.flatnonzero(overview(data)["sits_with"].sel(annotation="group") != "").tolist() == [0, sum(sizes) - 1]
    )


_WIDE_CELL = ((2, 1, 1), (1, 1, 1))
_TINY_WIDE_CELL = {"sizes": ((2, 12), (12, 12)), "spreads": ((3, 1), (1, 1))}
_WIDE_ROW = {"sizes": ((2, 3), (12, 8)), "spreads": ((2,), (1,))}
_NO_A = partial(two_way, effects=(0, 1, 0))
_NULL_TERMS: dict[str, tuple[Simulation, str, str, dict[str, Any]]] = {
    "Unbalanced 2 x 3 with strong main effects: the interaction": (two_way, "a * b", "a:b", {}),
    "The same, with five factors among the genes": (partial(two_way, n_factors=5), "a * b", "a:b", {}),
    "The same, with 20 genes": (partial(two_way, n_genes=20), "a * b", "a:b", {}),
    "The same, the smallest cell's spread x2": (partial(two_way, spreads=_WIDE_CELL), "a * b", "a:b", {}),
    "2 x 2, in which a cell of two has spread x3": (partial(two_way, **_TINY_WIDE_CELL), "a * b", "a:b", {}),
    "Unbalanced 2 x 3, only b matters: a, written first": (_NO_A, "a * b", "a", {}),
    "5 against 20 with spread x2, beside a strong factor": (partial(_NO_A, **_WIDE_ROW), "a + b", "a", {}),
    "A skewed number that follows a strong factor": (two_way, "a + b + x", "x", {}),
    "That number's interaction with a factor": (two_way, "b + a * x", "a:x", {}),
    "12 patients at three times: their arm": (repeated, "arm * time", "arm", {"subject": "patient"}),
    "12 patients at three times: arm by time": (repeated, "arm * time", "arm:time", {"subject": "patient"}),
}
_NULL_TABLES: dict[str, Callable[[int], float]] = {
    "20 samples": tables_agree(unrelated(partial(arrays, sizes=(10, 10)))),
    "5 of 25 samples with spread x2 in both": tables_agree(unrelated(UNEQUAL_SPREADS["5 against 20, spread x2"])),
    "three batches in both, as blocks": tables_agree(
        unrelated(partial(arrays, sizes=(9, 9), n_batches=3)), block="batch"
    ),
    "three covariates in both, adjusted for": tables_agree(both_aged, adjust=["age", "weight", "dose"]),
    "12 patients at three times, as subjects": tables_agree(unrelated(repeated), subject="patient"),
    "groups that differ in the first only": tables_agree(
        lambda seed: (arrays(2 * seed, (6, 6, 8), effect=2), arrays(2 * seed + 1, (6, 6, 8))), "group"
    ),
}
_CLEAN: dict[str, Simulation] = {
    "3 against 3, far apart": partial(arrays, sizes=(3, 3), effect=3),
    "10 against 10": partial(arrays, sizes=(10, 10)),
    "10 against 10, barely apart": partial(arrays, sizes=(10, 10), effect=0.4),
    "5 against 20, spread x2": UNEQUAL_SPREADS["5 against 20, spread x2"],
    "100 samples in four batches": partial(arrays, sizes=(50, 50), n_batches=4, effect=1),
    "six pairs": pairs,
    "4 against 4, far apart, with a sex drawn at random": lambda seed: arrays(seed, (4, 4), effect=3).assign_coords(
        sex=("sample", np.random.default_rng(seed).permutation(list("FM") * 4))
    ),
    "2 x 3 with five factors among the genes": partial(two_way, n_factors=5, effects=(0.2, 0.2, 0)),
    "2 x 3 with 10 genes": partial(two_way, n_genes=10, effects=(0.5, 0.5, 0)),
}
_P, _Q = "p at most 0.05", "any gene with q below 0.05"

ROWS = [
    *(
        Row(f"partition. {name}", _P, term_found(*case, **options), at_most=0.08)
        for name, (*case, options) in _NULL_TERMS.items()
    ),
    Row("partition. Six donors, two libraries of cells each", _P, lambda seed: float(
        partition(libraries(seed), "group", n_permutations=199, seed=seed)["p_value"][0] <= LEVEL
    ), at_most=0.08),
    Row("partition. A screen of three idle annotations", "any q at most 0.05", screen_finds, at_most=0.08),
    *(
        Row(f"partition. {name}", _Q, gene_found(*case, **options), at_most=0.12)
        for name, (*case, options) in _NULL_TERMS.items()
    ),
    *(
        Row(f"partition. {name}", "the summary names a gene", partial(names_a_gene, study), at_most=0.08)
        for name, study in NOT_NORMAL.items()
    ),
    *(
        Row(f"coinertia. Unrelated tables: {name}", _P, outcome, at_most=0.08)
        for name, outcome in _NULL_TABLES.items()
    ),
    *(
        Row(f"overview. Clean: {name}", "any sample named", names_any(study), at_most=0.08)
        for name, study in _CLEAN.items()
    ),
    *(
        Row(study, measure, outcome, planted=True, at_least=0.9)
        for study, measure, outcome in [
            ("partition. 50 genes doubled in one cell of 2 x 3", f"the interaction's {_P}",
             term_found(partial(two_way, effects=(1, 1, 1)), "a * b", "a:b")),
            ("partition. A number that moves 50 genes", f"its {_P}", term_found(sloped, "a + b + x", "x")),
            ("coinertia. One factor moves 50 genes of each table", _P, tables_agree(related)),
            *(
                (f"overview. {sizes[0]} against {sizes[1]}, {fault}", "it alone is named", partial(finds, sizes=sizes))
                for sizes in ((4, 4), (15, 15))
                for fault, finds in {
                    "one with twice the noise": finds_outlier,
                    "one measured twice": finds_duplicate,
                    "two labels swapped": partial(finds_swap, effect=2),
                }.items()
            ),
        ]
    ),
    Row("partition. 50 genes fourfold in one cell of 2 x 3", "false share of the genes found", false_genes,
        planted=True, at_most=0.08),
]  # fmt: skip
