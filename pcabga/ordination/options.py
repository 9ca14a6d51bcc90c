"""The options that say which samples an analysis takes, how they were laid out, and how the table is weighted."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from numpy.typing import ArrayLike

from pcabga.data.labels import Annotation, Keep
from pcabga.data.options import Default
from pcabga.ordination.methods import MethodName
from pcabga.preprocess.recipe import PreprocessingOptions


class TableOptions(PreprocessingOptions, total=False):
    """What every analysis of a table takes.

    Parameters
    ----------
    data
        A DataArray with dimensions gene, sample and optionally replicate; an AnnData; or a file's path.
    groups
        The name of a sample annotation; several names, which are crossed; or one label a sample. Labelled
        values are aligned by label.
    genes
        Analyse only these genes: their ids, or True or False for each gene.
    replicates
        A sample annotation whose equal values mark repeat measurements of one sample.
    keep
        Analyse only the samples with given values, as in ``{"tissue": ["BM"]}``.
    """

    replicates: str | None
    keep: Keep | None


class NuisanceOptions(TypedDict, total=False):
    """The terms that are fitted only to be removed.

    Parameters
    ----------
    block
        A pairing or a batch. Its effect is fitted together with the groups and removed, and labels are shuffled
        within it.
    adjust
        The names of further annotations to remove in the same way: factors, such as sex, or numbers, such as age.
    """

    block: Annotation | None
    adjust: str | Sequence[str] | None


class DesignOptions(NuisanceOptions, total=False):
    """The nuisance terms, and which samples are not independent.

    Parameters
    ----------
    subject
        The patient, donor or animal. Its samples stay together in folds, and count once in p-values. Unless this
        is False, an annotation with a usual name for one is taken: for single cells, and where it repeats in a group.
    """

    subject: Annotation | Literal[False] | None


class MethodOptions(TypedDict, total=False):
    """How the table is weighted.

    Parameters
    ----------
    method
        ``coa``, ``pca`` or ``nsc``. By default COA, or unscaled PCA of values that pcabga has logged as counts,
        abundances or intensities.
    scale
        For PCA: whether to standardise the genes.
    """

    method: MethodName | None
    scale: bool | None


class CheckOptions(TypedDict, total=False):
    """The refusals of a comparison of groups that can be switched off.

    Parameters
    ----------
    check_depth
        Refuse PCA or a plain log of raw counts whose depth follows the groups.
    check_degenerate
        Refuse an all-zero sample, and groups with identical means.
    """

    check_depth: Annotated[bool, Default(True)]
    check_degenerate: Annotated[bool, Default(True)]


class StudyOptions(MethodOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    """All that `Study.of` reads.

    Parameters
    ----------
    hold_out
        Cross-validate by holding out each value of this annotation in turn, as a batch that the model never saw.
    """

    groups: Annotation | None
    genes: ArrayLike | None
    hold_out: Annotation | None
