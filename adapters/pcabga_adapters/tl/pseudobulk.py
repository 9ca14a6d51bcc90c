"""``tl.pseudobulk``: sums over cells, as a new AnnData."""

from anndata import AnnData

from pcabga.analyses import pseudobulk as analysis
from pcabga_adapters.annotated_data import from_anndata, to_anndata


def pseudobulk(adata: AnnData, by: str | list[str], *, layer: str | None = None, use_raw: bool = False) -> AnnData:
    """A new AnnData of sums over the cells that share their values of ``by``. See `pcabga.pseudobulk`."""
    return to_anndata(analysis.pseudobulk(from_anndata(adata, layer=layer, raw=use_raw), by))
