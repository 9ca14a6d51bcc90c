"""Formats that other packages add. An entry point is named for the ending of the files that it reads."""

from importlib.metadata import EntryPoint

import xarray as xr

from pcabga.data.admit import admit
from pcabga.data.plugins import plugins
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source


def _plugins_for(source: Source) -> list[EntryPoint]:
    return [plugin for plugin in plugins("pcabga.formats") if source.ends_in(f".{plugin.name.lstrip('.')}")]


def _read(source: Source, _: ReadOptions) -> xr.DataArray:
    return admit(_plugins_for(source)[0].load()(source.path)).transpose("gene", ...)


FORMAT = Format("a format of another package", _plugins_for, _read)
