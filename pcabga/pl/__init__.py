"""Figures. Each function takes a result, fresh or loaded, draws on ``ax`` or a new figure, and returns the axes."""

from pcabga.pl.components import covariates, eigenvector, extreme_genes, trajectories
from pcabga.pl.evidence import confusion, eigenvalues, permutations, sweep
from pcabga.pl.genes import biplot, heatmap, top_genes
from pcabga.pl.samples import scores
from pcabga.pl.stability import jaccard, overlap, recovery

__all__ = [
    "biplot",
    "confusion",
    "covariates",
    "eigenvalues",
    "eigenvector",
    "extreme_genes",
    "heatmap",
    "jaccard",
    "overlap",
    "permutations",
    "recovery",
    "scores",
    "sweep",
    "top_genes",
    "trajectories",
]
