"""10x Genomics' feature-barcode matrices, from Cell Ranger or STARsolo: a folder of three files, or one HDF5 file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.notices import notice
from pcabga.data.sparse import SparseValues
from pcabga_adapters.labelled import damage_reported, frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.decoding import opened, unpacked_name

_MATRIX_ENDING = re.compile(r"[^._]*\.mtx$")
_MOST_STORED_VALUES = 2**32
_GENE_EXPRESSION = "Gene Expression"


def _matrices(source: Source) -> list[Path]:
    """In a folder, the nearest ones. Cell Ranger's own folder has them with and without the empty droplets."""
    if not source.path.is_dir():
        return [source.path] if source.ends_in(".mtx") else []
    by_depth = (sorted(source.path.glob(f"{'*/' * depth}[!.]*.mtx*")) for depth in range(3))
    return next(filter(None, by_depth), [])


def _read_files(source: Source, options: ReadOptions) -> xr.DataArray:
    from scipy import io

    matrices = _matrices(source)
    names = {str(path.relative_to(source.path)): path for path in matrices} if source.path.is_dir() else {}
    path = names[_chosen(list(names), source, options)] if names else source.path
    features, barcodes = (_beside(path, kinds) for kinds in (("features", "genes"), ("barcodes",)))
    with damage_reported(path, "a Matrix Market file"):
        with _forwards(path) as file:
            n_rows, n_columns, n_values, *_ = io.mminfo(file)
        if (n_rows, n_columns) != (len(features), len(barcodes)):
            raise InputError(
                f"{path.name} has {n_rows:,} rows and {n_columns:,} columns, but the files beside it list "
                f"{len(features):,} features and {len(barcodes):,} barcodes. Keep the three files of one run together."
            )
        _require_sparse_size(n_values, path.name)
        with _forwards(path) as file:
            matrix = io.mmread(file, spmatrix=False)
    ids = [row[0] for row in features]
    symbols = [row[1] if len(row) > 1 else row[0] for row in features]
    kinds = [row[2] if len(row) > 2 else _GENE_EXPRESSION for row in features]
    return _gene_expression(source.name, matrix.T, ids, symbols, kinds, [row[0] for row in barcodes])


@contextmanager
def _forwards(path: Path) -> Iterator[SimpleNamespace]:
    """Open a file with no way to seek. SciPy seeks back over what it has not used, and aborts Python if that fails."""
    with opened(path) as file:
        yield SimpleNamespace(read=file.read)


def _beside(matrix: Path, kinds: tuple[str, ...]) -> list[list[str]]:
    """Return the rows of the list whose name starts most like the matrix's. GEO puts a sample's name before each."""
    name = re.compile(rf"(.*)(?:{'|'.join(kinds)})\.tsv")
    starts = {path: found[1] for path in matrix.parent.iterdir() if (found := name.fullmatch(unpacked_name(path)))}
    fitting = sorted(path for path, start in starts.items() if matrix.name.startswith(start))
    if (path := max(fitting, key=lambda path: len(starts[path]), default=None)) is None:
        wanted = f"{_MATRIX_ENDING.sub('', unpacked_name(matrix))}{kinds[0]}.tsv"
        raise InputError(f"{matrix} needs {wanted} beside it, compressed or not, to name its {kinds[0]}.")
    return [line.split("\t") for line in Source(path).whole_grid().text.decode().splitlines() if line]


def _read_hdf5(source: Source, options: ReadOptions) -> xr.DataArray:
    """Cell Ranger 3 and later write one matrix, and earlier versions one for each genome."""
    import h5py
    from scipy import sparse

    with damage_reported(source.path, "a 10x file"), h5py.File(source.path) as file:
        group = file[_chosen([name for name in file if f"{name}/barcodes" in file], source, options)]

        def text(key: str) -> Any:
            return group[key].asstr("utf-8")[()]

        n_features, n_cells = group["shape"][()].tolist()
        _require_sparse_size(group["data"].size, source.name)
        matrix = sparse.csr_array(tuple(group[key][()] for key in ("data", "indices", "indptr")), (n_cells, n_features))
        matrix.check_format()  # SciPy trusts indices, and would crash on those of a damaged file
        if "features" in group:
            features = text("features/id"), text("features/name"), text("features/feature_type")
        else:
            features = text("genes"), text("gene_names"), [_GENE_EXPRESSION] * n_features
        return _gene_expression(source.name, matrix, *features, text("barcodes"))


def _require_sparse_size(n_values: int, name: str) -> None:
    if n_values > _MOST_STORED_VALUES:
        raise InputError(
            f"{name} announces {n_values:,} values, more than the limit of {_MOST_STORED_VALUES:,} for a sparse table "
            "in memory. Save it as h5ad or zarr, which are streamed."
        )


def _chosen(names: list[str], source: Source, options: ReadOptions) -> str:
    """A whole word comes before a part of one, so that spliced is not unspliced."""
    word = options.name or ""
    asked = [name for name in names if word in (name, *re.split(r"[/.]", name))] or [n for n in names if word in n]
    main = [name for name in asked if unpacked_name(Path(name)) == "matrix.mtx"]
    if len(asked) > 1 and len(main) == 1 and len({Path(name).parent for name in asked}) == 1:
        others = listing(name for name in asked if name not in main)
        notice(f"Read {main[0]} in {source.name}. Choose another matrix ({others}) with `name`.")
        return main[0]
    if len(asked) != 1:
        raise InputError(f"{source.name} holds these matrices: {listing(names, 20)}. Choose one with `name`.")
    return asked[0]


def _gene_expression(name: str, matrix: Any, ids: Any, symbols: Any, kinds: Any, barcodes: Any) -> xr.DataArray:
    """``matrix`` is cells x features. Genes go by their symbols, as they do in scanpy and Seurat."""
    from scipy import sparse

    matrix, genes = sparse.csr_array(matrix), frame(symbols, {"gene_ids": np.array(ids, dtype=object)})
    is_gene = np.array(kinds, dtype=object) == _GENE_EXPRESSION
    if is_gene.any() and not is_gene.all():
        others = pd.Index(kinds)[~is_gene]
        notice(f"Left out {counted(len(others), 'feature')} of {name} that are not genes: {listing(others.unique())}.")
        matrix, genes = matrix[:, np.flatnonzero(is_gene)], genes[is_gene]
    return labelled_table(SparseValues(matrix, transposed=True), genes, frame(barcodes), values="counts")


MATRIX_MARKET = Format("a 10x matrix", _matrices, _read_files, ["name"])
HDF5 = Format("a 10x matrix", lambda source: source.has_hdf5_entry("*/barcodes"), _read_hdf5, ["name"])
