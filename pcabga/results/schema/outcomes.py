"""Numbers and survival times. What is held out has the prefix ``cv_``, and new samples have ``test_``."""

from pcabga.data.types import Floats, Labels, Mask
from pcabga.results.variables import Variables, variable


class KnownNumbers(Variables):
    outcome: Floats = variable("sample", "known outcome")


class KnownTimes(Variables):
    time: Floats = variable("sample", "time to the event or to censoring")
    event: Floats = variable("sample", "1 for an event, and 0 for censoring")


class PredictedNumbers(Variables):
    predicted: Floats = variable("sample", "predicted outcome")
    baseline: Floats = variable("sample", "prediction from the blocks and covariates alone")


class PredictedRisks(Variables):
    risk: Floats = variable("sample", "log hazard, against the average training sample")
    baseline: Floats = variable("sample", "prediction from the blocks and covariates alone")


class PredictionIntervals(Variables):
    test_low: Floats = variable("test_sample", "lower end of the 95% prediction interval")
    test_high: Floats = variable("test_sample", "upper end of the 95% prediction interval")


class RSquared(Variables):
    r2: float = variable("", "share of the outcome's variance, within blocks, that is predicted")
    r2_low: float = variable("", "lower end of its 95% interval")
    r2_high: float = variable("", "upper end of its 95% interval")
    r2_added: float = variable("", "what the genes add to the covariates alone")
    r2_added_low: float = variable("", "lower end of its 95% interval")
    r2_added_high: float = variable("", "upper end of its 95% interval")


class Concordance(Variables):
    concordance: float = variable("", "share of pairs, within folds and blocks, in which the higher risk fails first")
    concordance_low: float = variable("", "lower end of its 95% interval")
    concordance_high: float = variable("", "upper end of its 95% interval")
    concordance_added: float = variable("", "what the genes add to the covariates alone")
    concordance_added_low: float = variable("", "lower end of its 95% interval")
    concordance_added_high: float = variable("", "upper end of its 95% interval")


class OutcomeTest(Variables):
    p_value: float = variable("", "permutation p-value that expression is related to the outcome")
    smallest_p_value: float = variable("", "smallest p-value that the design can reach")
    statistic: float = variable("", "F statistic that allows for unequal spread")
    null_statistic: Floats = variable("permutation", "F statistic with shuffled outcomes")
    n_units: int = variable("", "independent units in the permutation test")


class LinearSignature(Variables):
    """A prediction is a baseline plus what the genes add. Each ``part`` is linear in the design."""

    signature_weight: Floats = variable("gene", "what a unit of the gene adds to the prediction")
    signature_sd: Floats = variable("gene", "standard deviation of a gene of the signature, after nuisance terms")
    signature_intercept: Floats = variable("part", "the part where all genes are zero, in the average design")
    signature_batch: Floats = variable("signature_block part", "what is taken off for each batch")
    signature_covariate: Floats = variable("signature_column part", "what is taken off for a unit of each covariate")
    signature_covariate_mean: Floats = variable("signature_column", "mean of the covariate, about its origin")
    prediction_margin: float = variable("", "half the width of a 95% prediction interval; NaN for a survival time")


class CombinedCalls(Variables):
    predicted: Labels = variable("sample", "call from all tables")
    probability: Floats = variable("sample group", "probability of each group, from all tables")


class TableSkills(Variables):
    """Held-out balanced accuracy, R squared or concordance."""

    cv_alone: Floats = variable("table", "skill of the table by itself, on its own samples")
    cv_without: Floats = variable("table", "skill of the other tables together, on the samples that they have")
    cv_with: Floats = variable("table", "skill of all tables, on those same samples")
    table_redundancy: float = variable("", "how far the tables repeat each other: 0 adds their evidence, 1 averages it")
    has_table: Mask = variable("sample table", "whether the sample is in the table")
    table: Labels = variable("table", "table")


class TableLoadings(Variables):
    table_loading: Floats = variable(
        "table evidence axis", "weight of the table's log odds, or its prediction, on the axis"
    )
