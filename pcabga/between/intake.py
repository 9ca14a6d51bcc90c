"""From what a user passes to a checked study. Every analysis of groups starts here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.between.depth import refuse_depth_artefact
from pcabga.between.design import Design
from pcabga.between.methods import Method
from pcabga.between.study import Study
from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import positions
from pcabga.data.labels import Annotation, Factor, Keep
from pcabga.data.notices import notice
from pcabga.data.sampling import choose_samples
from pcabga.data.types import Mask
from pcabga.preprocess.missing import count_missing, usable_genes
from pcabga.preprocess.prepare import Prepared, prepare, require_no_empty_sample
from pcabga.preprocess.recipe import Preprocessing, Recipe
from pcabga.results.cube import Entries

UNGROUPED: Any = object()

_LEAST_SHARE_OF_GENES_IN_COMMON = 0.05


class StudyOptions(Preprocessing, total=False):
    """Keyword arguments of the analyses of groups. ``bga`` describes them."""

    subject: "Annotation | None"
    block: "Annotation | None"
    replicates: str | None
    keep: Keep | None
    genes: ArrayLike | None
    check_depth: bool
    check_degenerate: bool


@dataclass(frozen=True)
class Intake:
    data: xr.DataArray
    prepared: Prepared
    study: Study
    parameters: dict[str, Any]
    check_degenerate: bool

    def entries(self) -> Entries:
        groups = self.study.design.groups
        entries = self.prepared.entries | {
            "group": ("group", groups.levels, "group"),
            "label": ("sample", groups.values, "known group"),
        }
        for role, known in (("subject", self.study.design.subjects), ("block", self.study.design.blocks)):
            if known is not None:
                entries[role] = ("sample", known.values, role)
        if "missing_fraction" in entries:
            by_group = np.bincount(groups.codes, entries["missing_fraction"][1]) / groups.sizes
            entries["group_missing_fraction"] = ("group", by_group, "share of values that were missing")
        return entries


def take_in(
    data: Any,
    groups: Annotation,
    methods: Sequence[Method],
    test: xr.DataArray | None = None,
    **options: Unpack[StudyOptions],
) -> Intake:
    """With ``UNGROUPED``, all samples are in one group. With a test set, only the genes that it has are eligible."""
    roles = {
        "--groups": None if groups is UNGROUPED else groups,
        "--subject": options.pop("subject", None),
        "--block": options.pop("block", None),
    }
    replicates, keep = options.pop("replicates", None), options.pop("keep", None)
    genes, check_depth = options.pop("genes", None), options.pop("check_depth", True)
    check_degenerate = options.pop("check_degenerate", True)
    recipe = Recipe(**options)  # type: ignore[misc]

    array, design = _designed(admit(data), roles, replicates, keep)
    if groups is not UNGROUPED:
        design.check()
    eligible = _eligible_genes(array, genes)
    if test is not None:
        eligible = _shared_genes(array, test, eligible, recipe)
    prepared = prepare(array, recipe, eligible)
    if check_degenerate and any(method.on_profiles for method in methods) and prepared.low == prepared.survey.low == 0:
        require_no_empty_sample(prepared.survey, array)
    if check_depth and (recipe.log2 or not all(method.on_profiles for method in methods)):
        refuse_depth_artefact(prepared, design)

    ids = array.indexes["gene"]
    ids = ids if len(ids) == len(prepared.genes) else ids[prepared.genes]
    names = {role[2:]: value if isinstance(value, str | None) else "(array)" for role, value in roles.items()}
    parameters = names | {"replicates": replicates, "keep": keep} | asdict(recipe)
    study = Study(prepared.table, ids, design, recipe, has_negatives=prepared.low < 0)
    return Intake(array, prepared, study, parameters, check_degenerate)


def _designed(
    data: xr.DataArray, roles: "dict[str, Annotation | None]", replicates: str | None, keep: Keep | None
) -> tuple[xr.DataArray, Design]:
    data, factors = choose_samples(data, roles, keep, replicates, labelled_by="--groups")
    for role, known in factors.items():
        if (known.codes < 0).any():
            raise InputError(f"{role} is missing for {listing(data.indexes['sample'][known.codes < 0])}. Fill it in.")
    everyone = Factor(np.array(["all"]), np.zeros(data.sizes["sample"], dtype=np.intp))
    groups = factors.get("--groups", everyone)
    return data, Design(data.indexes["sample"], groups, factors.get("--subject"), factors.get("--block"))


def _eligible_genes(data: xr.DataArray, genes: ArrayLike | None) -> Mask | None:
    if genes is None:
        return None
    wanted, ids = np.asarray(genes), data.indexes["gene"]
    if wanted.dtype == bool:
        if wanted.shape != (len(ids),):
            raise InputError(f"The gene mask has {wanted.size} values, but the data has {len(ids)} genes.")
        return wanted
    where = positions(pd.Index(wanted), ids)
    if (where < 0).any():
        raise InputError(f"The data has no gene {listing(wanted[where < 0])}. Pass only genes that it has.")
    return np.isin(np.arange(len(ids)), where)


def _shared_genes(data: xr.DataArray, test: xr.DataArray, eligible: Mask | None, recipe: Recipe) -> Mask:
    ids, test_ids = data.indexes["gene"], test.indexes["gene"]
    eligible = np.ones(len(ids), dtype=bool) if eligible is None else eligible
    where = positions(ids, test_ids)
    shared = eligible & (where >= 0)
    if shared.sum() < max(_LEAST_SHARE_OF_GENES_IN_COMMON * min(eligible.sum(), len(test_ids)), 1):
        raise InputError(
            f"The training data ({listing(ids, 3)}) and the test data ({listing(test_ids, 3)}) have only "
            f"{counted(int(shared.sum()), 'gene')} in common. Give both the same kind of gene id."
        )
    if recipe.missing not in ("mean", "low") and test.dtype.kind == "f":
        by_sample, by_gene = count_missing(table_of(test).genes(where[shared]))
        shared[shared] = usable_genes(by_sample, by_gene, recipe, test)
    if (shared != eligible).any():
        notice(f"Fitted on the {shared.sum():,} of {eligible.sum():,} genes that are shared with the test data.")
    return shared
