"""Interpreting principal components, and their stability (Roden et al. 2006, BMC Bioinformatics 7:194)."""
