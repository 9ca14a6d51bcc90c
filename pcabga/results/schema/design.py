"""How the study was laid out."""

from pcabga.data.types import Floats, Labels
from pcabga.results.variables import Variables, variable


class Groups(Variables):
    group: Labels = variable("group", "group")
    label: Labels = variable("sample", "known group")


class GroupQuality(Variables):
    confounder: str = variable("", "technical measure that follows the groups; empty if none does")
    group_confounder: Floats = variable("group", "mean of that measure")
    group_missing_fraction: Floats = variable("group", "share of values that were missing")


class Roles(Variables):
    subject: Labels | None = variable("sample", "subject", default=None)
    block: Labels | None = variable("sample", "block", default=None)
    hold_out: Labels | None = variable("sample", "what is held out together", default=None)


class Blocks(Variables):
    matched_sets: bool = variable("", "whether the blocks are matched sets, not batches")
    batch: Labels = variable("batch", "batch; there are none where the blocks are matched sets")


class CovariateColumns(Variables):
    covariate_name: Labels = variable("covariate", "annotation that the column comes from")
    covariate_level: Labels = variable("covariate", "level that the column marks; empty for a number")
    covariate_origin: Floats = variable("covariate", "value that the column counts as zero")
    covariate: Labels = variable("covariate", "column of the design that was adjusted for")
