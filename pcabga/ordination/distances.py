"""How far apart the samples lie in the analysed table, and how they cluster."""

import numpy as np

from pcabga.data.types import Floats, Mask
from pcabga.design.design import Design
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.schema.quality import Dendrogram

_MOST_MAPPED = 400


def sample_distances(weighted: WeightedTable) -> Floats:
    products = weighted.inner_products()
    return np.sqrt(np.maximum(np.add.outer(products.diagonal(), products.diagonal()) - 2 * products, 0))


def dendrogram(design: Design, distance: Floats, wanted: Mask) -> Dendrogram:
    """Cluster by average linkage. Of too many samples to draw, keep the ``wanted`` and thin the rest."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    thinned = design.order * _MOST_MAPPED % len(wanted) >= _MOST_MAPPED
    rows = np.lexsort((design.order, thinned, ~wanted))[:_MOST_MAPPED]
    merges = linkage(squareform(distance[np.ix_(rows, rows)], checks=False), "average", optimal_ordering=True)
    leaves = leaves_list(merges)
    left, right = np.append(np.argsort(leaves), np.arange(len(rows), 2 * len(rows) - 1))[merges[:, :2].T.astype(int)]
    rows = rows[leaves]
    ids = design.samples[rows].to_numpy()
    return Dendrogram(
        distance=distance[np.ix_(rows, rows)],
        branch_left=left,
        branch_right=right,
        branch_height=merges[:, 2],
        mapped_sample=ids,
        other_sample=ids,
    )
