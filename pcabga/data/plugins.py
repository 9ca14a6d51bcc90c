"""What installed packages offer through entry points."""

import sys
from functools import cache
from importlib.metadata import EntryPoints, entry_points


def plugins(group: str) -> EntryPoints:
    return _found(group, tuple(sys.path))


@cache
def _found(group: str, _search_path: tuple[str, ...]) -> EntryPoints:
    """Looking through every installed package takes longer than a small analysis."""
    return entry_points(group=group)
