"""Calls for held-out and for new samples, and the rules that make them."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable


class Accuracy(Variables):
    """Under the prefix ``cv_`` for held-out samples, and ``test_`` for new ones."""

    accuracy: float = variable("", "accuracy")
    accuracy_low: float = variable("", "lower end of the 95% Wilson interval of the accuracy")
    accuracy_high: float = variable("", "upper end of the 95% Wilson interval of the accuracy")
    balanced_accuracy: float = variable("", "accuracy averaged over groups, within batches if there are any")
    chance: float = variable("", "balanced accuracy that guessing gives on average")
    chance_high: float = variable("", "balanced accuracy that guessing exceeds one time in forty")
    n_independent: int = variable("", "independent samples, subjects or matched sets behind the accuracy")
    group_accuracy: Floats = variable("group", "accuracy in each group")
    confusion: Ints = variable("group predicted_group", "calls, by true and predicted group")
    predicted_group: Labels = variable("predicted_group", "predicted group")


class HeldOutFolds(Variables):
    cv_fold: Ints = variable("sample", "fold in which the sample was held out; 0 if it never was")


class HeldOutCalls(Variables):
    cv_predicted: Labels = variable("sample", "cross-validated call")
    cv_probability: Floats | None = variable("sample group", "cross-validated probability of each group", default=None)
    cv_score: Floats = variable("sample axis", "cross-validated sample score")
    cv_distance: Floats = variable("sample", "cross-validated distance to the nearest centroid")
    spurious_separation: float = variable("", "spurious-separation index: 0 if real, 50 or more for noise")


class NewCalls(Variables):
    test_predicted: Labels = variable("test_sample", "call for the new sample")
    test_probability: Floats | None = variable("test_sample group", "probability of each group", default=None)
    test_label: Labels | None = variable("test_sample", "known group of the new sample", default=None)
    test_outlier: Mask = variable("test_sample", "whether it is unlike any group")
    test_novelty: Floats | None = variable(
        "test_sample", "how unlike its group the sample is, in standard deviations", default=None
    )
    test_novelty_p: Floats | None = variable(
        "test_sample", "conformal p-value that the sample belongs to its called group", default=None
    )
    test_shift: float | None = variable(
        "", "squared shift that the new samples share, over a squared training residual", default=None
    )
    test_score: Floats = variable("test_sample axis", "score of the new sample")
    test_distance: Floats = variable("test_sample", "distance to the nearest centroid, over all genes analysed")


class SignatureWeights(Variables):
    signature_weight: Floats = variable("gene group", "what a unit of the gene adds to the group's log odds")
    signature_intercept: Floats = variable("group", "the group's log odds where all genes are zero")
    signature_total: float = variable("", "total that each sample is first scaled to; 0 if it is not")


class ListedGenes(Variables):
    """Averages of the discriminant's genes. Nothing here belongs to one training sample."""

    listed_gene: Labels = variable("listed_gene", "a gene of the discriminant's longest list, best first")
    listed_centre: Floats = variable("listed_gene", "mean of the groups' means")
    listed_scale: Floats = variable("listed_gene", "factor that scales the gene")
    listed_mean: Floats = variable("listed_gene", "mean of the training samples")
    listed_deviation: Floats = variable("group listed_gene", "scaled deviation of the group's mean")
    listed_batch_effect: Floats | None = variable("batch listed_gene", "effect of the batch", default=None)
    listed_covariate_effect: Floats | None = variable("covariate listed_gene", "effect of a unit", default=None)
    listed_covariate_mean: Floats | None = variable("covariate", "mean, about the origin", default=None)


class FactorDirections(Variables):
    novelty_basis: Floats = variable("listed_gene direction", "directions in which the groups differ or vary")
    novelty_variance: Floats = variable("direction", "variance within groups along each")
    novelty_residual: float = variable("", "mean squared residual of a training sample")
    novelty_weight: float = variable("", "weight of the distance along the directions, against that beyond them")


class HeldOutNovelty(Variables):
    novelty_mean: Floats = variable("group", "mean log squared distance of held-out samples from their group")
    novelty_sd: float = variable("", "its standard deviation within groups")
    novelty_df: int = variable("", "degrees of freedom of that")
    novelty_held_out: Floats = variable("novelty_rank", "novelty of the held-out samples, ascending")


class Thresholds(Variables):
    threshold: Floats = variable("group axis", "threshold between the group and the rest")
    threshold_share: Floats = variable("group axis", "share of the group above its threshold")
    threshold_mean: Floats = variable("group axis", "unweighted mean score of the group")


class GaussianScores(Variables):
    gaussian_mean: Floats = variable("group axis", "group mean of the cross-validated scores")
    gaussian_covariance: Floats = variable("axis other_axis", "their pooled covariance")
    gaussian_has_evidence: bool = variable("", "whether those means side with the centroids")
    gaussian_gain: float = variable("", "factor on the log odds that calibrates the probabilities")
    gaussian_usual_distance: float = variable("", "distance from the centroid beyond which probabilities are softened")


class Sweep(Variables):
    ordination: Labels = variable("ordination", "ordination method")
    ranking: Labels = variable("ranking", "statistic that ranks the genes")
    n_genes: Ints = variable("n_genes", "number of genes; the last is all of them")
    selection_frequency: Floats = variable("gene ranking n_genes", "share of folds that selected the gene")
    gene_rank: Ints = variable("gene ranking", "rank of the gene on all training samples, from 1; 0 if left out")
    gene_mean: Floats = variable("gene", "mean preprocessed value")
