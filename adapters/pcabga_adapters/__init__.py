"""Formats in, the xarray backend, and the scanpy and scikit-learn faces of pcabga."""
