"""A model as a clinic runs it: a small panel, and a test for one group."""

from pcabga.data.types import Floats, Ints, Labels
from pcabga.results.variables import Variables, variable


class PanelGenes(Variables):
    """The weights and the intercept are the signature's."""

    panel_gene: Labels = variable("panel_gene", "a gene of the panel, in the order of choice")
    panel_mean: Floats = variable("panel_gene", "mean log value in training")
    panel_sd: Floats = variable("panel_gene", "standard deviation of the log value, less what the outcome explains")
    panel_slope: Floats = variable("panel_score panel_gene", "how the log value follows each group, or the outcome")
    panel_pseudocount: float = variable("", "share of a sample's mean over the panel that is added before the log")
    panel_takes_logs: bool = variable("", "whether the training values were unlogged")


class PanelGrowth(Variables):
    panel_size: Ints = variable("panel_size", "number of genes")
    panel_skill: Floats = variable("panel_size", "held-out balanced accuracy, R squared or concordance")


class Cutoff(Variables):
    cutoff: float = variable("", "probability of the positive group from which a sample is called positive")


class Diagnosis(Variables):
    """Of the positive group against the rest, under the prefix ``cv_`` or ``test_``. Intervals are of 95%."""

    sensitivity: float = variable("", "share of positive samples that are called positive")
    sensitivity_low: float = variable("", "lower end of the interval of the sensitivity")
    sensitivity_high: float = variable("", "upper end of the interval of the sensitivity")
    specificity: float = variable("", "share of the other samples that are not called positive")
    specificity_low: float = variable("", "lower end of the interval of the specificity")
    specificity_high: float = variable("", "upper end of the interval of the specificity")
    auc: float = variable("", "area under the ROC curve")
    auc_low: float = variable("", "lower end of the interval of the area")
    auc_high: float = variable("", "upper end of the interval of the area")
    ppv: float = variable("", "share of positive calls that are right, at the prevalence")
    ppv_low: float = variable("", "lower end of the interval of the positive predictive value")
    ppv_high: float = variable("", "upper end of the interval of the positive predictive value")
    npv: float = variable("", "share of the other calls that are right, at the prevalence")
    npv_low: float = variable("", "lower end of the interval of the negative predictive value")
    npv_high: float = variable("", "upper end of the interval of the negative predictive value")
    prevalence: float = variable("", "prevalence that the predictive values are for")
