"""Between-group analysis and PCA interpretation for gene-expression data."""

import lazy_loader

# Import time is most of a small run, so each name in __init__.pyi is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
