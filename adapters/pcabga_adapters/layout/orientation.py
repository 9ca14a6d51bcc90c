"""Whether a table's rows are its genes or its samples."""

import math
from collections.abc import Callable, Sequence

from pcabga.data.ids import match_ids
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga_adapters.layout.row_ids import repeats
from pcabga_adapters.layout.titles import GENE, LABEL, OF_A_SAMPLE, SAMPLE
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

SHORT_TABLE = 100  # rows; as many samples are common, and as few genes are not


def has_samples_in_rows(
    name: str,
    row_ids: Sequence[str],
    titles: Sequence[str],
    options: ReadOptions,
    own_sign: str | None = None,
    say: Callable[[str], None] = notice,
) -> bool:
    """By the user's word, the sample sheets, the groups, another table's genes, or a sign in the table itself.

    The ids are those of the first rows, and the titles are those of every other column.
    """
    if options.samples_in_rows is not None:
        return options.samples_in_rows
    # Both are listed where a table carries some of its sheet's columns.
    across, down = _share_listed(titles, options), _share_listed(row_ids, options)
    if across and across >= down:
        return False
    if down:
        reason = "the sample sheet lists them"
    elif any(title_among(group, row_ids) for group in options.groups):
        return False
    elif named := [title for group in options.groups if (title := title_among(group, titles))]:
        reason = f"the groups are in its column {named[0]}"
    elif 2 * sum(title in options.known_genes and not title.isdigit() for title in titles) > len(titles):
        reason = "its columns are the genes of the other table"
    elif own_sign is not None:
        reason = own_sign
    else:
        return False
    say(f"Read the rows of {name} as samples, since {reason}. If they are genes, pass `samples_in_rows=False`.")
    return True


def are_listed(ids: Sequence[str], options: ReadOptions) -> bool:
    return _share_listed(ids, options) > 0


def _share_listed(ids: Sequence[str], options: ReadOptions) -> float:
    """Only a column of a sheet that has much in common with the ids counts. Numbers meet by chance, so need more."""
    size = max if all(map(str.isdigit, ids)) else min
    matched = ((match_ids(ids, column).n_matched, len(column)) for column in options.listed)
    shares = (n / len(ids) for n, length in matched if min(length, len(ids)) > 1 and 2 * n >= size(len(ids), length))
    return max(shares, default=0)


def sign_of_samples_in_rows(grid: Grid, header: Header, ids: int | None, others: list[int]) -> str | None:
    """A column of labels, or ids that are titled as samples.

    Genes have classes too. But they outnumber the columns, and in a short table their annotations come first.
    """
    titles, cells = header.titles, header.columns
    id_title = "" if ids is None else titles[ids]
    if GENE.fullmatch(id_title) or (ids is not None and any(map(LABEL.fullmatch, cells[ids]))):
        return None
    n_rows = math.inf if grid.later_blocks else grid.text.count(b"\n")
    is_wide, of_samples = len(others) > n_rows, SAMPLE.fullmatch(id_title) or OF_A_SAMPLE.fullmatch(id_title)
    labels = [i for i in others if LABEL.fullmatch(titles[i]) and repeats(cells[i])]
    if labels and (is_wide or of_samples or ids is None or (labels[-1] == others[-1] and n_rows <= SHORT_TABLE)):
        return f"its column {titles[labels[0]]} holds labels"
    return f"its ids are titled {id_title}" if of_samples and is_wide else None
