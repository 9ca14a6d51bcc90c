"""The table of rules."""

from typing import Literal

from pcabga.classify.rules.base import Rule
from pcabga.classify.rules.centroid import NearestCentroid
from pcabga.classify.rules.discriminant import Discriminant
from pcabga.classify.rules.gaussian import Gaussian
from pcabga.classify.rules.threshold import Thresholds
from pcabga.data.errors import require_choice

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
