"""Formats that other packages add. An entry point is named for the ending of the files that it reads."""

from importlib.metadata import EntryPoint

from pcabga.data.plugins import plugins


def added_format(name: str) -> EntryPoint | None:
    return next((plugin for plugin in plugins("pcabga.formats") if name.endswith(f".{plugin.name.lstrip('.')}")), None)
