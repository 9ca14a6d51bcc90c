"""Tests of single genes and of gene sets. A response has them along ``stratum``."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable

BY_GROUP = {"contrast": "group"}


class MarkerTests(Variables):
    """Where each group has one contrast, against a reference or the rest, ``group`` stands for ``contrast``."""

    marker_effect: Floats = variable("gene contrast", "the contrast of the groups' means, or the slope")
    marker_low: Floats = variable("gene contrast", "lower end of the effect's 95% interval")
    marker_high: Floats = variable("gene contrast", "upper end of the effect's 95% interval")
    marker_t: Floats = variable("gene contrast", "moderated t")
    marker_p: Floats = variable("gene contrast", "two-sided p-value")
    marker_q: Floats = variable("gene contrast", "Benjamini-Hochberg q over all genes and contrasts")
    marker_level: Floats = variable("gene", "mean over all units; NaN for a gene that was left out")
    marker_df: Floats = variable("contrast", "degrees of freedom of the moderated t")


class NamedContrasts(Variables):
    contrast: Labels = variable("contrast", "contrast or slope")
    contrast_coefficient: Floats | None = variable("contrast group", "coefficient of the group's mean", default=None)


class GroupFits(Variables):
    group_mean: Floats = variable("gene group", "mean of the group, adjusted for blocks and covariates")
    group_sd: Floats | None = variable("gene group", "standard deviation among the group's units", default=None)
    is_reference: Mask = variable("group", "whether the other groups are compared with this one")
    marker_weight: Floats = variable("group", "weight of the group's units: the inverse of its variance factor")
    marker_units: Ints = variable("group", "independent units in the group")


class MarkerScale(Variables):
    """What the effects are differences of."""

    marker_is_log2: bool = variable("", "whether effects are log2 fold changes")
    marker_is_scaled: bool = variable("", "whether samples were first scaled to one total")
    marker_is_pseudobulk: bool = variable("", "whether each subject's cells were summed as counts")
    marker_is_hazard: bool | None = variable(
        "", "whether effects are log hazard ratios, and t is a score test", default=None
    )
    gene_symbol: Labels | None = variable("gene", "gene symbol", default=None)


class GeneSetTests(Variables):
    gene_set_t: Floats = variable("gene_set contrast", "t of the set's genes against all others")
    gene_set_p: Floats = variable("gene_set contrast", "two-sided p-value")
    gene_set_q: Floats = variable("gene_set contrast", "Benjamini-Hochberg q over all sets and contrasts")
    gene_set_size: Ints = variable("gene_set", "genes of the set that were tested")
    gene_set: Labels = variable("gene_set", "gene set")


class GeneSetMembers(Variables):
    gene_set_genes: Labels = variable("gene_set", "ids of the set's genes that preprocessing kept, separated by tabs")
