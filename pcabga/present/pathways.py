"""Which gene sets go up and down in each group, as a subsection of the markers."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import listing
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.results.markers import Markers
from pcabga.results.schema.markers import GeneSetTests
from pcabga.results.wording import SIGNIFICANCE, p_text

_MOST_GROUPS_IN_A_FINDING = 6
_MOST_ROWS = 60
_STATISTICS = ("t", "p", "q", "strict_q")

METHOD = (
    "Gene sets were tested against all other genes on the moderated t, allowing for a correlation of 0.01 among a "
    "set's genes (Wu and Smyth 2012), with p-values adjusted across sets. A set was said to stand out only if it "
    "also did so against its own variance in the residuals, moderated across sets (the strict q)."
)
REFERENCE = (
    "Wu D and Smyth GK (2012). Camera: a competitive gene set test accounting for inter-gene correlation. "
    "Nucleic Acids Research 40:e133."
)


def section(result: xr.Dataset, markers: Markers) -> Section | None:
    if not GeneSetTests.is_in(result) or result["gene_set_t"].isnull().all():
        return None
    rows = table(result)
    distinct = rows[rows["group"].isin(markers.groups[markers.distinct])]
    found = distinct[distinct["strict_q"] < SIGNIFICANCE]
    by = ["stratum", "group"] if "stratum" in rows else ["group"]
    parts: list[Part] = [_leading_sets(found, by)] if len(found) else []
    caption = f"The gene sets with the most evidence. A dot marks strict q < {SIGNIFICANCE}."
    parts += [
        Figure(caption, lambda ax: pl.gene_sets(result, ax=ax), 5.2),
        DataTable(
            "gene_sets",
            lambda: rows,
            "Gene sets",
            "Each set against all other genes. Judge by strict_q.",
            lambda _: distinct,
        ),
    ]
    return Section("Which pathways?", parts, [_finding(found, by, markers)], [METHOD], [REFERENCE])


def table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each test, the surest first."""
    tests = result[[f"gene_set_{name}" for name in ("size", *_STATISTICS)]].to_dataframe().reset_index()
    tests = tests.rename(columns=lambda name: name.removeprefix("gene_set_")).dropna(subset="t")
    tests["size"] = tests["size"].astype(int)
    tests["direction"] = np.where(tests["t"] > 0, "up", "down")
    columns = [name for name in ("stratum", "group", "gene_set", "size", "direction", *_STATISTICS) if name in tests]
    return tests[columns].sort_values("t", key=abs, ascending=False, kind="stable")


def _leading_sets(found: pd.DataFrame, by: list[str]) -> Listing:
    """The first few of each direction, for each value of ``by``."""
    leading = found.groupby([*by, "direction"]).head(3)
    leading = leading.sort_values([*by, "direction"], ascending=[*[True] * len(by), False], kind="stable")
    rows = leading.assign(q=leading["strict_q"].map(p_text))[[*by, "direction", "gene_set", "size", "q"]]
    return Listing([*by, "direction", "gene set", "genes", "strict q"], rows.head(_MOST_ROWS).to_numpy().tolist())


def _finding(found: pd.DataFrame, by: list[str], markers: Markers) -> str:
    if found.empty:
        return "No gene set stands out at a false discovery rate of 5%, given how its genes rise and fall together."
    clauses = []
    for place, sets in list(found.groupby(by))[:_MOST_GROUPS_IN_A_FINDING]:
        firsts = sets.drop_duplicates("direction").itertuples()
        clauses.append(
            f"in {' '.join(map(str, place))}, {' and '.join(f'{row.gene_set} is {row.direction}' for row in firsts)}"
        )
    if by == ["group"] and (without := [g for g in markers.groups[markers.distinct] if g not in set(found["group"])]):
        clauses.append(f"none stands out in {listing(without)}")
    return f"The leading gene sets, against {markers.against(markers.distinct[0])}: {'; '.join(clauses)}."
