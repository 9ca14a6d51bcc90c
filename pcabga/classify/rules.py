"""The rules by name, and the options that choose one."""

from typing import Annotated, Literal, TypedDict

from pcabga.classify.classifier import Rule
from pcabga.classify.discriminant.rule import Discriminant
from pcabga.classify.gaussian import Gaussian
from pcabga.classify.on_axes import NearestCentroid
from pcabga.classify.threshold import Threshold
from pcabga.data.errors import require_choice
from pcabga.data.options import Default
from pcabga.ordination.ranking import RankingName

RuleName = Literal["discriminant", "centroid", "threshold", "gaussian"]

_RULES: dict[str, type[Rule]] = {
    "discriminant": Discriminant,
    "centroid": NearestCentroid,
    "threshold": Threshold,
    "gaussian": Gaussian,
}


class ClassifierOptions(TypedDict, total=False):
    """How a model is trained.

    Parameters
    ----------
    rule
        How samples are called: by the ``discriminant``, a signature of genes with calibrated probabilities; or on
        the axes, by the nearest ``centroid``, the paper's ``threshold``, or a ``gaussian`` model.
    select
        Analyse only the best genes by ``t`` or ``bss_wss``, chosen again in every fold. The test and the markers
        are on all genes.
    n_genes
        How many to select. ``auto``, the default with ``select``, chooses by nested cross-validation.
    """

    rule: Annotated[RuleName, Default("discriminant")]
    select: RankingName | None
    n_genes: int | Literal["auto"] | None


def choose_rule(name: str) -> type[Rule]:
    require_choice("rule", name, _RULES)
    return _RULES[name]
