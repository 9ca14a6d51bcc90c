"""Other annotations that explain the first axis about as well as the groups do."""

import numpy as np
import xarray as xr

from pcabga.data.labels import Factor, as_measurement, combined
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import parameters_of

_ABOUT_AS_WELL = 0.75
_LEAST_EXPLAINED = 0.25


def confounders(model: xr.Dataset) -> list[str]:
    options = parameters_of(model)
    own = {f"obs_{options[role]}" for role in ("groups", "subject", "block", "replicates")}
    score, groups = model["score"].isel(axis=0).values, Factor.of(model["label"].values).codes
    by_groups, findings = _explained_by_classes(score, groups), []
    for key, annotation in model.coords.items():
        if not str(key).startswith("obs_") or key in own:
            continue
        name, values = str(key).removeprefix("obs_"), as_measurement(annotation.data)
        codes = Factor.of(annotation.data).codes if values is None else None
        explained = _explained_by_line(score, values) if codes is None else _explained_by_classes(score, codes)  # type: ignore[arg-type]
        if explained < max(_ABOUT_AS_WELL * by_groups, _LEAST_EXPLAINED):
            continue
        shares = (
            f"{name} explains the first axis about as well as the groups do ({explained:.0%} against {by_groups:.0%})."
        )
        if codes is None:
            findings.append(f"{shares} If it is a nuisance, cut it into classes and remove those with --block.")
        elif len(combined(codes, groups)[1]) > len(np.unique(codes)):
            findings.append(
                f"{shares} If it is a batch or a pairing, remove it with --block {name!r}.".replace(
                    "'", "" if name.isidentifier() else "'"
                )
            )
        else:
            findings.append(
                f"{shares} None of its values occurs in two groups, so --block cannot remove it. If it is a batch, the "
                "groups are confounded with it; if it is a patient or donor, use --subject."
            )
    return findings


def _explained_by_classes(score: Floats, codes: Ints) -> float:
    """Adjusted for the number of classes, so that ids do not explain everything."""
    known = codes >= 0
    score, codes = score[known], np.unique(codes[known], return_inverse=True)[1]
    n_classes = codes.max(initial=0) + 1
    if 2 * n_classes > len(score) or not score.var():
        return 0.0
    residual = score - (np.bincount(codes, score) / np.bincount(codes))[codes]
    return float(1 - residual.var() / score.var() * (len(score) - 1) / (len(score) - n_classes))


def _explained_by_line(score: Floats, values: Floats) -> float:
    known = np.isfinite(values)
    score, values = score[known], values[known]
    if len(score) < 4 or not score.var() or not values.var():
        return 0.0
    return float(1 - (1 - np.corrcoef(score, values)[0, 1] ** 2) * (len(score) - 1) / (len(score) - 2))
