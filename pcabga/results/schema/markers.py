"""Tests of single genes and of gene sets. A response has them along ``stratum``."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable


class MarkerTests(Variables):
    marker_effect: Floats = variable("gene group", "the group's mean less the reference's, or the other groups'")
    marker_low: Floats = variable("gene group", "lower end of the effect's 95% interval")
    marker_high: Floats = variable("gene group", "upper end of the effect's 95% interval")
    marker_t: Floats = variable("gene group", "moderated t")
    marker_p: Floats = variable("gene group", "two-sided p-value")
    marker_q: Floats = variable("gene group", "p-value adjusted across genes (Benjamini and Hochberg)")
    marker_strict_q: Floats = variable(
        "gene", "least q over all contrasts together, with errors no less than the groups' own variances give"
    )
    marker_df: Floats = variable("group", "degrees of freedom of the moderated t")
    group_mean: Floats = variable("gene group", "mean of the group, adjusted for blocks and covariates")
    marker_weight: Floats = variable("group", "weight of the group's units: the inverse of its variance factor")
    marker_is_welch: bool = variable("", "whether errors were raised to Welch's, with no weights")
    marker_units: Ints = variable("group", "independent units in the group")


class MarkerScale(Variables):
    """What the effects are differences of."""

    is_reference: Mask = variable("group", "whether the other groups are compared with this one")
    marker_is_scaled: bool = variable("", "whether samples were first scaled to one total")
    marker_is_log2: bool = variable("", "whether effects are log2 fold changes")
    gene_symbol: Labels | None = variable("gene", "gene symbol", default=None)


class GeneSetTests(Variables):
    gene_set_t: Floats = variable("gene_set group", "t of the set's genes against all others")
    gene_set_p: Floats = variable("gene_set group", "two-sided p-value")
    gene_set_q: Floats = variable("gene_set group", "p-value adjusted across sets (Benjamini and Hochberg)")
    gene_set_strict_q: Floats = variable("gene_set group", "q that allows for the set's own correlation")
    gene_set_size: Ints = variable("gene_set", "genes of the set that were tested")
    gene_set: Labels = variable("gene_set", "gene set")
