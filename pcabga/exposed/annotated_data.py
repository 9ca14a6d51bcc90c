from pcabga_adapters.annotated_data import from_anndata, to_anndata

__all__ = ["from_anndata", "to_anndata"]
