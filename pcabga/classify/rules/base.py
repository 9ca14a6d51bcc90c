"""What every rule does: it learns from a study, calls samples, and stores itself."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import xarray as xr

from pcabga.classify.new_samples import NewSamples
from pcabga.data.table import Table
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import Entries

if TYPE_CHECKING:
    from pcabga.classify.rules.on_axes import AxisRule
    from pcabga.classify.training import Trained


class Calls(NamedTuple):
    """Each sample's group, or -1; the probability of each group, where the rule has one; and what else it found."""

    predicted: Ints
    probability: Floats | None
    entries: Entries


class Query(NamedTuple):
    """New samples, through the model's preprocessing and on its axes."""

    samples: NewSamples
    table: Table
    score: Floats
    nearest: Ints
    distance: Floats


class Rule(ABC):
    has_probabilities: ClassVar[bool] = False
    imputes_absent_genes: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def on_axes(cls) -> type[AxisRule]:
        """The rule with which the axes are cross-validated."""

    @classmethod
    @abstractmethod
    def model_entries(cls, trained: Trained, score: Floats, cross_validated: bool) -> tuple[Entries, Calls | None]:
        """What the rule learns from the whole study, given its fitted scores; and if asked for, the held-out calls."""

    @classmethod
    @abstractmethod
    def call(cls, model: xr.Dataset, query: Query) -> Calls:
        """By the rule that a model holds. The entries have ``test_outlier``, or else the plain distance decides."""
