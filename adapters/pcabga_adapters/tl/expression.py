"""Fold changes and shares of expressing cells as scanpy gives them, for which scaled values will not do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import InputError
from pcabga.data.ids import positions
from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.table import Table, above_zero, totals_by
from pcabga.data.types import Floats, Ints
from pcabga.inference.markers import contrasts_by_group
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.survey import HIGHEST_LOG_VALUE, Survey, survey_of
from pcabga.results.cube import parameters_of
from pcabga.results.markers import Markers
from pcabga.results.schema.design import Groups
from pcabga.results.schema.markers import GroupFits, NamedContrasts
from pcabga.results.schema.preprocessing import InputValues
from pcabga_adapters.tl.slots import Slots, taken

_TRACE = 1e-9  # what scanpy adds to both means, so that a gene that one group lacks has a finite fold change
_EXPRESSION_LAYER = re.compile("count|log|norm|raw|data|unscaled", re.IGNORECASE)
_CHOOSE_OTHERS = "Keep the counts or their log1p in .raw or in a layer, and choose them with `use_raw` or `layer`."


class _Unscaled(NamedTuple):
    """Values of which none is below zero."""

    name: str
    table: Table
    survey: Survey
    columns: Ints  # of the result's genes


@dataclass(frozen=True)
class Expression:
    """A result with markers, and the AnnData that they were found in."""

    result: xr.Dataset
    slots: Slots

    def log2_fold_changes(self) -> Floats:
        """Return genes x contrasts. Of log1p values, it is the ratio of the unlogged means."""
        markers, given = Markers.of(self.result), InputValues.of(self.result)
        if markers.is_log2:
            return markers.effect
        if markers.is_slope:
            return np.full(markers.effect.shape, np.nan)
        means = GroupFits.of(self.result).group_mean
        base: float | None = np.nan
        if Recipe.stored_in(self.result).logs:
            base = 2.0
        elif given.input_minimum >= 0:
            base = self._base(given.input_maximum, given.input_is_counts)
        elif values := self._unscaled:
            base = self._base(values.survey.high, values.survey.looks_like_counts)
            means = self._plain_means(values, at_one_depth=base is None)
            notice(f"The values are scaled, so fold changes are those of the groups' plain means in {values.name}.")
        if base is not None and np.isnan(base):
            notice(f"There are no fold changes of scaled values, nor of logs to an unknown base. {_CHOOSE_OTHERS}")
            return np.full(markers.effect.shape, np.nan)
        if (coefficients := NamedContrasts.of(self.result).contrast_coefficient) is not None:
            return _log2_amounts(means, base) @ coefficients.T
        contrasts, _ = contrasts_by_group(self._groups, parameters_of(self.result)["reference"])
        of_others = means @ (np.eye(means.shape[1]) - contrasts.coefficients).T
        return _log2_amounts(means, base) - _log2_amounts(of_others, base)

    def shares(self) -> tuple[Floats, Floats]:
        """Return genes x groups: the share of cells above zero in the group, and in all other groups together."""
        if (values := self._unscaled) is None:
            raise InputError(f"`pts` counts the cells above zero, which scaled values do not show. {_CHOOSE_OTHERS}")
        totals, sizes = self._totals(above_zero(values.table))
        counts = totals[values.columns]
        return counts / sizes, (counts.sum(axis=1, keepdims=True) - counts) / (sizes.sum() - sizes)

    def _base(self, highest: float, are_counts: bool) -> float | None:
        """Return the base of the log1p that the values are: None if they are no logs, and NaN if it is unknown."""
        log1p = self.slots.adata.uns.get("log1p")
        if are_counts or highest > HIGHEST_LOG_VALUE:
            return None
        is_known = log1p is not None or parameters_of(self.result)["cells"]
        return float((log1p or {}).get("base") or np.e) if is_known else np.nan

    def _plain_means(self, values: _Unscaled, at_one_depth: bool) -> Floats:
        totals, sizes = self._totals(values.table)
        depth = totals.sum(axis=0)
        return ratio(totals[values.columns], depth * sizes.sum() / depth.sum() if at_one_depth else sizes)

    def _totals(self, table: Table) -> tuple[Floats, Ints]:
        """Return genes x groups, and each group's number of rows. Those that were left out are summed apart."""
        n_groups = len(self._groups.levels)
        samples = self.slots.samples_in(self.result, parameters_of(self.result)["replicates"])
        group = taken(self._groups.codes, samples, n_groups)
        return totals_by(table, group)[:n_groups].T, np.bincount(group)[:n_groups]

    @cached_property
    def _groups(self) -> Factor:
        groups = Groups.of(self.result)
        return Factor(groups.group, Factor.of(groups.label).among(groups.group))

    @cached_property
    def _unscaled(self) -> _Unscaled | None:
        for slots in self._candidates():
            data = admit(slots.data)
            table, columns = table_of(data), positions(self.result.indexes["gene"], data.indexes["gene"])
            if (columns >= 0).all() and (survey := survey_of(table, data)).low >= 0:
                return _Unscaled(data.attrs["layer"], table, survey, columns)
        return None

    def _candidates(self) -> Iterator[Slots]:
        """Yield the analysed values, ``.raw``, the layers whose names say that they hold expression, and ``.X``."""
        yield self.slots
        adata = self.slots.adata
        if adata.raw is not None:
            yield Slots.to_read(adata, None, use_raw=True)
        for name in adata.layers:
            if name is not None and _EXPRESSION_LAYER.search(name):
                yield Slots.to_read(adata, name, use_raw=False)
        if self.slots.layer is not None and adata.X is not None:
            yield Slots.to_read(adata, None, use_raw=False)


def _log2_amounts(means: Floats, base: float | None) -> Floats:
    means = np.maximum(means, 0)
    return np.asarray(np.log2((means if base is None else np.expm1(means * np.log(base))) + _TRACE))
