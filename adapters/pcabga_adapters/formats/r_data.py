"""R's .rds and .rda files: matrices, data frames, and the containers of Bioconductor and Seurat."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import aligned_to_samples, as_text
from pcabga.data.labels import sample_annotations, title_among
from pcabga.data.notices import notice
from pcabga.data.sparse import SparseValues
from pcabga_adapters.formats.seurat import is_seurat, read_seurat
from pcabga_adapters.labelled import NotATable, annotated, counted_off, frame, labelled_table
from pcabga_adapters.layout.columns import OPTIONS, read_columns
from pcabga_adapters.layout.matrix import sorted_out
from pcabga_adapters.layout.orientation import has_samples_in_rows
from pcabga_adapters.layout.titles import describes_samples
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

if TYPE_CHECKING:
    from pcabga_adapters.r_objects import RValue

_MAIN_ASSAYS = ("counts", "exprs", "E")
_MOST_SAMPLES_IN_A_SHEET = 100  # a longer frame may be a table although most of its columns are text


class _Container(NamedTuple):
    assays: dict[str, RValue]
    genes: RValue | None = None
    samples: RValue | None = None


def is_r_file(source: Source) -> bool:
    return source.ends_in(".rds", ".rda", ".rdata")


def sheet_grids(source: Source) -> list[Grid]:
    """Each data frame in the file, for use as a sample sheet."""
    with _unknown_layout_reported(source.name):
        frames = {name: value.frame() for name, value in _objects(source).items() if value.is_frame}
    if not frames:
        raise InputError(f"{source.name} holds no data frame to use as a sample sheet.")
    return [_as_grid(table, f"{source.name} ({name})" if name else source.name) for name, table in frames.items()]


def _objects(source: Source) -> dict[str, RValue]:
    from pcabga_adapters.r_objects import RValue

    return dict(_members(RValue.in_file(source.path), ""))


def _members(value: RValue, name: str) -> Iterator[tuple[str, RValue]]:
    """Everything in a workspace or in plain lists, by its name in R: ``study$counts``."""
    if value.type in ("LIST", "VEC") and not value.classes and (value.type == "LIST" or not _container(value)):
        for key, member in value.items.items():
            yield from _members(member, f"{name}${key}" if name else key)
    else:
        yield name, value


def _container(value: RValue) -> _Container | None:
    slots = value.attributes
    if "assayData" in slots:  # ExpressionSet
        genes, samples = (
            slots[key].attributes.get("data") if key in slots else None for key in ("featureData", "phenoData")
        )
        return _Container(slots["assayData"].items, genes, samples)
    if "colData" in slots and "assays" in slots:  # SummarizedExperiment, and the classes that extend it
        listed = slots["assays"].attributes.get("data") or slots["assays"].items[".->data"]
        ranges = slots["rowRanges"].attributes if "rowRanges" in slots else {}
        return _Container(listed.items, ranges.get("elementMetadata") or slots.get("elementMetadata"), slots["colData"])
    if is_seurat(value):
        return _Container({}, None, slots["meta.data"])
    members = value.items if value.type == "VEC" and not value.is_frame else {}
    shapes = {members[name].shape for name in _MAIN_ASSAYS if name in members} - {()}
    if shapes and (value.classes or not {"countsFromAbundance", "stat"}.isdisjoint(members)):
        # The lists of edgeR, limma, tximport and Rsubread.
        genes = members.get("genes") or members.get("annotation")
        assays = {name: member for name, member in members.items() if member.shape in shapes}
        return _Container(assays, genes, members.get("samples") or members.get("targets"))
    return None


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    with _unknown_layout_reported(source.name):
        objects = _objects(source)
        frames = {name: value.frame() for name, value in objects.items() if value.is_frame}
        asked, assay = _object_and_assay(options.name, objects)
        name = _chosen(source.name, objects, frames, asked)
        factors = _factors_beside(name, objects)
        if name in frames:
            named = title_among(options.groups[0], factors) if options.groups else None
            if named and options.samples_in_rows is None and len(factors[named]) == len(frames[name]):
                options = replace(options, samples_in_rows=len(frames[name]) != frames[name].shape[1] or None)
            grid = _as_grid(frames.pop(name), source.name)
            data = read_columns(grid, Header(grid.head[0], grid.head[0].cells, grid.head[1:]), options)
        elif is_seurat(objects[name]):
            data = read_seurat(source.name, objects[name], assay, options)
        elif container := _container(objects[name]):
            data = _from_container(source.name, objects[name], container, options)
        else:
            data = _from_matrix(source.name, objects[name], options)
    return _with_annotations_beside(data, frames, factors, source.name)


@contextmanager
def _unknown_layout_reported(file: str) -> Iterator[None]:
    """The file has been parsed whole by now. But a class may keep its parts otherwise than the versions we know."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{file} holds an object whose layout pcabga does not know ({error!r}). In R, save its values as a matrix, "
            "and its sample annotations as a data frame."
        ) from error


def _object_and_assay(asked: str | None, objects: dict[str, RValue]) -> tuple[str | None, str | None]:
    """A name that is no object's may be that of a Seurat object's assay: ``RNA``, or ``pbmc$RNA``."""
    seurats = [name for name, value in objects.items() if is_seurat(value)]
    if asked is None or not seurats or any(f"${name}".endswith(f"${asked}") for name in objects):
        return asked, None
    name, _, assay = asked.rpartition("$")
    if not name and len(seurats) > 1:
        raise InputError(
            f"Say whose assay {asked} is: pass one of {listing(f'{n}${asked}' for n in seurats)} as `name`."
        )
    return name or seurats[0] or None, assay


def _chosen(file: str, objects: dict[str, RValue], frames: dict[str, pd.DataFrame], asked: str | None) -> str:
    candidates = [name for name, value in objects.items() if value.shape or value.is_frame or _container(value)]
    if named := [name for name in candidates if asked == name] or [n for n in candidates if n.endswith(f"${asked}")]:
        tables = named
    else:
        columns = {name: set(map(str, frames.get(name, _column_names(objects[name])))) for name in candidates}
        tables = [name for name in candidates if name not in frames or _holds_measurements(name, frames[name], columns)]
    if not tables:
        found = "a data frame of annotations, but no" if frames else "no"
        raise (NotATable if frames else InputError)(
            f"{file} holds {found} numeric matrix, data frame of measurements, or container of Bioconductor or Seurat. "
            "Save the expression values from R as one of those."
        )
    if len(tables) > 1 or (asked is not None and not named):
        if tables == [""]:
            raise InputError(f"{file} holds one table, which has no name. Leave out `name`.")
        raise InputError(f"{file} holds these tables: {listing(tables, 20)}. Choose one with `name`.")
    return tables[0]


def _column_names(value: RValue) -> list[str]:
    if is_seurat(value):
        return value.attributes["meta.data"].text("row.names")
    assays = container.assays.values() if (container := _container(value)) else [value]
    return next((assay.dimnames[1] for assay in assays if assay.shape), [])


def _holds_measurements(name: str, table: pd.DataFrame, columns: dict[str, set[str]]) -> bool:
    """A phenotype sheet has mostly text, or lists the columns of another table."""
    others = [titles for other, titles in columns.items() if other != name]
    if any(_column_that_lists(titles, table) is not None for titles in others):
        return False
    n_numeric = table.select_dtypes("number").shape[1]
    if len(table) <= _MOST_SAMPLES_IN_A_SHEET and describes_samples(["", *map(str, table)], n_numeric):
        return False
    return n_numeric > 1 and (2 * n_numeric > table.shape[1] or len(table) > _MOST_SAMPLES_IN_A_SHEET)


def _column_that_lists(samples: set[str], table: pd.DataFrame) -> pd.Index[Any] | None:
    """The row names or the text column that holds most of the samples. Row numbers name none."""
    columns = (
        pd.Index(as_text(ids))
        for ids in (table.index, *(c for _, c in table.select_dtypes([object, "string"]).items()))
    )
    lists = (
        ids
        for ids in columns
        if 2 * len(samples.intersection(ids)) > len(samples) and not "".join(map(str, ids)).isdigit()
    )
    return next(lists, None)


def _as_grid(table: pd.DataFrame, name: str) -> Grid:
    """As R's write.csv would write it, so that it is read as any other table is."""
    import pyarrow as pa
    import pyarrow.csv

    columns = [pa.array(as_text(table.index)), *(pa.array(column, from_pandas=True) for _, column in table.items())]
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns, ["", *map(str, table)]), text)
    return Grid(name, text.getvalue().to_pybytes(), separator=",")


def _from_container(file: str, value: RValue, container: _Container, options: ReadOptions) -> xr.DataArray:
    options.refuse_all_but(["layer", "name"], file, f"an R {(value.classes or ['list'])[0]}")
    assays = {name: assay for name, assay in container.assays.items() if assay.is_frame or min(assay.shape, default=0)}
    if not assays:
        raise InputError(
            f"{file} keeps its values in another file, or in a class that needs R. In R, convert them with as.matrix()."
        )
    layer = options.chosen_layer(sorted(assays, key=lambda name: name not in _MAIN_ASSAYS), file)
    if len(assays) > 1 and options.layer is None:
        others = listing(name for name in assays if name != layer)
        notice(f"Read the assay {layer} of {file}. Choose another ({others}) with `layer`.")
    values, rows, columns = _assay(assays[layer])
    genes = _annotations(container.genes, _gene_names(value) or rows, values.shape[0])
    samples = _annotations(container.samples, columns, values.shape[1])
    attrs = {"layer": layer} | ({"values": "counts"} if layer == "counts" else {})
    is_plain = options.layer is None and layer == "counts" and isinstance(values, np.ndarray)
    return labelled_table(_held(values), genes, samples, _lengths(value, assays) if is_plain else None, **attrs)


def _lengths(value: RValue, assays: dict[str, RValue]) -> Any:
    """Return the lengths that tximport, tximeta or DESeq2 keep beside counts which are not yet corrected for them."""
    made = value.attributes.get("metadata", value).items.get("countsFromAbundance")
    lengths = assays.get("length" if made is not None and list(made.vector()) == ["no"] else "avgTxLength")
    return None if lengths is None else _assay(lengths)[0]


def _assay(assay: RValue) -> tuple[Any, list[str], list[str]]:
    """Its values, and the names of its rows and columns. A data frame may stand in for a matrix."""
    if not assay.is_frame:
        return assay.matrix(), assay.dimnames[0], assay.dimnames[1]
    table = assay.frame()
    return table.to_numpy(dtype=float), list(table.index), list(table.columns)


def _gene_names(value: RValue) -> list[str]:
    """A SummarizedExperiment keeps them beside the matrix, which may have none, or stale ones."""
    slots = value.attributes
    if "rowRanges" in slots:
        parts = slots["rowRanges"].attributes
        return next((parts[key].text("NAMES") for key in ("partitioning", "ranges") if key in parts), [])
    return value.text("NAMES")


def _annotations(described: RValue | None, ids: list[str], length: int) -> pd.DataFrame:
    """A container holds its annotations in the order of the matrix."""
    table = described.frame() if described is not None and described.is_frame else frame([])
    if len(table) != length:
        return frame(ids or counted_off(length))
    return table.set_axis(ids or (list(table.index) if table.index.dtype.kind == "O" else counted_off(length)))


def _from_matrix(file: str, value: RValue, options: ReadOptions) -> xr.DataArray:
    options.refuse_all_but(["samples_in_rows", "annotations", "name"], file, "an R matrix")
    values, rows, columns = _assay(value)
    rows, columns = rows or counted_off(values.shape[0]), columns or counted_off(values.shape[1])
    if has_samples_in_rows(file, rows, columns, options):
        values, rows, columns = values.T, columns, rows
    if isinstance(values, np.ndarray):
        return sorted_out(file, values, frame(rows), frame(columns), options)
    options.refuse_all_but(["samples_in_rows", "name"], file, "a sparse R matrix")
    return labelled_table(_held(values), frame(rows), frame(columns))


def _held(values: np.ndarray) -> np.ndarray | SparseValues:
    return values if isinstance(values, np.ndarray) else SparseValues(values.T.tocsr(), transposed=True)


def _factors_beside(name: str, objects: dict[str, RValue]) -> dict[str, np.ndarray]:
    """Those in the same list as the table, or in the same workspace."""
    beside = {key: value for key, value in objects.items() if key.rpartition("$")[0] == name.rpartition("$")[0]}
    return {key.rpartition("$")[2]: value.vector() for key, value in beside.items() if "factor" in value.classes}


def _with_annotations_beside(
    data: xr.DataArray, frames: dict[str, pd.DataFrame], factors: dict[str, np.ndarray], file: str
) -> xr.DataArray:
    samples, own = set(as_text(data["sample"].values)), sample_annotations(data)
    for name, table in frames.items():
        if (ids := _column_that_lists(samples, table)) is not None:
            notice(f"Took sample annotations from {name} in {file}.")
            new = table.drop(columns=own, errors="ignore").set_axis(ids)
            data = annotated(data, aligned_to_samples(new, data, name), "sample") if new.shape[1] else data
    fitting = {name: labels for name, labels in factors.items() if len(labels) == len(samples) and name not in own}
    if fitting:
        notice(f"Took the factor {listing(fitting)} in {file} as the samples' labels, in their order.")
    return annotated(data, pd.DataFrame(fitting), "sample")


FORMAT = Format("an R data file", is_r_file, _read, {*OPTIONS, "name"} - {"decimal"})
