"""The table of rules."""

from typing import Annotated, Literal, TypedDict

from pcabga.classify.rules.base import Rule
from pcabga.classify.rules.centroid import NearestCentroid
from pcabga.classify.rules.discriminant import Discriminant
from pcabga.classify.rules.gaussian import Gaussian
from pcabga.classify.rules.threshold import Thresholds
from pcabga.data.errors import require_choice
from pcabga.data.options import Default
from pcabga.ordination.ranking import RankingName

RuleName = Literal["discriminant", "centroid", "threshold", "gaussian"]
AxisRuleName = Literal["centroid", "threshold", "gaussian"]

_RULES: dict[str, type[Rule]] = {
    "discriminant": Discriminant,
    "centroid": NearestCentroid,
    "threshold": Thresholds,
    "gaussian": Gaussian,
}


def choose_rule(name: str) -> type[Rule]:
    require_choice("rule", name, _RULES)
    return _RULES[name]


class ClassifierOptions(TypedDict, total=False):
    """How a model is trained.

    Parameters
    ----------
    rule
        How samples are called: by the ``discriminant``, a signature of genes with calibrated probabilities; or on
        the axes, by the nearest ``centroid``, the paper's ``threshold``, or a ``gaussian`` model.
    select
        Analyse only the best genes by ``t`` or ``bss_wss``, chosen again in every fold and permutation.
    n_genes
        How many to select. ``auto``, the default with ``select``, chooses by nested cross-validation.
    """

    rule: Annotated[RuleName, Default("discriminant")]
    select: RankingName | None
    n_genes: int | Literal["auto"] | None
