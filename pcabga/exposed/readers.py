from pcabga_adapters.formats.gene_sets import read_chip, read_gene_sets
from pcabga_adapters.reading import read

__all__ = ["read", "read_chip", "read_gene_sets"]
