"""A methods paragraph that is ready for a paper, and what it cites."""

import xarray as xr

from pcabga.data.errors import listing
from pcabga.present.data import group_sizes, preprocessing
from pcabga.present.groups import analysis, fold_text, method_name
from pcabga.present.wording import RANKING_NAMES, RULE_NAMES
from pcabga.results.cube import parameters_of

_REFERENCES = {
    "Culhane et al. 2002": (
        "Culhane AC et al. (2002). Between-group analysis of microarray data. Bioinformatics 18:1600."
    ),
    "Roden et al. 2006": (
        "Roden JC et al. (2006). Mining gene expression data by interpreting principal components. "
        "BMC Bioinformatics 7:194."
    ),
    "Thioulouse et al. 2021": (
        "Thioulouse J et al. (2021). Overcoming the spurious groups problem in between-group PCA. "
        "Evolutionary Biology 48:458."
    ),
    "Anders and Huber 2010": (
        "Anders S, Huber W (2010). Differential expression analysis for sequence count data. Genome Biology 11:R106."
    ),
    "Golub et al. 1999": (
        "Golub TR et al. (1999). Molecular classification of cancer: "
        "class discovery and class prediction by gene expression monitoring. Science 286:531."
    ),
    "Dray and Dufour 2007": (
        "Dray S, Dufour AB (2007). The ade4 package: implementing the duality diagram for ecologists. "
        "Journal of Statistical Software 22(4)."
    ),
}


def methods_of(result: xr.Dataset) -> tuple[str, list[str]]:
    command, options, software = (
        result.attrs["command"],
        parameters_of(result),
        f"pcabga {result.attrs['pcabga_version']}",
    )
    if command == "validate":
        versions = f"ade4 {result.attrs['ade4_version']} (Dray and Dufour 2007) on R {result.attrs['r_version']}"
        sentences = [f"Between-group analysis (Culhane et al. 2002) by {software} was compared with {versions}."]
    else:
        groups = f", in the groups {group_sizes(result)}," if "label" in result else ""
        source = " from Golub et al. 1999" if command == "golub" else ""
        sentences = [
            f"Expression values{source} of {result.sizes['gene']:,} genes in {result.sizes['sample']:,} "
            f"samples{groups} were analysed with {software}."
        ]
        sentences += [
            step.replace("median-of-ratios", "median-of-ratios (Anders and Huber 2010)")
            for step in preprocessing(result)
        ]
        sentences += _analysis(result, command)
    if (
        options.get("seed") is not None
        and (command not in ("run", "predict") or "p_value" in result)
        and command != "validate"
    ):
        sentences.append(f"The random seed was {options['seed']}.")
    text = " ".join(sentences)
    return text, [reference for short, reference in _REFERENCES.items() if short in text]


def _analysis(result: xr.Dataset, command: str) -> list[str]:
    options = parameters_of(result)
    if command in ("run", "predict"):
        sentences = ["We used between-group analysis (Culhane et al. 2002).", *analysis(result)]
        if "cv_accuracy" in result:
            sentences.append(
                "Accuracies have Wilson 95% intervals, and spurious separation was measured as by Thioulouse et al. "
                "2021."
            )
        return sentences
    if command == "ordinate":
        return [f"Samples were ordinated by {method_name(result)}."]
    if command in ("sweep", "golub"):
        methods = " and ".join(name.upper() for name in result["ordination"].values)
        rankings = " or ".join(RANKING_NAMES[name] for name in result["ranking"].values)
        return [
            f"Between-group analysis (Culhane et al. 2002) by {methods} was run on the best "
            f"{listing(result['n_genes'].values, 20)} genes "
            f"by {rankings}, with samples classified by {RULE_NAMES[options['rule']]}.",
            fold_text(result),
            (
                "Genes were ranked inside each fold and, for comparison, once on all samples. "
                "Accuracies have Wilson 95% intervals."
            ),
        ]
    opening = (
        "Principal components were computed with genes as points, "
        "and with samples centred but not scaled (Roden et al. 2006)."
    )
    return [opening, *(_interpretation(result) if command == "interpret" else _stability(result))]


def _interpretation(result: xr.Dataset) -> list[str]:
    options = parameters_of(result)
    which = (
        f"the {options['n_extreme']} at each end"
        if options["n_extreme"]
        else f"those with a Gaussian tail probability of at most {options['threshold']:g}"
    )
    sentences = [
        f"A component's extreme genes were {which}, and samples were called Up, "
        "Flat or Down by a rank-sum test of its high against its low genes at 0.05."
    ]
    if "covariate_q" in result:
        sentences.append(
            "Discrete covariates were scored against those calls by normalised mutual information with a permutation "
            "test, and continuous ones by rank-sum tests."
        )
    if "gene_set_q" in result:
        sentences.append(
            f"{result.sizes['gene_set']:,} gene sets were tested by the hypergeometric test, "
            "against the analysed genes."
        )
    if len(sentences) > 1:
        sentences.append("P-values were adjusted across components by the method of Benjamini and Hochberg.")
    return sentences


def _stability(result: xr.Dataset) -> list[str]:
    options = parameters_of(result)
    if "sigma" in result:
        compared = (
            "the table and copies of it with Gaussian noise (sigma "
            f"{listing((f'{s:.3g}' for s in result['sigma'].values), 20)})"
        )
    else:
        compared = (
            f"random subsets of {listing(result['subset_size'].values, 20)} samples a group, "
            f"and between disjoint halves of {int(result['disjoint_size'])}"
        )
    return [
        (
            f"Extreme genes at tail probabilities of {listing(f'{t:g}' for t in options['thresholds'])} were compared "
            f"by the Jaccard index between {compared}, in {options['n_replicates']} repeats."
        ),
        (
            f"A component was called robust if its mean best index was at least {options['min_recovery']:g}, "
            "and its variance stood above that of the table with each gene shuffled across samples."
        ),
    ]
