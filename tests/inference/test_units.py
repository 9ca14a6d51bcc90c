"""What counts as independent, and which relabellings a design allows."""

from itertools import permutations

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import pcabga
from pcabga.data.admit import table_of
from pcabga.data.labels import Factor
from pcabga.data.table import Table
from pcabga.design.cells import are_cells
from pcabga.design.shuffles import Shuffles
from pcabga.design.subjects import subject_of_cells
from pcabga.design.units import Units
from tests.studies import design_of, labelled


def sets_of(codes):
    return {tuple(np.flatnonzero(codes == code)) for code in set(codes)}


def test_a_subject_with_several_labels_is_a_block_and_the_others_share_one():
    units = Units.of(design_of(list("AABBABAAB"), subject=list("ppppqqrrs")))
    assert units.codes.tolist() == [0, 0, 1, 1, 2, 3, 4, 4, 5]
    assert sets_of(units.design.blocks.codes) == {(0, 1), (2, 3), (4, 5)}
    assert "".join(units.design.groups.values) == "ABABAB"


def test_a_batch_that_splits_subjects_becomes_a_covariate():
    batch = np.array([0, 1, 0, 1, 1, 0, 0, 0])
    units = Units.of(design_of(list("ABABABAB"), subject=np.arange(8) // 2, block=batch))
    within_subjects = batch - batch.reshape(4, 2).mean(axis=1).repeat(2)
    assert abs(np.corrcoef(units.design.covariates.T, within_subjects)[0, 1]) == pytest.approx(1)


@pytest.mark.parametrize("role", ["block", "adjust"])
def test_lanes_that_every_donor_was_spread_over_cost_no_degree_of_freedom(role):
    donor, lane = np.arange(8).repeat(500), np.random.default_rng(0).integers(8, size=4000)
    lanes = {"block": lane} if role == "block" else {"adjust": {"lane": Factor.of(lane)}}
    units = Units.of(design_of(donor % 2, subject=donor, **lanes))
    assert not units.design.has_nuisance


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array, lambda x: dask.array.from_array(x, (7, -1))])
def test_a_unit_is_the_mean_of_its_rows(stored):
    random = np.random.default_rng(0)
    values, subject, group = random.poisson(1, (90, 6)), random.integers(4, size=90), random.integers(2, size=90)
    means = Units.of(design_of(group, subject=subject)).means(Table.of(stored(values)))
    np.testing.assert_allclose(means.to_numpy(), pd.DataFrame(values).groupby([subject, group], sort=False).mean())


def test_thousands_of_small_units_of_a_sparse_table_stay_sparse():
    values, subject = sparse.random_array((9000, 2000), density=0.002, format="csr", rng=0), np.arange(9000) % 3000
    means = Units.of(design_of(subject % 2, subject=subject)).means(Table.of(values))
    assert means.sparse
    assert abs(means.gathered() - (values[:3000] + values[3000:6000] + values[6000:]) / 3).max() < 1e-12


@given(st.integers(0, 1000))
def test_a_subsample_keeps_pairs_subjects_and_a_rare_group_whole(seed):
    block = np.arange(600) // 4
    groups = np.where(np.arange(600) // 2 % 2, "A", np.where(block % 50, "B", "rare"))
    units = Units.of(design_of(groups, subject=np.arange(600) // 2, block=block))
    rows = np.flatnonzero(np.isin(units.codes, units.subsample(40, np.random.default_rng(seed))))
    assert len(rows) == 80
    assert set(np.bincount(block[rows])) <= {0, 4}
    assert (groups[rows] == "rare").sum() == 6


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=2, max_size=6))
def test_every_labelling_keeps_each_label_in_its_block(units):
    label, block = np.array(units).T
    shuffles = Shuffles.of(design_of(label, block=block))
    orders = [list(order) for order in permutations(range(len(label))) if (block[list(order)] == block).all()]
    allowed = {tuple(shuffles.label[order]) for order in orders}
    assert sorted(map(tuple, shuffles.every())) == sorted(allowed)
    assert shuffles.count == len(allowed)
    assert set(map(tuple, shuffles.draw(2000, np.random.default_rng(0)))) == allowed


@pytest.mark.parametrize("name", ["gbm", "kang", "pbmc3k", "wang", "xin"])
def test_real_cells_are_recognised(shared_data, name):
    assert are_cells(table_of(pcabga.read(shared_data / "cells" / f"{name}.h5ad")))


def test_scaled_cells_are_cells_and_bulk_samples_with_silent_genes_are_not():
    random = np.random.default_rng(0)
    counts = random.poisson(0.3, (300, 50))
    assert are_cells(Table.of((counts - counts.mean(axis=0)) / counts.std(axis=0)))
    assert not are_cells(Table.of(counts[:100]))
    assert not are_cells(Table.of(random.poisson(np.repeat([0.05, 200], [40, 60]), (300, 100))))


@pytest.mark.parametrize(
    ("names", "chosen"),
    [(["orig.ident", "Donor_ID"], "Donor_ID"), (["orig.ident", "batch"], "orig.ident"), (["sample_type"], None)],
)
def test_a_donor_is_preferred_to_a_library(names, chosen):
    cells = labelled(np.zeros((12, 1)), **dict.fromkeys(names, np.arange(12) // 4))
    assert (subject_of_cells(cells) or [None])[0] == chosen


def test_one_value_a_barcode_or_the_groups_themselves_are_no_subject():
    cells = labelled(np.zeros((12, 1)), donor=np.zeros(12), sample_id=np.arange(12), patient=np.arange(12) // 4)
    assert subject_of_cells(cells, taken=["patient"]) is None


def test_a_column_of_an_anndata_that_is_called_sample_is_a_subject():
    counts = np.random.default_rng(0).poisson(0.3, (240, 40)).astype(float)
    obs = pd.DataFrame({"sample": np.arange(240) // 40, "group": np.arange(240) // 120}, np.arange(240).astype(str))
    assert pcabga.permutation_test(anndata.AnnData(counts, obs), "group", method="pca").n_units == 6
