"""Seurat objects, whose assays have layers that Seurat 5 may have split by sample."""

import re
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga.data.sparse import SparseValues
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions

if TYPE_CHECKING:
    from pcabga_adapters.r_objects import RValue

_SPLIT_LAYER = re.compile(r"(counts|data|scale\.data)\..+")


def is_seurat(value: RValue) -> bool:
    return {"meta.data", "assays"} <= value.attributes.keys()


def read_seurat(file: str, value: RValue, asked: str | None, options: ReadOptions) -> xr.DataArray:
    """Read the counts of the assay that is asked for, or else of the active one."""
    options.refuse_all_but(["layer", "name"], file, "a Seurat object")
    assays, name = value.attributes["assays"].items, asked or value.text("active.assay")[0]
    if name not in assays:
        raise InputError(f"{file} has no assay {name!r}. Choose one of {listing(assays, 20)} with `name`.")
    if len(assays) > 1 and asked is None:
        others = listing(other for other in assays if other != name)
        notice(f"Read the active assay of {file}, {name}. Choose another ({others}) with `name`.")
    slots = assays[name].attributes
    stored = slots["layers"].items if "layers" in slots else {k: s for k, s in slots.items() if min(s.shape, default=0)}
    ids = {key: _ids(slots, key, matrix) for key, matrix in stored.items()}
    layers = _layers({key: cells for key, (_, cells) in ids.items()})
    layer = options.chosen_layer(list(layers), file) if layers else ""
    if not layers or not all(stored[part].shape for part in layers[layer]):
        raise InputError(
            f"{file} keeps its values in another file, or in a class that needs R. In R, convert them with as.matrix()."
        )
    if options.layer is None and (unread := [key for key in layers if key != layer and key not in layers[layer]]):
        notice(f"Read the layer {layer} of {file}. Choose another ({listing(unread)}) with `layer`.")

    described = value.attributes["meta.data"].frame()
    parts: list[tuple[Any, ...]] = [(stored[part].matrix(), *ids[part]) for part in layers[layer]]
    if len(parts) > 1:
        notice(f"Joined the layers {listing(layers[layer])} of {file}.")
        parts = [_joined(parts, slots["features"].dimnames[0], described.index)]
    ((values, genes, cells),) = parts
    values = values if isinstance(values, np.ndarray) else SparseValues(values.T.tocsr(), transposed=True)
    attrs = {"layer": layer} | ({"values": "counts"} if layer.partition(".")[0] == "counts" else {})
    return labelled_table(values, frame(genes), described.loc[cells], **attrs)


def _ids(slots: dict[str, RValue], layer: str, matrix: RValue) -> list[list[str]]:
    """Return a layer's genes and cells. Seurat 5 marks them in two tables of ids by layers."""
    if "layers" not in slots:
        return matrix.dimnames
    sides = []
    for marks in (slots["features"], slots["cells"]):
        ids, layers = marks.dimnames
        sides.append(list(compress(ids, marks.vector().reshape(len(layers), -1)[layers.index(layer)])))
    return sides


def _layers(cells: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the stored layers behind each name, counts first. Those that share no cell are parts of one."""
    split: dict[str, list[str]] = {}
    for name in cells:
        if match := _SPLIT_LAYER.fullmatch(name):
            split.setdefault(match[1], []).append(name)
    whole = {name: parts for name, parts in split.items() if pd.Index([c for p in parts for c in cells[p]]).is_unique}
    layers = whole | {name: [name] for name in cells}
    return {name: layers[name] for name in sorted(layers, key=lambda name: (name != "counts", "counts" not in name))}


def _joined(parts: list[Any], genes: list[str], cells: pd.Index[str]) -> tuple[Any, list[str], list[str]]:
    """A gene that one part lacks is zero in its cells, as it is after JoinLayers."""
    from scipy import sparse

    listed = pd.Index(genes).intersection(list({gene for _, own, _ in parts for gene in own}), sort=False)
    blocks = []
    for values, own, _ in parts:
        block = sparse.csc_array(values)
        rows = listed.get_indexer(own).astype(block.indices.dtype)[block.indices]
        blocks.append(sparse.csc_array((block.data, rows, block.indptr), (len(listed), block.shape[1])))
    order = pd.Index([cell for _, _, own in parts for cell in own]).get_indexer(cells)
    return sparse.hstack(blocks, format="csc")[:, order[order >= 0]], list(listed), list(cells[order >= 0])
