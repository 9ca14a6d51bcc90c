"""Ordinations: their axes, scores and weights."""

from pcabga.data.types import Floats, Ints, Labels
from pcabga.results.variables import Variables, variable


class Eigenvalues(Variables):
    eigenvalue: Floats = variable("axis", "inertia along the axis")
    axis: Ints = variable("axis", "axis")


class Inertia(Variables):
    total_inertia: float = variable("", "inertia of the analysed table, after any nuisance terms")
    inertia_ratio: float | None = variable("", "share of the inertia that lies between groups", default=None)


class SampleScores(Variables):
    score: Floats = variable("sample axis", "fitted sample score")
    sample_weight: Floats | None = variable("sample", "sample weight w", default=None)


class Loadings(Variables):
    loading: Floats = variable("gene axis", "gene loading")
    gene_score: Floats = variable("gene axis", "gene score")
    contribution: Floats = variable("gene axis", "share of the axis that the gene accounts for")


class Convergence(Variables):
    tolerance: float = variable("", "relative residual of the axes; 0 if they are exact")


class GeneRanks(Variables):
    gene_rank: Ints = variable("gene", "rank of the gene, from 1, by the statistic or else by between-group inertia")
    gene_statistic: Floats | None = variable("gene", "statistic that genes were selected by", default=None)
    selection_frequency: Floats | None = variable("gene", "share of folds that selected the gene", default=None)


class Centroids(Variables):
    centroid: Floats = variable("group axis", "group centroid")
    outlier_distance: float = variable("", "distance that is unlike any group")


class ReplicateScores(Variables):
    replicate_score: Floats = variable("sample replicate axis", "replicate score")
    replicate: Labels = variable("replicate", "replicate")


class ShownValues(Variables):
    """The few values that a result keeps, so that its figures need no other file."""

    expression: Floats = variable("shown_gene shown_sample", "preprocessed value")
    shown_gene: Labels = variable("shown_gene", "a leading gene")
    shown_sample: Labels = variable("shown_sample", "sample in the heat map")


class GeneWeights(Variables):
    """What turns a preprocessed sample into a row of the analysed table."""

    gene_mean: Floats = variable("gene", "mean preprocessed value")
    gene_weight: Floats = variable("gene", "gene weight q")
    gene_scale: Floats = variable("gene", "factor from deviation to analysed value")
    offset: float = variable("", "added to every value, to make all of them positive")
    mean_total: float = variable("", "mean sample total with the offset; 1 for PCA")


class AxisNuisance(Variables):
    batch_effect: Floats | None = variable("gene batch", "effect of the batch on the deviation", default=None)
    covariate_effect: Floats | None = variable("gene covariate", "effect of a unit on the deviation", default=None)
    covariate_mean: Floats | None = variable("covariate", "weighted mean, about the origin", default=None)


class Coinertia(Variables):
    rv: float = variable("", "RV coefficient")
    total_inertia: float = variable("", "co-inertia: the sum of all squared covariances between the tables")
    eigenvalue: Floats = variable("axis", "squared covariance of the two tables' scores")
    correlation: Floats = variable("axis", "correlation of the two tables' scores")
    disagreement: Floats = variable("sample", "distance between a sample's two standardised scores, weighed by axis")
    axis: Ints = variable("axis", "axis")


class TableInertia(Variables):
    inertia: float = variable("", "inertia of the table as it was analysed")
