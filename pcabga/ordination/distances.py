"""How far apart the samples lie in the analysed table, and how they cluster."""

import numpy as np

from pcabga.data.types import Floats, Mask
from pcabga.design.design import Design
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_MOST_MAPPED = 400


def sample_distances(weighted: WeightedTable) -> Floats:
    products = weighted.inner_products()
    return np.sqrt(np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - 2 * products, 0))


def map_entries(design: Design, distance: Floats, wanted: Mask) -> Entries:
    """Average linkage. Of too many samples to draw, the ``wanted`` are kept, and the rest are thinned evenly."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    thinned = design.order * _MOST_MAPPED % len(wanted) >= _MOST_MAPPED
    rows = np.lexsort((design.order, thinned, ~wanted))[:_MOST_MAPPED]
    merges = linkage(squareform(distance[np.ix_(rows, rows)], checks=False), "average", optimal_ordering=True)
    leaves = leaves_list(merges)
    left, right = np.append(np.argsort(leaves), np.arange(len(rows), 2 * len(rows) - 1))[merges[:, :2].T.astype(int)]
    rows = rows[leaves]
    return {
        "mapped_sample": ("mapped_sample", design.samples[rows], "sample, in the order of the clustering"),
        "other_sample": ("other_sample", design.samples[rows], "the other sample of a pair"),
        "distance": ("mapped_sample other_sample", distance[np.ix_(rows, rows)], "distance between two samples"),
        "branch_left": ("branch", left, "a place among the mapped samples, or their number plus an earlier branch"),
        "branch_right": ("branch", right, "what that is joined with"),
        "branch_height": ("branch", merges[:, 2], "mean distance between the two"),
    }
