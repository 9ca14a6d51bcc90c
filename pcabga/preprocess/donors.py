"""Donors as samples: a table of summed counts for each type of cell, and a table of how many cells each type has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import as_text, with_unique_ids
from pcabga.data.labels import Factor, Keep, annotation_names, combined, factor, sample_annotations
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga.design.formula import Variable
from pcabga.design.subjects import subject_names, subject_of_cells
from pcabga.preprocess.pooling import annotated_cells, gene_labels, pooled, summed_counts

COMPOSITION = "composition"
LEAST_CELLS = 10  # a sum of fewer is mostly sampling noise

_ROLES = ("groups", "outcome", "time", "event", "subject", "block", "hold_out")
_MOST_SAMPLES_OF_A_DONOR = 100


@dataclass(frozen=True)
class Donors:
    """A sample is the cells of one donor that share their group, their block and all else that the design names."""

    cells: xr.DataArray
    types: Factor
    by: list[str]
    subject: str
    splits: list[str]  # the annotations that may differ between a donor's samples
    roles: dict[str, Any]  # those of the design, now all given by name

    @classmethod
    def of(cls, data: Any, by: str | Sequence[str], options: Mapping[str, Any]) -> Self:
        if options.get("replicates") is not None or options["subject"] is False:
            raise InputError("With `by`, the samples are the donors. Leave out `replicates` and `subject=False`.")
        cells, roles = _with_named_roles(admit(data), options)
        if "groups" in roles and not _named_in(cells, [roles["groups"]]):
            factor(cells, roles["groups"], "`groups`")  # which lists the annotations that there are
        adjust = np.atleast_1d(options["adjust"] or []).tolist()
        splits = _named_in(cells, [*(value for role, value in roles.items() if role != "subject"), *adjust])
        subject = _donor_annotation(cells, roles, _named_in(cells, [by, roles.get("groups", [])]))
        donors = cls._of(cells, by, subject, splits, roles | {"subject": subject}, options["keep"])
        if not 2 <= (n_types := len(donors.types.levels)) <= MAX_GROUPS:
            raise InputError(
                f"`by` has {counted(n_types, 'value')} ({listing(donors.types.levels, 3)}), and needs 2 to "
                f"{MAX_GROUPS:,}. Pass the annotation of the cell types."
            )
        return donors

    @classmethod
    def like(cls, parameters: Mapping[str, Any], data: Any, groups: Any = None, keep: Keep | None = None) -> Self:
        """Pool new cells as a model's were, from its `parameters`. Cells of types that it never saw are left out."""
        cells, roles = _with_named_roles(admit(data), {"groups": groups})
        subject = next(
            iter(annotation_names(cells, parameters["subject"]) or subject_names(sample_annotations(cells))), ""
        )
        if not subject:
            notice(f"The new cells have no {parameters['subject']}, so all were taken to come from one donor.")
        donor = factor(cells, subject, "").values if subject else np.full(cells.sizes["sample"], "new")
        cells = cells.assign_coords({parameters["subject"]: ("sample", donor)})
        splits = _named_in(cells, [*roles.values(), *parameters["splits"]])
        new = cls._of(cells, parameters["by"], parameters["subject"], splits, roles, keep)
        known = np.array(parameters["types"])
        types = Factor(known, new.types.among(known))
        if (types.codes < 0).all():
            raise InputError(
                f"None of the new cells' types ({listing(new.types.levels)}) is one of the model's ({listing(known)}). "
                "Name them alike, as with `pcabga.tl.transfer_labels`."
            )
        if len(others := new.types.subset(types.codes < 0).levels):
            notice(f"The model knows no cells of {listing(others)}, so those were left out.")
        return replace(new, types=types)

    @classmethod
    def _of(
        cls,
        cells: xr.DataArray,
        by: str | Sequence[str],
        subject: str,
        splits: list[str],
        roles: dict[str, Any],
        keep: Keep | None,
    ) -> Self:
        factor(cells, by, "`by`")
        names = annotation_names(cells, by)
        if not names:
            raise InputError("`by` takes the name of the annotation that holds the cell types.")
        cells = annotated_cells(admit(cells, keep=keep), [subject, *names], "`subject`")
        return cls(cells, factor(cells, names, "`by`"), names, subject, splits, roles)

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "by": self.by,
            "subject": self.subject,
            "splits": self.splits,
            "types": self.types.levels.tolist(),
            "named_by": list(self._splitting),
        }

    @property
    def group_names(self) -> list[str]:
        return _named_in(self.cells, [self.roles.get("groups", [])])

    @cached_property
    def _splitting(self) -> dict[str, Ints]:
        """The codes of the donors, and of those annotations that do differ within some donor."""
        donor = factor(self.cells, self.subject, "").codes
        found = {self.subject: donor}
        for name in self.splits:
            codes = pd.factorize(self.cells[name].data)[0]
            if (most := np.bincount(donor[combined(donor, codes)[1]]).max()) > _MOST_SAMPLES_OF_A_DONOR:
                raise InputError(
                    f"{name} has {most:,} values among the cells of one donor. With `by`, the samples are the donors, "
                    "so it must describe a donor or a library."
                )
            if most > 1:
                found[name] = factor(self.cells, name, "").codes
        return found

    @cached_property
    def sample(self) -> Ints:
        """Each cell's sample."""
        return combined(*self._splitting.values())[0]

    @cached_property
    def composition(self) -> xr.DataArray:
        """The number of cells of each type, which stands where a gene would."""
        counts = np.zeros((self.sample.max() + 1, len(self.types.levels) + 1))
        np.add.at(counts, (self.sample, self.types.codes), 1)
        table = pooled(self.cells, self.sample, list(self._splitting), counts[:, :-1])
        return with_unique_ids(table.assign_coords(gene=self.types.levels).assign_attrs(values="counts"))

    def tables(self) -> dict[str, xr.DataArray]:
        """Return the sums of each type, for the samples that have enough of its cells, and the composition."""
        if COMPOSITION in (names := as_text(self.types.levels).tolist()):
            raise InputError(f"A type of cell is called {COMPOSITION!r}, as the table of all types is. Rename it.")
        pool, first = combined(self.types.codes, self.sample)
        sums, sizes, tables = summed_counts(self.cells, pool), np.bincount(pool), {}
        for code, name in enumerate(names):
            if len(own := np.flatnonzero((self.types.codes[first] == code) & (sizes >= LEAST_CELLS))):
                samples = self.composition.isel(sample=self.sample[first[own]], gene=0, drop=True)
                table = xr.DataArray(sums[own], samples.coords, ("sample", "gene"), attrs={"values": "counts"})
                tables[name] = table.assign_coords(gene_labels(self.cells))
        return tables | {COMPOSITION: self.composition}


def _with_named_roles(cells: xr.DataArray, options: Mapping[str, Any]) -> tuple[xr.DataArray, dict[str, Any]]:
    """Make an annotation of any role that was given as one value a cell, and of a subject that crosses several."""
    roles = {role: options[role] for role in _ROLES if options.get(role) is not None}
    for role, given in roles.items():
        n_names = len(annotation_names(cells, given))
        if not isinstance(given, str) and (not n_names or (n_names > 1 and role == "subject")):
            cells, roles[role] = cells.assign_coords({role: ("sample", factor(cells, given, f"`{role}`").values)}), role
    return cells, roles


def _named_in(cells: xr.DataArray, given: Sequence[str | Sequence[str]]) -> list[str]:
    """Return the annotations that some options name, as in ``C(dose)`` or ``status=2``, and that the cells have."""
    words = [word for each in given for word in ([each] if isinstance(each, str) else each)]
    plain = [word if word in cells.coords else Variable.of(word.partition("=")[0]).annotation for word in words]
    return list(dict.fromkeys(name for word in plain for name in annotation_names(cells, word)))


def _donor_annotation(cells: xr.DataArray, roles: Mapping[str, Any], taken: Sequence[str]) -> str:
    if "subject" in roles:
        factor(cells, roles["subject"], "`subject`")
        return annotation_names(cells, roles["subject"])[0]
    if found := subject_of_cells(cells, taken):
        return found[0]
    raise InputError(
        "With `by`, the samples are the donors, and no annotation has a usual name for them. Name it as `subject`."
    )
