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
