"""Ids are paired one to one, whatever their order, and never across a real difference."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from pcabga import InputError
from pcabga.data.admit import admit, table_of
from pcabga.data.genes import match_gene_sets, match_genes
from pcabga.data.ids import match_ids
from pcabga.data.labels import Factor, factor, kept_samples
from pcabga.data.recoding import recoding_genes


@pytest.mark.parametrize(
    ("ids", "others"),
    [
        (["Ab", "cd"], ["AB", "CD"]),
        (["IL.6_0", "X1a", "a.b"], ["IL-6_0", "1a", "a b"]),
        (["/data/run1/s1.bam", "/data/run2/s2.bam"], ["s1", "s2"]),
        (["X.data.s1.bam", "X.data.s2.bam"], ["s1", "s2"]),
        (["out/s1/Aligned.bam", "out/s2/Aligned.bam"], ["s1", "s2"]),
        (["s1Aligned.sortedByCoord.out.bam", "s10Aligned.sortedByCoord.out.bam"], ["s1", "s10"]),
        (["LFQ intensity Ubi_1", "LFQ intensity Ubi_2"], ["Ubi_1", "Ubi_2"]),
        (["GSM1.CEL.gz", "GSM2.CEL.gz"], ["GSM1", "GSM2"]),
        (["ENSG00000000003.14", "ENSG00000000005.5"], ["ENSG00000000003.15", "ENSG00000000005"]),
        ([7, 8.0], ["7", "8"]),
        (["a", "A"], ["a", "A"]),
    ],
)
def test_these_spellings_are_the_same_ids(ids, others):
    backwards = list(range(len(ids)))[::-1]
    assert match_ids(ids, others[::-1]).where.tolist() == backwards
    assert match_ids(others, ids[::-1]).where.tolist() == backwards


@pytest.mark.parametrize(
    ("ids", "others"),
    [
        (["train_1", "train_2"], ["test_1", "test_2"]),
        (["p1_pre", "p2_pre"], ["p1_post", "p2_post"]),
        (["s1", "s2"], ["1", "2"]),
        (["CD4+ 1", "CD4+ 2"], ["CD4- 1", "CD4- 2"]),
        (["AC0001.1", "A007"], ["AC0001.2", "A7"]),
        (["a", "a", ""], ["a", ""]),
        (["ab", "Ab"], ["AB"]),
    ],
)
def test_these_are_not(ids, others):
    assert match_ids(ids, others).n_matched == match_ids(others, ids).n_matched == 0


def test_a_prefix_that_the_other_side_uses_too_is_part_of_the_ids():
    assert match_ids(["new_s1", "new_s2"], ["s1", "s2", "new_s1"]).where.tolist() == [2, -1]


IDS = st.lists(st.text("aAX1._-/", max_size=4), max_size=8)


@given(IDS, IDS, st.randoms())
def test_pairs_are_one_to_one_and_do_not_depend_on_order(ids, others, random):
    def pairs(first, second):
        where = match_ids(first, second).where
        assert len(set(where[where >= 0])) == (where >= 0).sum()
        return {(first[i], second[at]) for i, at in enumerate(where) if at >= 0}

    assert pairs(ids, others) == pairs(random.sample(ids, len(ids)), random.sample(others, len(others)))


def genes(ids, **annotations):
    coords = {"gene": ids} | {name: ("gene", values) for name, values in annotations.items()}
    return admit(xr.DataArray(np.ones((len(ids), 2)), coords, ("gene", "sample")))


def test_genes_match_through_an_annotation_that_names_them(caplog):
    symbols, ensembl = genes(["TP53", "MYC", "EGFR"]), genes(["E1", "E2", "E3"], symbol=["MYC", "TP53", "KRAS"])
    assert match_genes(symbols, ensembl, "the test data").tolist() == [1, 0, -1]
    assert "2 genes by their ids to the symbol of the test data" in caplog.text
    assert match_genes(genes(["a", "b"], length=[5, 6]), genes(["c", "d"], length=[5, 6]), "x").tolist() == [-1, -1]


def test_a_repeated_gene_matches_nothing_unless_something_tells_its_copies_apart():
    plain = genes(["A", "A", "B"])
    assert match_genes(plain, genes(["B", "A", "A"]), "x").tolist() == [-1, -1, 0]
    assert match_genes(plain, plain, "x").tolist() == [0, 1, 2]
    first, second = (genes(["A", "A", "B"], gene_ids=ids) for ids in (["E1", "E2", "E3"], ["E2", "E1", "E3"]))
    assert match_genes(first, second, "x").tolist() == [1, 0, 2]


def test_gene_sets_find_the_column_of_symbols_and_probes_share_one():
    data, sets = genes(["p1", "p2", "p3", "p4"], name=["Myc", "Myc /// X", "Egfr", "---"]), {"s": ["MYC"], "t": ["Z"]}
    for symbols in (None, "name", {"p1": "Myc", "p2": "Myc", "p3": "Egfr"}):
        match = match_gene_sets(data, sets, symbols)
        assert (match.codes.tolist(), match.symbols[match.members["s"]].tolist()) == ([1, 1, 0, -1], ["Myc"])
        assert list(match.members) == ["s"]


def samples(**annotations):
    n_samples = len(next(iter(annotations.values())))
    coords = {name: ("sample", values) for name, values in annotations.items()}
    return admit(xr.DataArray(np.ones((n_samples, 2)), coords, ("sample", "gene")))


def test_several_names_are_crossed_and_a_label_for_each_sample_is_not():
    data = samples(genotype=["wt", "wt", "ko", "ko"], dose=[1, 0.5, 1, np.nan])
    assert factor(data, ["genotype", "Dose"], "groups").values.tolist() == ["wt:1", "wt:0.5", "ko:1", ""]
    for labels in (["dose", "dose", "genotype", "genotype"], ["dose", "a", "b", "c"]):
        assert factor(data, labels, "groups").values.tolist() == labels
    with pytest.raises(InputError, match="no sample annotation 'diet'"):
        factor(data, ["genotype", "diet"], "groups")
    assert len(factor(samples(a=["x:y", "x", "x"], b=["z", "y:z", "y:z"]), ["a", "b"], "groups").levels) == 2


def test_spellings_of_a_word_are_one_group_and_short_codes_stay_apart(caplog):
    data = samples(kind=["tumour", "Tumour", "TUMOUR", "tumour", "AA", "Aa", "aa", "AaBb", "aabb"])
    assert factor(data, "kind", "groups").levels.tolist() == ["AA", "Aa", "AaBb", "aa", "aabb", "tumour"]
    assert "'Tumour' as 'tumour'" in caplog.text


def test_numbers_match_as_numbers_and_dates_and_bytes_are_readable():
    data = samples(dose=[0.5, 1, 10], day=pd.to_datetime(["2020-01-02"] * 3), code=np.array([b"a", b"b", b"a"]))
    assert Factor.of(np.array([10, 1])).among(factor(data, "dose", "groups").levels).tolist() == [2, 1]
    assert kept_samples(data, {"dose": ["1", 10], "day": "2020-01-02"}).tolist() == [False, True, True]
    assert factor(data, "code", "groups").levels.tolist() == ["a", "b"]
    assert factor(data, pd.DataFrame({"x": list("aab")}), "groups").values.tolist() == list("aab")


def test_a_coded_class_is_no_gene_but_low_counts_that_follow_the_groups_by_chance_are():
    rng = np.random.default_rng(0)

    def recoding(values, groups):
        data = admit(xr.DataArray(values, dims=("sample", "gene")))
        return np.flatnonzero(recoding_genes(table_of(data), Factor.of(groups), data.indexes["gene"])).tolist()

    groups = np.arange(40) % 2
    almost = np.where(np.arange(40) == 39, 0, groups)
    assert recoding(np.column_stack([rng.poisson(1, (40, 500)), 1 + groups, almost]), groups) == [500]
    low = rng.poisson(0.7, (6, 5000))
    assert (groups[:6] == low.T).all(axis=1).any()
    assert recoding(low, groups[:6]) == []


def test_numbers_whose_zeros_a_spreadsheet_dropped_are_matched_where_they_pair_one_to_one():
    assert match_ids(["007", "010", "000"], ["10", "0", "7"]).where.tolist() == [2, 0, 1]
    assert match_ids(["07", "007"], ["7"]).n_matched == 0
