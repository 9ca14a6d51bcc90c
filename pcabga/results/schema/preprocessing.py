"""What the input was like, and what preprocessing learned from it."""

from pcabga.data.types import Floats, Ints, Mask
from pcabga.results.variables import Variables, variable


class InputValues(Variables):
    input_minimum: float = variable("", "smallest value of the input")
    input_maximum: float = variable("", "largest value of the input")
    input_is_counts: bool = variable("", "whether the input looks like raw counts")
    input_kind: str = variable("", "the kind of values that the input looks like")
    kind_was_read: bool = variable("", "whether preprocessing was chosen by the look of the values")


class SelectedGenes(Variables):
    selected: Mask = variable("gene", "whether the gene was analysed")


class MissingValues(Variables):
    missing_fraction: Floats = variable("sample", "share of values that were missing")
    n_missing: Ints = variable("gene", "missing values")


class FillValues(Variables):
    fill_value: Floats = variable("gene", "what replaces a missing value")


class TypicalSample(Variables):
    """The reference that size factors are taken against."""

    count_reference: Floats = variable("gene", "value in the typical sample")
    n_detected: Ints = variable("gene", "samples in which the gene is above zero")
    input_mean: Floats = variable("gene", "mean value before preprocessing")
    size_factor_by_totals: bool = variable("", "whether size factors are totals")


class SampleDepths(Variables):
    size_factor: Floats = variable("sample", "depth or brightness, relative to the typical sample")


class CountFilter(Variables):
    shallowest_depth: float = variable("", "mean size factor of the shallowest group, if the filter went by that")


class DimmestLimit(Variables):
    detection_limit: float = variable("", "log2 value that lower ones were raised to, if any")


class CellTotals(Variables):
    """Both are NaN unless the values are logs of cells."""

    library_size: float = variable("", "total of each cell before log1p, if one")
    input_mean_detected: float = variable("", "mean of the values above zero")


class TrainingValues(Variables):
    """What another cohort is aligned to. Cells have none."""

    training_mean: Floats = variable("gene", "mean preprocessed value; NaN if preprocessing left the gene out")
    training_sd: Floats = variable("gene", "standard deviation of the preprocessed values")
    training_low: float = variable("", "smallest preprocessed value")
    training_high: float = variable("", "largest preprocessed value")
    training_reach: float = variable("", "largest median distance of a sample from the genes' means, in deviations")


class Aligned(Variables):
    test_alignment: str = variable("", "how the new samples were aligned: none, sample or cohort")
