"""Estimated counts are corrected for a change of isoform, by the formulas of tximport's lengthScaledTPM."""

import numpy as np
import pandas as pd
import pytest

import pcabga

GENE_OF = {"t1": "A", "t2": "A", "t3": "B", "t4": "C", "t5": "C"}
LENGTHS = pd.DataFrame({"a": [1000, 3000, 500, 800, 900], "b": [1010, 2990, 520, 800, 900], "c": 700}, list(GENE_OF))
COUNTS = pd.DataFrame({"a": [90, 30, 50, 8, 1], "b": [10, 270, 52, 0, 0], "c": [5, 6, 7, 8, 9]}, list(GENE_OF))
TPM = 1e6 * (COUNTS / LENGTHS) / (COUNTS / LENGTHS).sum()

GENE_COUNTS, GENE_TPM = COUNTS.groupby(GENE_OF).sum(), TPM.groupby(GENE_OF).sum()
GENE_LENGTHS = (TPM * LENGTHS).groupby(GENE_OF).sum() / GENE_TPM


def length_scaled_tpm():
    lengths = GENE_LENGTHS.T.fillna(np.exp(np.log(GENE_LENGTHS).mean(axis=1))).T
    scaled = GENE_TPM.mul(lengths.mean(axis=1), axis=0)
    return scaled * GENE_COUNTS.sum() / scaled.sum()


def folder(write, file, titles, lengths, counts, tpm):
    for sample in "abc":
        table = pd.concat([lengths[sample].fillna(0), counts[sample], tpm[sample]], axis=1)
        table = table.reset_index().set_axis(titles.split(), axis=1)
        path = write(f"run/{sample}/{file}", table[:: -1 if sample == "b" else 1].to_csv(sep="\t", index=False))
    return path.parents[1]


@pytest.mark.parametrize(
    ("file", "titles"),
    [
        ("quant.sf", "Name EffectiveLength NumReads TPM"),
        ("abundance.tsv", "target_id eff_length est_counts tpm"),
        ("x.isoforms.results", "transcript_id effective_length expected_count TPM"),
    ],
)
def test_transcripts_are_summed_as_tximport_sums_them(write, file, titles):
    path = folder(write, file, titles, LENGTHS, COUNTS, TPM)
    data = pcabga.read(path, chip=GENE_OF)
    np.testing.assert_allclose(data, length_scaled_tpm())
    assert set(data.coords) == {"gene", "sample"}
    assert "lengthScaledTPM" in data.attrs["notices"]
    np.testing.assert_array_equal(pcabga.read(path, chip=GENE_OF, layer="counts"), GENE_COUNTS)
    np.testing.assert_allclose(pcabga.read(path, chip=GENE_OF, layer="tpm"), GENE_TPM)
    np.testing.assert_array_equal(pcabga.read(path), COUNTS)


@pytest.mark.parametrize(
    ("file", "titles"),
    [
        ("quant.genes.sf", "Name EffectiveLength NumReads TPM"),
        ("x.genes.results", "gene_id effective_length expected_count TPM"),
    ],
)
def test_genes_that_the_counter_has_summed_are_corrected_alike(write, file, titles):
    path = folder(write, file, titles, GENE_LENGTHS, GENE_COUNTS, GENE_TPM)
    np.testing.assert_allclose(pcabga.read(path), length_scaled_tpm())
