"""Principal components of genes in the space of samples, and their stability."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable


class ComponentShares(Variables):
    is_level: Mask = variable("pc", "whether the component is only the genes' overall level")
    variance_ratio: Floats | None = variable("pc", "share of the variance", default=None)
    above_shuffled: Mask | None = variable(
        "pc", "whether the variance stands above that of the shuffled table", default=None
    )
    lone_sample: Labels = variable("pc", "the sample that the component mostly is, if any")
    pc: Ints = variable("pc", "principal component")


class ExtremeGenes(Variables):
    extreme: Ints = variable("gene pc", "+1 for a high extreme gene, -1 for a low one")
    gene_score: Floats = variable("gene pc", "gene score")
    eigenvector: Floats = variable("sample pc", "weight of the sample in the component")
    variance: Floats = variable("pc", "variance of the gene scores; 0 for a null component")


class Directions(Variables):
    direction: Ints = variable("sample pc", "+1 Up, 0 Flat, -1 Down")
    direction_p: Floats = variable("sample pc", "rank-sum p-value of high against low genes; descriptive only")
    direction_difference: Floats = variable("sample pc", "mean of the high genes minus that of the low genes")


class Trajectories(Variables):
    expression: Floats = variable("shown_gene sample", "preprocessed value")
    shown_gene: Labels = variable("shown_gene", "one of the most extreme genes")


class CovariateScores(Variables):
    covariate_q: Floats = variable("pc covariate", "p-value adjusted across components and covariates")
    covariate_p: Floats = variable("pc covariate", "permutation p-value of the share")
    covariate_share: Floats = variable("pc covariate", "share of the variance of the weights' ranks that it explains")
    covariate_nmi: Floats = variable("pc covariate", "normalised mutual information of a discrete covariate")
    covariate_rank_sum_p: Floats = variable("pc covariate contrast", "rank-sum p-value of a continuous covariate")
    covariate_is_numeric: Mask = variable("covariate", "whether the covariate is continuous")
    covariate: Labels = variable("covariate", "sample annotation")
    contrast: Labels = variable("contrast", "directions compared")


class Enrichment(Variables):
    gene_set_overlap: Ints = variable("pc side gene_set", "extreme genes that are in the set")
    gene_set_p: Floats = variable("pc side gene_set", "hypergeometric p-value")
    gene_set_q: Floats = variable("pc side gene_set", "p-value adjusted across components, sides and sets")
    gene_set_size: Ints = variable("gene_set", "genes of the set that were analysed")
    gene_set_background: int = variable("", "distinct symbols among the analysed genes")
    side: Labels = variable("side", "end of the component")
    gene_set: Labels = variable("gene_set", "gene set")


class Recovery(Variables):
    """Along ``noise`` or ``subset_size``, and once more under the prefix ``disjoint_``."""

    robust: Mask = variable("threshold pc", "whether its scores are recovered, and it stands above the shuffled table")
    n_robust: Ints = variable("threshold", "number of robust components")
    score_recovery: Floats = variable("pc", "correlation with which its gene scores are found again")
    recovery: Floats = variable("threshold pc", "the component's best Jaccard index, averaged over repeats")
    overlap: Floats = variable("replicate threshold", "mean of the best Jaccard indices")
    chance_overlap: Floats = variable("threshold", "overlap with gene labels shuffled")
    jaccard: Floats = variable("replicate threshold pc other_pc", "Jaccard index of the extreme genes")
    gene_recovery: Floats = variable("threshold gene", "how often an extreme gene is found again")
    replicate: Ints = variable("replicate", "repeat")
    threshold: Floats = variable("threshold", "tail probability that makes a gene extreme")
    other_pc: Ints = variable("other_pc", "component of the analysis compared with")


class NoiseLevels(Variables):
    sigma: Floats = variable("noise", "standard deviation of the noise, in log2 units")
    noise_is_estimated: Mask = variable("noise", "whether the level comes from the data's replicates")
    noise: Floats = variable("noise", "noise, as a percentage of the grand mean or as sigma")


class SubsetSizes(Variables):
    subset_size: Ints = variable("subset_size", "samples drawn from each group")
    shared_fraction: Floats = variable("subset_size", "share of their samples that two subsets have in common")
    disjoint_size: int = variable("", "samples from each group in a disjoint half")
    label: Labels = variable("sample", "known group")


class ComponentMatches(Variables):
    overlap: float = variable("", "mean of the row and column maxima")
    jaccard: Floats = variable("pc other_pc", "Jaccard index of the two sets of extreme genes")
    n_shared_genes: int = variable("", "genes that both analyses used")
    pc: Ints = variable("pc", "component of the first analysis")
    other_pc: Ints = variable("other_pc", "component of the second analysis")
