"""The preprocessing options that every analysis shares, and their effect on a single value."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypedDict, get_args

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, require_choice
from pcabga.data.options import Default, gathered, options_of
from pcabga.data.types import Floats, Mask
from pcabga.preprocess.survey import Survey
from pcabga.results.cube import parameters_of

Values = Literal["auto", "counts", "abundance", "intensity", "as-is"]
type Kind = Literal["counts", "counts plus one", "abundance", "intensity", "as-is"]
MissingPolicy = Literal["drop", "mean", "low"]

_LEAST_PRESENT_INTENSITIES = 2
_ROUNDING_OF_ZERO = 1e-3
_ROUNDING = 1e-12  # undoing a log must not push a gene that just passes the filter below it


class PreprocessingOptions(TypedDict, total=False):
    """What is to be done to the values before an analysis.

    Parameters
    ----------
    values
        What the values are: ``counts``, ``abundance`` (TPM, proportions, metabolites), ``intensity`` (proteomics), or
        ``as-is``. By default this is read from them, unless a method, a floor or ceiling, a variation filter or
        ``log2`` is named.
    floor, ceiling
        Values beyond these are set to them.
    min_fold, min_range
        The variation filter: the least max/min and max - min that a gene must have, before any log.
    log2
        Take log2 of every value.
    counts
        Short for ``values="counts"``: drop barely detected genes, divide by size factors, and take logs.
    min_count
        The mean that a gene needs (10 for counts; for abundances, it is read from the values), unless two samples have
        five times that. In a table as sparse as single cells, the default asks only that it is seen twice.
    missing
        Leave out genes with missing values (``drop``), or fill them with the gene's ``mean`` or a ``low``
        value. By default intensities get the low value, and all else the mean.
    min_present
        The fraction of samples (or above 1, the number) in which a gene must be present to be filled.
    """

    values: Annotated[Values, Default("auto")]
    floor: float | None
    ceiling: float | None
    min_fold: float | None
    min_range: float | None
    log2: Annotated[bool, Default(False)]
    counts: Annotated[bool, Default(False)]
    min_count: float | None
    missing: MissingPolicy | None
    min_present: float | None


@dataclass(frozen=True)
class Recipe:
    """The `PreprocessingOptions` of one analysis, checked and completed."""

    values: Values
    floor: float | None
    ceiling: float | None
    min_fold: float | None
    min_range: float | None
    log2: bool
    counts: bool
    min_count: float | None
    missing: MissingPolicy | None
    min_present: float | None
    # These are no options, and are settled by the values.
    has_one_added: bool = False
    starts_at_zero: bool = False  # whether what lies below is rounding
    pseudocount: float = 0.0  # what is added before the log
    least_abundance: float = 1.0

    def __post_init__(self) -> None:
        require_choice("values", self.values, get_args(Values))
        require_choice("missing", self.missing, (None, *get_args(MissingPolicy)))
        if self.counts and self.values not in ("auto", "counts"):
            raise InputError(f'`counts=True` contradicts `values="{self.values}"`. Give one of them.')
        if self.counts or self.values == "counts":
            vars(self).update(values="counts", counts=True)
        if self.values == "intensity" and self.missing != "drop":
            least = _LEAST_PRESENT_INTENSITIES if self.min_present is None else self.min_present
            vars(self).update(missing=self.missing or "low", min_present=least)
        for name, value in vars(self).items():
            if isinstance(value, float) and not np.isfinite(value):
                raise InputError(f"`{name}` must be a finite number, not {value}.")
        if self.floor is not None and self.ceiling is not None and self.floor >= self.ceiling:
            raise InputError(f"`floor={self.floor:g}` must be below `ceiling={self.ceiling:g}`.")
        is_settled = self.values != "auto"  # the kind that is read may bring the step that an option tunes
        if self.min_present is not None and (self.min_present < 0 or self.missing == "drop"):
            raise InputError(
                '`min_present` takes a positive number, and goes with `missing="mean"` or `missing="low"`.'
            )
        if self.min_count is not None and is_settled and self.values not in ("counts", "abundance"):
            raise InputError("`min_count` goes with `counts=True`. Add that, or leave it out.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Recipe:
        return cls(**options_of(PreprocessingOptions, options))

    @classmethod
    def stored_in(cls, result: xr.Dataset) -> Recipe:
        return gathered(cls, parameters_of(result))

    @property
    def reads_the_kind(self) -> bool:
        """Whoever names a transformation has taken preprocessing in hand. The options for gaps only refine it."""
        return self.values == "auto" and not (self.clips or self.filters or self.log2)

    @property
    def normalises(self) -> bool:
        """Whether the kind of values is one that gets size factors and a log."""
        return self.values in ("counts", "abundance", "intensity")

    @property
    def logs(self) -> bool:
        """Whether the analysed values are log2 by our own doing."""
        return self.log2 or self.normalises

    @property
    def fills(self) -> bool:
        return self.missing in ("mean", "low")

    @property
    def clips(self) -> bool:
        return self.floor is not None or self.ceiling is not None

    @property
    def filters(self) -> bool:
        return self.min_fold is not None or self.min_range is not None

    def for_values(self, survey: Survey, look_like: Kind) -> Recipe:
        """Settle the kind of values, and what stands in for any that are missing."""
        settled: dict[str, Any] = {"values": "as-is" if self.values == "auto" else self.values}
        if self.reads_the_kind:
            has_one_added = look_like == "counts plus one"
            settled = {"values": "counts" if has_one_added else look_like, "has_one_added": has_one_added}
            settled["starts_at_zero"] = (
                0 < -survey.low < _ROUNDING_OF_ZERO * survey.percentiles.last and not survey.is_signed
            )
        if (
            self.missing is None
            and settled["values"] != "intensity"
            and (survey.has_missing or self.min_present is not None)
        ):
            settled["missing"] = "mean"
        return replace(self, **settled)

    def clipped(self, values: Any) -> Floats:
        values = np.asarray(values, dtype=np.float64)
        clipped: Floats = np.clip(values, self.floor, self.ceiling) if self.clips else values
        return clipped

    def unlogged(self, values: Floats) -> Floats:
        return np.exp2(values) - self.pseudocount if self.logs else values

    def passes_filter(self, low: Floats, high: Floats) -> Mask:
        """The variation filter, from each gene's transformed extremes."""
        low, high = self.unlogged(low), self.unlogged(high)
        reach = high + _ROUNDING * np.abs(high)
        passes = reach - low >= (self.min_range or 0)
        if self.min_fold is not None:
            passes &= (reach >= self.min_fold * low) & (high > 0)
        return passes


def require_genes(kept: Mask) -> None:
    if not kept.any():
        raise InputError(
            "No gene is left to analyse. Loosen `min_fold`, `min_range`, `min_count` or `min_present`, or "
            "fill missing values with `missing`."
        )
