"""Several terms in one model, and what each adds to some of the others."""

from collections.abc import Sequence

import numpy as np

from pcabga.data.errors import listing
from pcabga.data.matrices import dense
from pcabga.data.types import Floats
from pcabga.design.term import Term, require_room_for_columns
from pcabga.model.nuisance import NuisanceProjection, inverse_root


class TermColumns:
    """The terms' columns side by side, less what the nuisance terms explain, and scaled by the root of the weights."""

    def __init__(self, terms: Sequence[Term], nuisance: NuisanceProjection) -> None:
        of_terms, weight = [term.columns for term in terms], nuisance.weight
        ends = np.cumsum([columns.shape[1] for columns in of_terms])
        require_room_for_columns(listing(term.name for term in terms), len(weight), ends[-1])
        self._places = dict(zip((term.name for term in terms), np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        columns = np.hstack(list(map(dense, of_terms)))
        self.values = np.sqrt(weight)[:, None] * nuisance.residuals(columns)
        self.products = self.values.T @ self.values
        self._size = weight @ np.square(columns)

    def basis(self, terms: Sequence[Term], after: Sequence[Term] = ()) -> Floats:
        """Return columns x degrees of freedom: the orthonormal mixtures that span what some terms add to others."""
        own, earlier = (np.array([at for t in some for at in self._places[t.name]], int) for some in (terms, after))
        products = self.products
        of_earlier = inverse_root(products[np.ix_(earlier, earlier)], self._size[earlier])
        shared = of_earlier.T @ products[np.ix_(earlier, own)]
        of_own = inverse_root(products[np.ix_(own, own)] - shared.T @ shared, self._size[own])
        mixtures = np.zeros((len(products), of_own.shape[1]))
        mixtures[own], mixtures[earlier] = of_own, -of_earlier @ (shared @ of_own)
        return mixtures
