"""The analyses by scanpy's conventions, one module a tool."""

from pcabga_adapters.tl.bga import bga
from pcabga_adapters.tl.interpret_pca import interpret_pca
from pcabga_adapters.tl.pseudobulk import pseudobulk
from pcabga_adapters.tl.transfer_labels import transfer_labels

__all__ = ["bga", "interpret_pca", "pseudobulk", "transfer_labels"]
