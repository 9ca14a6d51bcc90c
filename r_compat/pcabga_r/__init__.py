"""The bridge to R and ade4: the only code that imports rpy2."""
