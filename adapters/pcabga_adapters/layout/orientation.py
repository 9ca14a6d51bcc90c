"""Whether a table's rows are its genes or its samples."""

from collections.abc import Sequence

from pcabga.data.ids import match_ids
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga_adapters.options import ReadOptions


def has_samples_in_rows(
    name: str, row_ids: Sequence[str], titles: Sequence[str], options: ReadOptions, label_column: str | None = None
) -> bool:
    """By the user's word, the sample sheets, the groups, or a column of labels, in that order.

    The ids are those of the first rows, and the titles are those of every other column.
    """
    if options.samples_in_rows is not None:
        return options.samples_in_rows
    if options.listed and share_listed(titles, options) >= 0.5:
        return False
    if options.listed and share_listed(row_ids, options) >= 0.5 and not all(map(str.isdigit, row_ids)):
        reason = "the sample sheet lists them"
    elif any(title_among(group, row_ids) for group in options.groups):
        return False
    elif named := [title for group in options.groups if (title := title_among(group, titles))]:
        reason = f"the groups are in its column {named[0]}"
    elif label_column is not None:
        reason = f"its column {label_column} holds labels"
    else:
        return False
    notice(f"Read the rows of {name} as samples, since {reason}. If they are genes, pass `samples_in_rows=False`.")
    return True


def share_listed(ids: Sequence[str], options: ReadOptions) -> float:
    """The most that one column of a sheet has in common with the ids, as a share of the shorter of the two."""
    columns = (column for column in options.listed if len(column) > 1)
    return max((match_ids(ids, c).n_matched / max(min(len(ids), len(c)), 1) for c in columns), default=0.0)
