"""Between-group analysis and PCA interpretation for gene-expression data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pcabga import pl as pl
    from pcabga.between.analysis import bga as bga
    from pcabga.between.analysis import permutation_test as permutation_test
    from pcabga.between.ordination import ordinate as ordinate
    from pcabga.between.prediction import predict as predict
    from pcabga.between.sweep import selection_sweep as selection_sweep
    from pcabga.components.interpretation import interpret_pca as interpret_pca
    from pcabga.components.noise import noise_stability as noise_stability
    from pcabga.components.overlap import compare_components as compare_components
    from pcabga.components.subsets import subset_stability as subset_stability
    from pcabga.core.errors import InputError as InputError
    from pcabga.core.pseudobulk import pseudobulk as pseudobulk
    from pcabga.core.storage import load as load
    from pcabga.core.storage import save as save
    from pcabga.report.page import write_report as write_report
    from pcabga.summary import summarise as summarise
    from pcabga.summary.tables import export as export
    from pcabga_adapters import datasets as datasets
    from pcabga_adapters import tl as tl
    from pcabga_adapters.annotated_data import from_anndata as from_anndata
    from pcabga_adapters.annotated_data import to_anndata as to_anndata
    from pcabga_adapters.estimator import BGAClassifier as BGAClassifier
    from pcabga_adapters.formats.gene_sets import read_chip as read_chip
    from pcabga_adapters.formats.gene_sets import read_gene_sets as read_gene_sets
    from pcabga_adapters.reading import read as read
    from pcabga_r.between import save_ade4 as save_ade4
    from pcabga_r.between import to_ade4 as to_ade4
    from pcabga_r.validation import validate as validate

# Import time is most of a small run, so each name is imported when it is first used.
_HOMES = {
    "BGAClassifier": "pcabga_adapters.estimator",
    "InputError": "pcabga.core.errors",
    "bga": "pcabga.between.analysis",
    "compare_components": "pcabga.components.overlap",
    "export": "pcabga.summary.tables",
    "from_anndata": "pcabga_adapters.annotated_data",
    "interpret_pca": "pcabga.components.interpretation",
    "load": "pcabga.core.storage",
    "noise_stability": "pcabga.components.noise",
    "ordinate": "pcabga.between.ordination",
    "permutation_test": "pcabga.between.analysis",
    "predict": "pcabga.between.prediction",
    "pseudobulk": "pcabga.core.pseudobulk",
    "read": "pcabga_adapters.reading",
    "read_chip": "pcabga_adapters.formats.gene_sets",
    "read_gene_sets": "pcabga_adapters.formats.gene_sets",
    "save": "pcabga.core.storage",
    "save_ade4": "pcabga_r.between",
    "selection_sweep": "pcabga.between.sweep",
    "subset_stability": "pcabga.components.subsets",
    "summarise": "pcabga.summary",
    "to_ade4": "pcabga_r.between",
    "to_anndata": "pcabga_adapters.annotated_data",
    "validate": "pcabga_r.validation",
    "write_report": "pcabga.report.page",
}
_NAMESPACES = {"datasets": "pcabga_adapters.datasets", "pl": "pcabga.pl", "tl": "pcabga_adapters.tl"}


def __getattr__(name: str) -> Any:
    if name in _NAMESPACES:
        return import_module(_NAMESPACES[name])
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'pcabga' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_NAMESPACES, "__version__"])
