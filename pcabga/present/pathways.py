"""Which gene sets go up and down in each group, as a subsection of the markers."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import listing
from pcabga.present.heat_map import HeatCells, HeatMap
from pcabga.present.parts import DataTable, Listing, Part, Section
from pcabga.results.cube import method_of
from pcabga.results.markers import Markers
from pcabga.results.schema.markers import GeneSetTests
from pcabga.results.wording import SIGNIFICANCE, p_text

_MOST_GROUPS_IN_A_FINDING = 6
_MOST_ROWS = 60
_SETS_DRAWN, _CONTRASTS_DRAWN = 20, 40
_STATISTICS = ("t", "p", "q")

METHOD = (
    "Gene sets were tested against all other genes on the moderated t, allowing for each set's own correlation, and "
    "for at least 0.01 (Wu and Smyth 2012). P-values were adjusted over all sets and contrasts."
)
REFERENCE = (
    "Wu D and Smyth GK (2012). Camera: a competitive gene set test accounting for inter-gene correlation. "
    "Nucleic Acids Research 40:e133."
)


def section(result: xr.Dataset, markers: Markers) -> Section | None:
    if not GeneSetTests.is_in(result) or np.isnan(GeneSetTests.of(result).gene_set_t).all():
        return None
    rows = table(result)
    distinct = rows[rows[markers.kind].isin(markers.names[markers.distinct])]
    found = distinct[distinct["q"] < SIGNIFICANCE]
    by = ["stratum", markers.kind] if "stratum" in rows else [markers.kind]
    parts: list[Part] = [_leading_sets(found, by)] if len(found) else []
    caption = f"The gene sets with the most evidence. A dot marks q < {SIGNIFICANCE}."
    note = "Each set against all other genes. Judge by q."
    parts += [
        HeatMap(caption, partial(_strongest, distinct, by)),
        DataTable("gene_sets", lambda: rows, "Gene sets", note, lambda _: _for_reading(distinct, markers)),
    ]
    return Section(
        "Which pathways?", parts, [_finding(found, by, markers)], method_of(result, "gene_sets", [METHOD]), [REFERENCE]
    )


def table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each test, the surest first."""
    tests = result[[f"gene_set_{name}" for name in ("size", *_STATISTICS)]].to_dataframe().reset_index()
    tests = tests.rename(columns=lambda name: name.removeprefix("gene_set_")).dropna(subset="t")
    tests["size"] = tests["size"].astype(int)
    tests["direction"] = np.where(tests["t"] > 0, "up", "down")
    columns = [
        name
        for name in ("stratum", "group", "contrast", "gene_set", "size", "direction", *_STATISTICS)
        if name in tests
    ]
    return tests[columns].sort_values("t", key=abs, ascending=False, kind="stable")


def _for_reading(rows: pd.DataFrame, markers: Markers) -> pd.DataFrame:
    rows = rows.rename(columns={markers.kind: "contrast", "size": "genes"})
    return rows.assign(contrast=rows["contrast"].map(markers.titles))[["gene_set", *rows.columns.drop("gene_set")]]


def _strongest(rows: pd.DataFrame, by: list[str]) -> HeatCells:
    """Let each contrast in turn add its surest set."""
    turn = rows.groupby(by).cumcount()
    sets = rows["gene_set"].iloc[np.argsort(turn, kind="stable")].unique()[:_SETS_DRAWN]
    wide = rows.pivot(index="gene_set", columns=by, values=["t", "q"]).sort_index(axis=1).loc[sets]
    t = wide["t"].iloc[:, :_CONTRASTS_DRAWN]
    t = t.iloc[np.argsort(-t.mean(axis=1), kind="stable")]
    marked = wide["q"].loc[t.index, t.columns].to_numpy() < SIGNIFICANCE
    names = [": ".join(map(str, place)) for place in t.columns.to_frame().itertuples(index=False)]
    return HeatCells(t.set_axis(names, axis=1), "t of the set: above zero is up", marked)


def _leading_sets(found: pd.DataFrame, by: list[str]) -> Listing:
    """The first few of each direction, for each value of ``by``."""
    leading = found.groupby([*by, "direction"]).head(3)
    leading = leading.sort_values([*by, "direction"], ascending=[*[True] * len(by), False], kind="stable")
    rows = leading.assign(q=leading["q"].map(p_text))[[*by, "direction", "gene_set", "size", "q"]]
    return Listing([*by, "direction", "gene set", "genes", "q"], rows.head(_MOST_ROWS).to_numpy().tolist())


def _finding(found: pd.DataFrame, by: list[str], markers: Markers) -> str:
    if found.empty:
        return "No gene set stands out at a false discovery rate of 5%, given how its genes rise and fall together."
    clauses = []
    for place, sets in list(found.groupby(by))[:_MOST_GROUPS_IN_A_FINDING]:
        firsts = sets.drop_duplicates("direction").itertuples()
        clauses.append(
            f"in {' '.join(map(str, place))}, {' and '.join(f'{row.gene_set} is {row.direction}' for row in firsts)}"
        )
    if len(by) == 1 and (
        without := [name for name in markers.names[markers.distinct] if name not in set(found[by[0]])]
    ):
        clauses.append(f"none stands out in {listing(without)}")
    against = f", against {markers.against(markers.distinct[0])}" if markers.groups else ""
    return f"The leading gene sets{against}: {'; '.join(clauses)}."
