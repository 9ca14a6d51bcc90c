"""The options that say how input files are to be read."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pcabga.cli.command import option
from pcabga.data.options import gathered
from pcabga_adapters.options import ReadOptions


def _option(text: str, *flags: str, metavar: str | None = None) -> Any:
    return option(text, *flags, metavar=metavar, panel="Reading")


@dataclass(frozen=True)
class Reading:
    samples: Annotated[
        list[Path] | None, _option("A sample sheet or CLS file of annotations. Repeatable.", metavar="SHEET")
    ] = None
    sample_column: Annotated[
        str | None, _option("The column of sample ids, in a sheet or a long table.", metavar="NAME")
    ] = None
    layer: Annotated[str | None, _option("Read this layer, assay or measure.", metavar="NAME")] = None
    raw: Annotated[bool, _option("AnnData: read raw instead of X.", "--raw")] = False
    pseudobulk: Annotated[str | None, _option("Sum the cells that share these annotations.", metavar="NAME,...")] = None
    chip: Annotated[
        list[Path] | None, _option("Maps probes to symbols, or transcripts to genes. Repeatable.", metavar="FILE")
    ] = None
    samples_in_rows: Annotated[
        bool | None,
        _option("Tables: which way the samples run.", "--samples-in-rows/--samples-in-columns", "--transpose"),
    ] = None
    annotations: Annotated[
        list[str] | None,
        _option("Tables: this column or row of numbers is an annotation. Repeatable.", "--annotation", metavar="NAME"),
    ] = None
    id_column: Annotated[str | None, _option("Tables: the column of the rows' ids.", metavar="NAME")] = None
    decimal: Annotated[str | None, _option("The decimal mark, where 1,234 is ambiguous.", metavar=".|,")] = None
    name: Annotated[
        str | None, _option("Which sheet of a workbook, or object of an R file.", "--name", metavar="NAME")
    ] = None
    cls_order: Annotated[
        str | None,
        _option("CLS labels 0, 1: indices (GenePattern) or by appearance (GSEA).", metavar="index|appearance"),
    ] = None
    scheduler: Annotated[str | None, _option("Stream h5ad or zarr on this Dask cluster.", metavar="ADDRESS")] = None

    @property
    def options(self) -> ReadOptions:
        return gathered(ReadOptions, asdict(self) | {"annotations": self.annotations or ()})
