"""The order of preprocessing, for training data, for new samples and for the methods paragraph alike."""

from pcabga.preprocess.clipping import Clipping
from pcabga.preprocess.detection_limit import DetectionLimit
from pcabga.preprocess.fill import Fill
from pcabga.preprocess.library_size import LibrarySize
from pcabga.preprocess.logarithm import Logarithm
from pcabga.preprocess.missing import IncompleteGenes
from pcabga.preprocess.negatives import NegativesAreZero
from pcabga.preprocess.offset import AbundanceOffset
from pcabga.preprocess.one_added import OneAdded
from pcabga.preprocess.rare_genes import RareGenes
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.scaling import Scaling
from pcabga.preprocess.size_factors import SizeFactors
from pcabga.preprocess.step import Step
from pcabga.preprocess.variation import VariationFilter
from pcabga.preprocess.zeros import ZerosAreMissing

STEPS = (
    NegativesAreZero(),
    OneAdded(),
    LibrarySize(),
    ZerosAreMissing(),
    IncompleteGenes(),
    SizeFactors(),
    AbundanceOffset(),
    RareGenes(),
    Scaling(),
    Clipping(),
    VariationFilter(),
    Logarithm(),
    DetectionLimit(),
    Fill(),
)


def steps_of(recipe: Recipe) -> list[Step]:
    return [step for step in STEPS if step.is_part_of(recipe)]
