"""Which types of cell grow or shrink."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, Summary
from pcabga.results.composition import type_changes, type_shares
from pcabga.results.schema.design import Groups, Roles
from pcabga.results.schema.significance import CellCounts
from pcabga.results.wording import SIGNIFICANCE, p_text

_MOST_ROWS = 40
_FEWEST_FOR_A_TYPICAL_TYPE = 3
_METHOD = (
    "Each donor's numbers of cells were taken as centred log2 ratios, and fitted by a linear model in which a donor "
    "weighs by its precision. The median effect over the types was subtracted, and its error added (Zhou et al. 2022). "
    "P-values of the moderated t were adjusted by the method of Benjamini and Hochberg."
)
_ZHOU = (
    "Zhou H, He K, Chen J, Zhang X (2022). LinDA: linear models for differential abundance analysis of microbiome "
    "compositional data. Genome Biol 23:95."
)


def summary(result: xr.Dataset) -> Summary:
    rows = _changes(result)
    shown = rows.sort_values("p", kind="stable")[:_MOST_ROWS]
    lines = [
        [row.stratum, row.contrast, f"{row.effect:+z.2f}", f"{row.low:z.2f} to {row.high:z.2f}", p_text(row.q)]
        for row in shown.itertuples()
    ]
    parts: list[Part] = [
        "A change is measured against the typical type, since one type that grows lowers the shares of all others.",
        Listing(["type", "contrast", "log2 fold change", "95% interval", "q"], lines),
        Figure("Each dot is one donor's share of cells.", lambda ax: pl.composition(result, ax=ax)),
        DataTable("composition", lambda: rows, "Changes", "Shares are the means of the donors' shares."),
    ]
    section = Section("Which types grow or shrink?", parts, _findings(result, shown), [_METHOD], [_ZHOU])
    return Summary.of("Composition", [section])


def warnings(result: xr.Dataset) -> list[str]:
    if result.sizes["stratum"] >= _FEWEST_FOR_A_TYPICAL_TYPE:
        return []
    return ["Of two types, a rise of one cannot be told from a fall of the other, so each gets half of the change."]


def _changes(result: xr.Dataset) -> pd.DataFrame:
    changes, strata = type_changes(result), CellCounts.of(result).stratum
    index = pd.MultiIndex.from_product([strata, changes.contrast], names=["stratum", "contrast"])
    columns = {
        "effect": changes.effect,
        "low": changes.low,
        "high": changes.high,
        "p": changes.p_value,
        "q": changes.q_value,
    }
    rows = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
    return rows.join(_mean_shares(result).add_prefix("share in "), on="stratum")


def _mean_shares(result: xr.Dataset) -> pd.DataFrame:
    groups, shares = Groups.of(result), pd.DataFrame(type_shares(result), columns=CellCounts.of(result).stratum)
    return shares.groupby(groups.label).mean().loc[groups.group].T


def _findings(result: xr.Dataset, rows: pd.DataFrame) -> list[str]:
    n_donors, shares = len(np.unique(np.asarray(Roles.of(result).subject))), _mean_shares(result)
    among = f"among {counted(n_donors, 'donor')}"
    if not len(sure := rows[rows["q"] < SIGNIFICANCE]):
        return [f"None of the {result.sizes['stratum']} types clearly grows or shrinks, {among} (q < {SIGNIFICANCE})."]
    n_types = sure["stratum"].nunique()
    findings = [
        f"{n_types} of {result.sizes['stratum']} types change{'s' * (n_types == 1)}, {among} (q < {SIGNIFICANCE})."
    ]
    for stratum, contrast, effect, q in sure[["stratum", "contrast", "effect", "q"]].to_numpy()[:5]:
        of_cells = listing((f"{share:.1%} in {group}" for group, share in shares.loc[stratum].items()), 6)
        findings.append(
            f"{stratum} is {2 ** abs(effect):.1f}-fold {'up' if effect > 0 else 'down'} in {contrast} "
            f"(q = {p_text(q)}). Its share of the cells is {of_cells}."
        )
    return findings
