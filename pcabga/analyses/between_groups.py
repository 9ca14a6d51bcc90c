"""What `bga` and `permutation_test` share: the fitted model's scores, and the test on the same genes."""

from dataclasses import dataclass
from typing import Any

from pcabga.classify.selection import Variant
from pcabga.classify.training import Trained
from pcabga.data.errors import InputError, counted
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.table import Request
from pcabga.data.types import Floats
from pcabga.inference.permutation import permutation_entries
from pcabga.ordination.projection import Scores, fitted_scores, total_inertia
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_NO_DIFFERENCE = 1e-20  # a between-group share of inertia below this is rounding


@dataclass(frozen=True)
class Scored:
    trained: Trained
    scores: Scores
    inertia: float  # of the whole table, after any nuisance terms
    answers: list[Floats]  # to the requests that shared the pass

    @classmethod
    def of(cls, trained: Trained, *requests: Request) -> Scored:
        study, fit = trained.study, trained.fit
        scores, answers = fitted_scores(study.table, fit, *requests, lengths=fit.weighting.inertia is None)
        inertia = total_inertia(fit, scores)
        least = _NO_DIFFERENCE * max(inertia + fit.nuisance_inertia, study.method.on_profiles)
        if study.options["check_degenerate"] and not fit.between_inertia > least:
            raise InputError(
                "The groups have identical means on the genes analysed, so no axis separates them. COA and NSC "
                'compare proportions, and need two genes or more: check the data, or try `method="pca"`.'
            )
        if n_empty := int((scores.mass == 0).sum()):
            notice(f"{counted(n_empty, 'sample')} had only zeros in the genes analysed, and got weight 0 and score 0.")
        return cls(trained, scores, inertia, answers)

    def entries(self) -> Entries:
        share, mass = ratio(self.trained.fit.between_inertia, self.inertia), self.scores.mass
        return {
            "inertia_ratio": ("", share, "share of the inertia that lies between groups"),
            "total_inertia": ("", self.inertia, "inertia of the analysed table, after any nuisance terms"),
            "score": ("sample axis", self.scores.score, "fitted sample score"),
            "sample_weight": ("sample", ratio(mass, mass.sum()), "sample weight w"),
        }

    def permutation_entries(
        self, candidates: list[Variant], select: str | None, n_permutations: int, seed: int
    ) -> Entries:
        study = self.trained.study
        sizes = [variant.size or study.table.n_genes for variant in (self.trained.variant, *candidates)]
        weighted = study.weighted() if select else WeightedTable(study.table, self.trained.fit.weighting)
        return permutation_entries(study, weighted, n_permutations, seed, select, sizes, self.inertia)


def selection_and_test(select: str | None, n_genes: int | str | None, n_permutations: int, seed: int) -> dict[str, Any]:
    return {"select": select, "n_genes": select and (n_genes or "auto"), "n_permutations": n_permutations, "seed": seed}
