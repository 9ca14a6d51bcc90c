"""The papers that several methods paragraphs cite."""

CULHANE = "Culhane AC et al. (2002). Between-group analysis of microarray data. Bioinformatics 18:1600."
RODEN = (
    "Roden JC et al. (2006). Mining gene expression data by interpreting principal components. "
    "BMC Bioinformatics 7:194."
)
THIOULOUSE = (
    "Thioulouse J et al. (2021). Overcoming the spurious groups problem in between-group PCA. "
    "Evolutionary Biology 48:458."
)
DOLEDEC = (
    "Doledec S, Chessel D (1994). Co-inertia analysis: an alternative method for studying species-environment "
    "relationships. Freshwater Biology 31:277."
)
ANDERSON = (
    "Anderson MJ et al. (2017). Some solutions to the multivariate Behrens-Fisher problem for dissimilarity-based "
    "analyses. Australian & New Zealand Journal of Statistics 59:57."
)
SMYTH = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression in microarray "
    "experiments. Statistical Applications in Genetics and Molecular Biology 3:3."
)

CHEN = (
    "Chen SX, Qin YL (2010). A two-sample test for high-dimensional data with applications to gene-set testing. "
    "Annals of Statistics 38:808."
)
