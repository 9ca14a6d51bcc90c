"""The containers of Bioconductor and Seurat, as R itself saved them with fixtures/make_r_containers.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pcabga
from tests.reading.files import assert_is_the_table

FILES = Path(__file__).parents[2] / "fixtures" / "r_containers"
GENES, SAMPLES = ["g1", "g2", "g3"], ["s1", "s2", "s3", "s4"]
COUNTS = np.array([[5, 2, 9, 4], [0, 8, 3, 6], [7, 1, 0, 11]])
WITH_GENES = ["se.rds", "ranged.rds", "sce.rds", "dgelist.rds"]
WITH_SAMPLES = [*WITH_GENES, "seurat.rds", "nested.rds", "workspace.RData"]


@pytest.mark.parametrize("name", [*WITH_SAMPLES, "dgc.rds", "dgt.rds"])
def test_a_container_gives_its_counts_and_its_annotations(name):
    data = pcabga.read(FILES / name, None if name in WITH_SAMPLES else FILES / "sheet.rds")
    assert_is_the_table(data, GENES, SAMPLES, COUNTS)
    assert (data.group.fillna("").values.tolist(), data.age.values.tolist()) == (["b", "b", "a", ""], [30, 41, 52, 63])
    assert name not in WITH_GENES or data.symbol.values.tolist() == ["A", "B", "C"]


def test_a_layer_names_an_assay_and_a_sparse_one_stays_sparse():
    data = pcabga.read(FILES / "sce.rds", layer="doubled")
    assert_is_the_table(data, GENES, SAMPLES, 2 * COUNTS)
    assert "sparse" in repr(data)
    with pytest.raises(pcabga.InputError, match=r"no layer 'tpm'\. It has: counts, abundance, length"):
        pcabga.read(FILES / "tximport.rds", layer="tpm")


def test_tximports_counts_are_corrected_for_their_lengths_unless_they_are_asked_for():
    assert_is_the_table(pcabga.read(FILES / "tximport.rds", layer="counts"), GENES, SAMPLES, COUNTS)
    lengths = COUNTS + 99
    scaled = COUNTS / lengths * lengths.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(pcabga.read(FILES / "tximport.rds"), scaled * COUNTS.sum(axis=0) / scaled.sum(axis=0))


def test_seurats_split_layers_are_joined_with_zeros_for_the_genes_that_one_lacks():
    data = pcabga.read(FILES / "seurat_merged.rds")
    assert_is_the_table(data, GENES, SAMPLES, [[5, 2, 0, 0], *COUNTS[1:]])
    assert data.age.values.tolist() == [30, 41, 52, 63]
    assert "Choose another (ADT) with `name`" in data.attrs["notices"]
    part = pcabga.read(FILES / "seurat_merged.rds", layer="counts.2").sortby("gene")
    assert_is_the_table(part, GENES[1:], SAMPLES[2:], COUNTS[1:, 2:])
    assert part.age.values.tolist() == [52, 63]


def test_a_name_chooses_among_seurats_assays():
    data = pcabga.read(FILES / "seurat_merged.rds", name="ADT")
    assert_is_the_table(data, GENES[:2], ["s2", "s4"], COUNTS[:2, 1::2] + 100)
    assert data.age.values.tolist() == [41, 63]
    with pytest.raises(pcabga.InputError, match=r"no assay 'SCT'\. Choose one of RNA, ADT"):
        pcabga.read(FILES / "seurat_merged.rds", name="SCT")


def test_a_data_frame_is_read_as_the_same_table_in_text_would_be():
    data = pcabga.read(FILES / "frame.rds")
    assert_is_the_table(data, ["11", "12", "13"], SAMPLES, COUNTS)
    assert data.Length.values.tolist() == [900, 901, 902]


def test_a_phenotype_sheet_is_not_taken_for_the_table():
    with pytest.raises(pcabga.InputError, match="a data frame of annotations, but no numeric matrix"):
        pcabga.read(FILES / "sheet.rds")


def test_the_r_files_of_bug_reports_hold_the_table_that_r_wrote_as_csv(shared):
    expected = pd.read_csv(shared / "cases/r/expected.csv", index_col=0)
    paths = sorted((shared / "cases/r").glob("*.[rR][dD]*"))
    assert len(paths) > 5
    for path in paths:
        np.testing.assert_array_equal(pcabga.read(path), expected, err_msg=path.name)


def test_public_r_files_are_read_from_within_their_lists(shared_data):
    folder = shared_data / "formats/r"
    assert pcabga.read(folder / "sample.ExpressionSet.rda").shape == (500, 26)
    mice = pcabga.read(folder / "nutrimouse.rda", name="lipid", groups="diet")
    published = pcabga.read(*(shared_data / f"studies/nutrimouse_lipid.{end}" for end in ("csv.gz", "samples.csv")))
    np.testing.assert_array_equal(mice, published)
    np.testing.assert_array_equal(mice.diet, published.diet)
