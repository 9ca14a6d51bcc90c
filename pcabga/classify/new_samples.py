"""Samples that a model never saw: their known groups, and their place in its design."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import Annotation, Factor, Keep, annotation_names, factor, sample_annotations
from pcabga.data.notices import notice
from pcabga.data.probes import Probes
from pcabga.data.replicates import stack_replicates
from pcabga.data.sampling import choose_samples
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints, Mask
from pcabga.design.covariates import CovariateCoding
from pcabga.design.subjects import subject_names
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.stored import has_matched_sets
from pcabga.results.cube import parameters_of
from pcabga.results.schema.design import Blocks, Groups
from pcabga.results.schema.preprocessing import SelectedGenes


@dataclass(frozen=True)
class NewSamples:
    data: xr.DataArray
    truth: Factor | None
    block: Ints  # its own matched set, or its place among the model's batches; -1 for an unknown batch
    covariates: Floats
    model: xr.Dataset

    @classmethod
    def of(
        cls,
        model: xr.Dataset,
        data: Any,
        groups: Annotation | None = None,
        block: Annotation | None = None,
        replicates: str | None = None,
        keep: Keep | None = None,
    ) -> NewSamples:
        array = admit(data, naming=groups)
        roles = {"the test groups": groups, "`block`": _block_for(model, array, block)}
        array, factors = choose_samples(array, roles, keep, replicates)
        blocks = factors.get("`block`")
        if blocks is not None and has_matched_sets(model):
            codes = _whole_sets(blocks, array)
        else:
            codes = _known_batches(model, blocks, array)
        return cls(array, factors.get("the test groups"), codes, _covariates(model, array), model)

    @property
    def in_matched_sets(self) -> bool:
        return has_matched_sets(self.model)

    @cached_property
    def lacks(self) -> Mask:
        """Which of the model's selected genes the data does not have."""
        return ~Probes.of(self.model, self.data).is_found[SelectedGenes.of(self.model).selected]

    @property
    def model_genes(self) -> pd.Index[Any]:
        ids: pd.Index[Any] = self.model.indexes["gene"]
        return ids[SelectedGenes.of(self.model).selected]

    def known_groups(self) -> Ints:
        """Return the labels as positions among the model's groups; -1 for those that accuracy cannot count."""
        assert self.truth is not None
        levels = Groups.of(self.model).group
        truth, codes = self.truth, self.truth.among(levels)
        if (codes < 0).all():
            raise InputError(
                f"None of the test labels ({listing(truth.levels)}) is a group of the model ({listing(levels)}). "
                "Name the groups alike in both."
            )
        if (codes < 0).any():
            foreign = truth.levels[np.unique(truth.codes[(codes < 0) & (truth.codes >= 0)])]
            which = f"a label that the model does not know ({listing(foreign)})" if len(foreign) else "no label"
            notice(f"Test accuracy leaves out {counted(int((codes < 0).sum()), 'sample')} with {which}.")
        return codes

    def subjects(self) -> Ints | None:
        """Return each sample's subject, by the annotation that the model used or, for cells, by a usual one."""
        options = parameters_of(self.model)
        names = annotation_names(self.data, options["subject"]) if options["subject"] else []
        if not names and options["cells"]:
            names = subject_names(sample_annotations(self.data))[:1]
        return factor(self.data, names, "`subject`").codes + 1 if names else None

    def in_table(self, table: Table) -> UnseenSamples:
        """Join the samples with their values, preprocessed as the model's were."""
        return UnseenSamples(table, np.arange(table.n_samples), self.block, self.covariates, self.in_matched_sets)


def admit_test(test: Any, replicates: str | None, groups: Annotation | None = None) -> xr.DataArray:
    """Test data that comes with the training data shares its replicates annotation, if it has one."""
    array = admit(test, naming=groups)
    return stack_replicates(array, replicates) if replicates in sample_annotations(array) else array


def _block_for(model: xr.Dataset, data: xr.DataArray, block: Annotation | None) -> Annotation | None:
    trained_with = parameters_of(model)["block"]
    if trained_with is None and block is not None:
        raise InputError("The model was fitted without blocks. Leave out `block`, or fit it again with one.")
    if block is not None or trained_with is None:
        return block
    if annotation_names(data, trained_with):
        return trained_with  # type: ignore[no-any-return]
    if has_matched_sets(model):
        raise InputError(
            "The model compares samples within matched sets, and the new samples do not say which set each is in. "
            "Give `pcabga.predict` their sets as `block`."
        )
    return None


def _whole_sets(blocks: Factor, data: xr.DataArray) -> Ints:
    if (alone := np.append(blocks.sizes, 0)[blocks.codes] < 2).any():
        raise InputError(
            "The model compares samples within matched sets, so new samples must come in whole blocks, but "
            f"{listing(data.indexes['sample'][alone])} has no other sample in its block."
        )
    return blocks.codes


def _known_batches(model: xr.Dataset, blocks: Factor | None, data: xr.DataArray) -> Ints:
    if not Blocks.is_in(model) or not len(batches := Blocks.of(model).batch):
        return np.full(data.sizes["sample"], -1)
    codes = np.full(data.sizes["sample"], -1) if blocks is None else blocks.among(batches)
    if n_unknown := int((codes < 0).sum()):
        notice(f"No batch effect was removed from {counted(n_unknown, 'new sample')} of no batch that the model knows.")
    return codes


def _covariates(model: xr.Dataset, data: xr.DataArray) -> Floats:
    covariates = CovariateCoding.stored_in(model)
    terms = covariates.read_from(data)
    for name, term in terms.items():
        if isinstance(term, Factor) and (unknown := term.among(covariates.level[covariates.name == name]) < 0).any():
            levels = listing(np.unique(term.values[unknown]))
            notice(f"The model never saw {name} = {levels}, so those samples were not adjusted for {name}.")
    return covariates.columns(terms, data.sizes["sample"])
