"""What an overview says of each sample."""

from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.results.variables import Variables, variable


class Suspects(Variables):
    is_outlier: Mask = variable("sample", "whether the sample is far from every other")
    isolation: Floats = variable("sample", "distance to the nearest sample, over the usual one")
    duplicate_of: Labels = variable("sample", "its near duplicate, if any")
    sits_with: Labels = variable("sample annotation", "the other class that the sample sits with, if any")
    annotation: Labels = variable("annotation", "annotation whose labels were checked")


class SampleValues(Variables):
    is_shallow: Mask = variable("sample", "whether the sample's total is far too low")
    is_sparse: Mask = variable("sample", "whether far too few of its genes have a value")
    is_shifted: Mask = variable("sample", "whether its median is far from the others'")
    depth: Floats = variable("sample", "total of the sample's input values")
    has_depth: bool = variable("", "whether the input is unlogged, so that its total means something")
    n_present: Ints = variable("sample", "genes that are neither zero nor missing in the input")
    sample_percentile: Floats = variable("sample percentile", "percentile of the sample's values, as analysed")
    percentile: Ints = variable("percentile", "percentile")


class Dendrogram(Variables):
    distance: Floats = variable("mapped_sample other_sample", "distance between two samples")
    branch_left: Ints = variable("branch", "a place among the mapped samples, or their number plus an earlier branch")
    branch_right: Ints = variable("branch", "what that is joined with")
    branch_height: Floats = variable("branch", "mean distance between the two")
    mapped_sample: Labels = variable("mapped_sample", "sample, in the order of the clustering")
    other_sample: Labels = variable("other_sample", "the other sample of a pair")
