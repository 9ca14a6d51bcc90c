"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
import xarray as xr

from pcabga.data.errors import InputError

T = TypeVar("T")


def option(text: str, *names: str, metavar: str | None = None, panel: str | None = None, **settings: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **settings)


Data = Annotated[Path, typer.Argument(metavar="DATA", help="An expression table in any format that pcabga reads.")]
Result = Annotated[Path, typer.Argument(metavar="RESULT.nc", help="A result file, written with -o.")]
Groups = Annotated[
    str, option("A CLS file, a table of sample ids and labels, or an annotation of DATA or --samples.", metavar="G")
]
Test = Annotated[Path | None, option("New samples to classify.", metavar="DATA")]
TestGroups = Annotated[str | None, option("The known groups of the new samples, to measure accuracy.", metavar="G")]
Method = Annotated[str | None, option("The ordination: coa by default, or pca with --counts.", metavar="coa|pca|nsc")]
Scale = Annotated[
    bool | None,
    option(
        "For PCA: standardise genes. On by default, but off with --counts.", "--scale/--no-scale", show_default=False
    ),
]
Rule = Annotated[str, option("How scores become calls.", metavar="centroid|threshold|gaussian")]
Select = Annotated[str | None, option("Analyse only the best genes by this statistic.", metavar="t|bss_wss")]
NGenes = Annotated[str | None, option("How many genes to select; auto by default.", metavar="N|auto")]
Folds = Annotated[
    str, option("Cross-validation: auto is loo up to 100 subjects, then 10 folds.", metavar="auto|loo|none|K")
]
Subject = Annotated[
    str | None, option("Keep each subject's samples together in folds and permutations.", metavar="NAME")
]
Block = Annotated[
    str | None, option("Remove a pairing or batch, shuffle within it, and hold it out whole.", metavar="NAME")
]
Seed = Annotated[int, option("For the random steps.")]
CheckScale = Annotated[bool, option("Refuse values that seem to be on the wrong scale.")]
CheckDepth = Annotated[bool, option("Refuse PCA or --log2 of raw counts whose depth follows the groups.")]
Keep = Annotated[list[str] | None, option("Analyse only these samples. Repeatable.", metavar="NAME=A,B")]
Replicates = Annotated[
    str | None, option("Columns that share this annotation are repeats of one sample.", metavar="NAME")
]

_READING, _PREPROCESSING, _OUTPUT = "Reading", "Preprocessing", "Output"

Quiet = Annotated[bool, option("No progress and no notices.", "--quiet", "-q", panel=_OUTPUT)]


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


@dataclass(frozen=True)
class Preprocessing:
    keep: Keep = None
    replicates: Replicates = None
    counts: Annotated[
        bool,
        option(
            "RNA-seq: drop barely detected genes, divide by size factors, take log2(x + 1).",
            "--counts",
            panel=_PREPROCESSING,
        ),
    ] = False
    min_count: Annotated[
        float | None,
        option("With --counts: the mean count that a gene needs; 10 by default.", metavar="X", panel=_PREPROCESSING),
    ] = None
    floor: Annotated[float | None, option("Raise lower values to this.", metavar="X", panel=_PREPROCESSING)] = None
    ceiling: Annotated[float | None, option("Lower higher values to this.", metavar="X", panel=_PREPROCESSING)] = None
    min_fold: Annotated[
        float | None, option("Keep genes whose max/min is at least this.", metavar="X", panel=_PREPROCESSING)
    ] = None
    min_range: Annotated[
        float | None, option("Keep genes whose max - min is at least this.", metavar="X", panel=_PREPROCESSING)
    ] = None
    log2: Annotated[bool, option("Take log2, after the steps above.", "--log2", panel=_PREPROCESSING)] = False
    missing: Annotated[
        str | None,
        option(
            "Drop genes with missing values, or fill them; low suits proteomics.",
            metavar="drop|mean|low",
            panel=_PREPROCESSING,
        ),
    ] = None
    min_present: Annotated[
        float | None,
        option("Fill only genes present in this fraction, or number, of samples.", metavar="X", panel=_PREPROCESSING),
    ] = None

    def keywords(self, data: xr.DataArray, groups: str | None = None) -> dict[str, Any]:
        return asdict(self) | {"keep": parse_keep(self.keep, data, groups)}


@dataclass(frozen=True)
class Output:
    output: Annotated[
        Path | None, option("Write the result as NetCDF.", "-o", "--output", metavar="FILE.nc", panel=_OUTPUT)
    ] = None
    report: Annotated[Path | None, option("Write a self-contained report.", metavar="FILE.html", panel=_OUTPUT)] = None
    json: Annotated[bool, option("Print the summary as JSON.", "--json", panel=_OUTPUT)] = False
    quiet: Quiet = False


def parse_keep(conditions: list[str] | None, data: xr.DataArray, groups: str | None) -> dict[str, list[str]] | None:
    """Unless the data has an annotation called "group", that name stands for whichever holds the groups."""
    keep: dict[str, list[str]] = {}
    for condition in conditions or []:
        name, _, values = (part.strip() for part in condition.partition("="))
        if not name or not values:
            raise InputError(f"--keep takes NAME=A,B, not {condition!r}.")
        keep.setdefault(groups if groups and name == "group" and name not in data.coords else name, []).extend(
            v.strip() for v in values.split(",")
        )
    return keep or None


def parse_list(option_name: str, text: str | None, kind: Callable[[str], T]) -> list[T] | None:
    try:
        return None if text is None else [kind(word.strip()) for word in text.split(",")]
    except ValueError:
        raise InputError(f"{option_name} takes numbers separated by commas, not {text!r}.") from None


def number_or_word(text: str | None) -> Any:
    return int(text) if text is not None and text.removeprefix("-").isdecimal() else text


def given(**options: Any) -> dict[str, Any]:
    """Only the options that were given, so that the analysis' own defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}
