"""The discriminant as a model keeps it: one linear signature, and what judges a new sample's novelty."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pcabga.classify.classifier import Calls, Classifier, Verdicts
from pcabga.classify.discriminant.factor_model import FactorModel
from pcabga.classify.discriminant.novelty import Novelty
from pcabga.classify.new_samples import NewSamples
from pcabga.classify.shift import shift_of
from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.matrices import dense, per_sample, ratio, row_totals, stored, with_stored
from pcabga.data.notices import notice
from pcabga.data.pending import Pending
from pcabga.data.table import Request, Table, take_genes, totals_by
from pcabga.data.types import Floats, Ints, Mask, Matrix
from pcabga.design.design import Design
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import ALL
from pcabga.model.unseen import UnseenSamples
from pcabga.ordination.study import Study
from pcabga.results.schema.calls import ListedGenes, SignatureWeights
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Variables

_STRIP_VALUES = 2**18
_ROWS_FOR_SHIFT = 1000
_LEAST_CONFIDENCE = 0.01
_LEAST_SHARE_PRESENT = 0.05
_LEAST_GENES_FOR_EMPTY = 200  # in a few markers, nothing but zeros is a finding
_NOVELTY_OF_EMPTY = 10.0


@dataclass(frozen=True)
class Signature(Classifier):
    """Scores are ``(values - centre) * scale @ weights + intercept``, on some ``genes`` of the analysed table."""

    genes: Ints
    centre: Floats
    scale: Floats
    weights: Floats
    intercept: Floats
    total: float  # what each sample is first scaled to, or 0
    mean: Floats  # of the training samples
    nuisance: NuisanceEffects
    novelty: Novelty | None

    def predict(self, samples: UnseenSamples) -> Pending[Calls]:
        genes, weights, total = self.genes, self.weights * self.scale[:, None], self.total
        baseline = samples.table.baseline[genes]

        def products(chunk: Matrix, _: Ints) -> Floats:
            if not total:
                return np.asarray(chunk @ weights)
            return np.asarray(take_genes(chunk, genes) @ weights * ratio(total, row_totals(chunk))[:, None])

        def called(scores: Floats) -> Calls:
            scores = samples.adjusted(scores, self.nuisance @ weights, (self.mean - baseline) @ weights)
            scores += self.intercept - (self.centre - baseline) @ weights
            return Calls.of_log_odds(scores)

        request = Request(samples.rows, ALL if total else genes, products)
        return Pending([request], called, weights.shape[1] * (len(samples.rows) + len(genes)))

    def judge(self, new: NewSamples, table: Table, nearest: Calls) -> Verdicts:
        """Predict absent genes from the others. An empty sample gets equal scores, and is unlike any group."""
        assert self.novelty is not None
        novelty, factors, absent = self.novelty, self.novelty.factors, new.lacks[self.genes]
        if new.lacks.any():
            self._allow_absent(new)
        if self.total:
            table = at_total(table, self.total - table.baseline[new.lacks].sum())
        table, nuisance, scale = table.genes(self.genes), self.nuisance, self.scale
        shift = table.baseline - self.centre
        if new.in_matched_sets:
            set_means = totals_by(table, new.block) / np.bincount(new.block)[:, None] + table.baseline - self.mean
            nuisance = nuisance.of_new_sets(set_means, new.block, new.covariates)
        regression = factors.imputation(absent) if absent.any() else None
        weights, intercept = self._softened(factors, absent, regression)

        def scaled(chunk: Matrix, rows: Ints) -> Floats:
            values = nuisance.removed(dense(chunk) + shift, new.block[rows], new.covariates[rows])
            values *= scale
            if regression is not None:
                values[:, absent] = values[:, ~absent] @ regression @ factors.basis[absent].T
            return values

        first = Request(
            np.flatnonzero(Design(new.data.indexes["sample"]).tie_break < _ROWS_FOR_SHIFT), slice(None), scaled
        )
        (values,) = table.read_out([first], "Measuring the shift")
        calls = (values @ weights + intercept).argmax(axis=1)
        residuals = values - factors.deviation[calls]
        expected = factors.deviation + novelty.shared_shifts(residuals, calls)
        to_all_genes = ~absent / np.sqrt(np.mean(~absent))  # the genes that are there stand for those that are not

        def measure(chunk: Matrix, rows: Ints) -> Floats:
            found, height = [], max(_STRIP_VALUES // len(scale), len(intercept))
            for top in range(0, len(rows), height):
                strip = chunk[top : top + height]
                values = scaled(strip, rows[top : top + height])
                scores = values @ weights + intercept
                calls = scores.argmax(axis=1)
                values -= expected[calls]
                values *= to_all_genes
                found.append(np.column_stack([scores, novelty.of(values, calls)]))
                if len(scale) >= _LEAST_GENES_FOR_EMPTY:
                    found[-1][row_totals(abs(strip)) == 0] = np.append(np.zeros(len(intercept)), _NOVELTY_OF_EMPTY)
            return np.concatenate(found)

        (found,) = table.read_out([Request(np.arange(table.n_samples), slice(None), measure)], "Classifying")
        scores, found = found[:, :-1], found[:, -1]
        batch_shift = shift_of(residuals, factors.squared_residual)
        return Verdicts(Calls.of_log_odds(scores), found, novelty.conformal.p_values(found), batch_shift)

    def _allow_absent(self, new: NewSamples) -> None:
        names, listed = new.model_genes[new.lacks], new.lacks[self.genes]
        lack = f"The new data lacks {len(names):,} of the model's {len(new.lacks):,} genes ({listing(names)})"
        if 1 - listed.mean() < _LEAST_SHARE_PRESENT:
            raise InputError(
                f"{lack}, which leaves too few to classify by. Give both the same kind of gene id, or fit on the "
                "shared genes with `test`."
            )
        size = np.abs(self.weights).sum(axis=1)
        share = float(ratio(size[listed].sum(), size.sum()))
        notice(f"{lack}. They carry {share:.0%} of the signature's weight, and were predicted from the other genes.")

    def _softened(self, factors: FactorModel, absent: Mask, regression: Floats | None) -> tuple[Floats, Floats]:
        """Return the weights and intercept, with as much less confidence as absent genes blur the scores."""
        if regression is None:
            return self.weights, self.intercept
        in_effect = self.weights * ~absent[:, None]
        in_effect[~absent] += regression @ (factors.basis[absent].T @ self.weights[absent])
        confidence = np.clip(ratio(factors.sharpness(in_effect), factors.sharpness(self.weights)), _LEAST_CONFIDENCE, 1)
        return confidence * self.weights, confidence * self.intercept

    def variables(self, study: Study) -> list[Variables]:
        assert self.novelty is not None
        design, factors, nuisance = study.design, self.novelty.factors, self.nuisance
        weights, on_all_genes = (
            self.weights * self.scale[:, None],
            np.zeros((study.data.sizes["gene"], design.n_groups)),
        )
        on_all_genes[study.prepared.genes[self.genes]] = weights
        intercept = self.intercept - self.centre @ weights
        listed = ListedGenes(
            listed_gene=study.genes[self.genes].to_numpy(),
            listed_centre=self.centre,
            listed_scale=self.scale,
            listed_mean=self.mean,
            listed_deviation=factors.deviation,
            listed_batch_effect=nuisance.blocks[: design.n_blocks * design.has_batches] if design.block else None,
            listed_covariate_effect=nuisance.covariates if design.adjust else None,
            listed_covariate_mean=nuisance.covariate_mean if design.adjust else None,
        )
        signature = SignatureWeights(
            signature_weight=on_all_genes, signature_intercept=intercept, signature_total=self.total
        )
        return [signature, listed, *self.novelty.variables(), *filter(None, [study.training_values()])]

    @classmethod
    def stored_in(cls, model: xr.Dataset) -> Signature:
        """Read a model's signature, on its selected genes."""
        stored, listed, selected = SignatureWeights.of(model), ListedGenes.of(model), SelectedGenes.of(model).selected
        genes = positions(model.indexes["listed_gene"], model.indexes["gene"])
        weights = stored.signature_weight[genes]
        effects = listed.listed_batch_effect, listed.listed_covariate_effect, listed.listed_covariate_mean
        return cls(
            selected[selected],
            np.cumsum(selected)[genes] - 1,
            centre=listed.listed_centre,
            scale=listed.listed_scale,
            weights=weights / listed.listed_scale[:, None],
            intercept=stored.signature_intercept + listed.listed_centre @ weights,
            total=stored.signature_total,
            mean=listed.listed_mean,
            nuisance=NuisanceEffects.of(len(genes), *effects),
            novelty=Novelty.stored_in(model),
        )


def at_total(table: Table, total: float) -> Table:
    def scaled(chunk: Matrix, _: slice) -> Matrix:
        return with_stored(chunk, stored(chunk) * per_sample(chunk, ratio(total, row_totals(chunk))))

    return table.then(scaled)
