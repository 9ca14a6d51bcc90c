"""The options that say how input files are to be read."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pcabga.cli.command import option

_READING = "Reading"


@dataclass(frozen=True)
class Reading:
    samples: Annotated[
        list[Path] | None,
        option("A sample sheet or CLS file of annotations. Repeatable.", metavar="SHEET", panel=_READING),
    ] = None
    layer: Annotated[str | None, option("AnnData: read this layer instead of X.", metavar="NAME", panel=_READING)] = (
        None
    )
    raw: Annotated[bool, option("AnnData: read raw instead of X.", "--raw", panel=_READING)] = False
    pseudobulk: Annotated[
        str | None, option("Sum the cells that share these annotations.", metavar="NAME,...", panel=_READING)
    ] = None
    samples_in_rows: Annotated[
        bool, option("Tables: rows are samples, and columns genes.", "--samples-in-rows", "--transpose", panel=_READING)
    ] = False
    annotations: Annotated[
        list[str] | None,
        option(
            "Tables: this column of numbers is an annotation. Repeatable.",
            "--annotation",
            metavar="NAME",
            panel=_READING,
        ),
    ] = None
    decimal: Annotated[
        str | None, option("The decimal mark, where 1,234 is ambiguous.", metavar=".|,", panel=_READING)
    ] = None
    name: Annotated[
        str | None,
        option("Which sheet of a workbook, or object of an .rda file.", "--name", metavar="NAME", panel=_READING),
    ] = None
    cls_order: Annotated[
        str | None,
        option(
            "CLS labels 0, 1: indices (GenePattern) or by appearance (GSEA).",
            metavar="index|appearance",
            panel=_READING,
        ),
    ] = None
    scheduler: Annotated[
        str | None, option("Stream h5ad or zarr on this Dask cluster.", metavar="ADDRESS", panel=_READING)
    ] = None

    @property
    def keywords(self) -> dict[str, Any]:
        """For ``pcabga.read``."""
        own = {
            name: value for name, value in asdict(self).items() if name not in ("samples", "pseudobulk", "scheduler")
        }
        return own | {"annotations": self.annotations or ()}
