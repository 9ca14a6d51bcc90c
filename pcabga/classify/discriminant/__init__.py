"""The default rule: a linear signature of genes, averaged over shrunken discriminants."""
