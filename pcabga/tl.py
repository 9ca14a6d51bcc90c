"""The analyses by scanpy's conventions: each takes an AnnData and writes into documented slots of it."""

from pcabga_adapters.tl import bga, interpret_pca, pseudobulk, transfer_labels

__all__ = ["bga", "interpret_pca", "pseudobulk", "transfer_labels"]
