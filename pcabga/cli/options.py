"""The options that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
import xarray as xr

from pcabga.cli.command import option
from pcabga.data.errors import InputError
from pcabga_adapters.formats.gene_sets import read_gene_sets

type Names = str | list[str]
"""The annotation that holds the groups, or those that are crossed to make them."""

_DESIGN, _GENES, _PREPROCESSING, _OUTPUT = "Design", "Genes and pathways", "Preprocessing", "Output"

Data = Annotated[Path, typer.Argument(metavar="DATA", help="An expression table in any format that pcabga reads.")]
Tables = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="An expression table in any format, or several of the same samples."),
]
Result = Annotated[Path, typer.Argument(metavar="RESULT.nc", help="A result file, written with -o.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to. It is made if need be.")]
_GROUPS = "A CLS file, a table of sample ids and labels, or an annotation of DATA or --samples. Several are crossed."
Groups = Annotated[list[str], option(_GROUPS, metavar="G,...")]
OptionalGroups = Annotated[list[str] | None, option(_GROUPS, metavar="G,...")]
Test = Annotated[Path | None, option("New samples to classify.", metavar="DATA")]
TestGroups = Annotated[
    list[str] | None, option("The known groups of the new samples, to measure accuracy.", metavar="G,...")
]
Method = Annotated[
    str | None, option("The ordination: by default coa, or pca where pcabga takes logs.", metavar="coa|pca|nsc")
]
Scale = Annotated[
    bool | None,
    option(
        "For PCA: standardise genes. On by default, but off where pcabga takes logs.",
        "--scale/--no-scale",
        show_default=False,
    ),
]
Rule = Annotated[
    str | None,
    option("How samples are called: discriminant (the default), centroid, threshold or gaussian.", metavar="NAME"),
]
Select = Annotated[str | None, option("Analyse only the best genes by this statistic.", metavar="t|bss_wss")]
NGenes = Annotated[str | None, option("How many genes to select; auto by default.", metavar="N|auto")]
Folds = Annotated[
    str, option("Cross-validation: auto is loo up to 100 subjects, then 10 folds.", metavar="auto|loo|none|K")
]
Permutations = Annotated[int, option("Label shuffles for the p-value; 0 skips the test.", metavar="B")]
Markers = Annotated[
    bool | None,
    option("Find each group's markers. On by default.", "--markers/--no-markers", panel=_GENES, show_default=False),
]
Seed = Annotated[int, option("For the random steps.")]
Align = Annotated[
    str | None, option("Bring new samples of another platform into line: auto, none, sample or cohort.", metavar="HOW")
]
CheckScale = Annotated[bool, option("Refuse values that seem to be on the wrong scale.")]
CheckDepth = Annotated[bool, option("Refuse PCA or --log2 of raw counts whose depth follows the groups.")]
Keep = Annotated[list[str] | None, option("Analyse only these samples. Repeatable.", metavar="NAME=A,B")]
Replicates = Annotated[
    str | None, option("Columns that share this annotation are repeats of one sample.", metavar="NAME")
]

Quiet = Annotated[bool, option("No progress and no notices.", "--quiet", "-q", panel=_OUTPUT)]


@dataclass(frozen=True)
class Nuisance:
    block: Annotated[
        str | None,
        option("A pairing or batch: fitted with the groups, and shuffled within.", metavar="NAME", panel=_DESIGN),
    ] = None
    adjust: Annotated[
        list[str] | None,
        option(
            "Other factors or numbers to adjust for, such as age,sex. Repeatable.", metavar="NAME,...", panel=_DESIGN
        ),
    ] = None

    def keywords(self, data: xr.DataArray) -> dict[str, Any]:
        return given(**asdict(self) | {"adjust": annotation_names(self.adjust, data) or None})


@dataclass(frozen=True)
class Design(Nuisance):
    subject: Annotated[
        str | None,
        option(
            "The patient or donor, whose samples count as one. By default, found by its usual name.",
            metavar="NAME|none",
            panel=_DESIGN,
        ),
    ] = None

    def keywords(self, data: xr.DataArray) -> dict[str, Any]:
        return super().keywords(data) | ({"subject": False} if self.subject == "none" else {})


@dataclass(frozen=True)
class HeldOutDesign(Design):
    hold_out: Annotated[
        str | None,
        option("Cross-validate by leaving out each of these whole, such as a study.", metavar="NAME", panel=_DESIGN),
    ] = None


@dataclass(frozen=True)
class Contrasts:
    reference: Annotated[
        str | None,
        option(
            "The control group, to compare the others with; by default, each with the rest.",
            metavar="GROUP",
            panel=_GENES,
        ),
    ] = None
    contrast: Annotated[
        list[str] | None,
        option(
            "Compare these means, as in '(B + C)/2 - A' or 'name = B - A'; or all pairs. Repeatable.",
            "--contrast",
            "--contrasts",
            metavar="TEXT|pairs",
            panel=_GENES,
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        contrasts = "pairs" if self.contrast == ["pairs"] else self.contrast or None
        return given(reference=self.reference, contrasts=contrasts)


@dataclass(frozen=True)
class Comparisons(Contrasts):
    min_effect: Annotated[
        float | None, option("Test for an effect beyond this; 1 is twofold on logs.", metavar="X", panel=_GENES)
    ] = None

    def keywords(self) -> dict[str, Any]:
        return super().keywords() | given(min_effect=self.min_effect)


@dataclass(frozen=True)
class Pathways:
    gene_sets: Annotated[Path | None, option("Gene sets to test.", metavar="FILE.gmt", panel=_GENES)] = None
    symbols: Annotated[
        str | None,
        option("The gene annotation that holds the symbols, if it has no usual name.", metavar="NAME", panel=_GENES),
    ] = None

    def keywords(self, recorded: Callable[[Path], Path]) -> dict[str, Any]:
        """``recorded`` is the session's ``input``."""
        return given(gene_sets=self.gene_sets and read_gene_sets(recorded(self.gene_sets)), symbols=self.symbols)


@dataclass(frozen=True)
class Preprocessing:
    keep: Keep = None
    replicates: Replicates = None
    values: Annotated[
        str | None,
        option(
            "What the values are: auto (the default), counts, abundance, intensity or as-is.",
            metavar="KIND",
            panel=_PREPROCESSING,
        ),
    ] = None
    counts: Annotated[bool, option("Short for --values counts.", "--counts", panel=_PREPROCESSING)] = False
    min_count: Annotated[
        float | None,
        option("The mean that a gene needs: by default, 10 for counts.", metavar="X", panel=_PREPROCESSING),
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
            "Drop genes with missing values, or fill them: by default low for intensities, and else mean.",
            metavar="drop|mean|low",
            panel=_PREPROCESSING,
        ),
    ] = None
    min_present: Annotated[
        float | None,
        option("Fill only genes present in this fraction, or number, of samples.", metavar="X", panel=_PREPROCESSING),
    ] = None

    def keywords(self, data: xr.DataArray, groups: Names | None = None) -> dict[str, Any]:
        chosen = {name: value for name, value in asdict(self).items() if value is not False}
        return given(**chosen | {"keep": parse_keep(self.keep, data, groups)})


@dataclass(frozen=True)
class Output:
    output: Annotated[
        Path | None,
        option(
            "Write the result as NetCDF; or as FILE.h5ad, the new cells with their calls.",
            "-o",
            "--output",
            metavar="FILE.nc",
            panel=_OUTPUT,
        ),
    ] = None
    report: Annotated[Path | None, option("Write a self-contained report.", metavar="FILE.html", panel=_OUTPUT)] = None
    full: Annotated[bool, option("Print the whole summary, and not one screen.", "--full", panel=_OUTPUT)] = False
    json: Annotated[bool, option("Print the summary as JSON.", "--json", panel=_OUTPUT)] = False
    quiet: Quiet = False


def parse_keep(conditions: list[str] | None, data: xr.DataArray, groups: Names | None) -> dict[str, list[str]] | None:
    """Unless the data has an annotation called "group", that name stands for whichever holds the groups."""
    keep: dict[str, list[str]] = {}
    for condition in conditions or []:
        name, _, values = (part.strip() for part in condition.partition("="))
        if not name or not values:
            raise InputError(f"--keep takes NAME=A,B, not {condition!r}.")
        keep.setdefault(
            groups if isinstance(groups, str) and name == "group" and name not in data.coords else name, []
        ).extend(v.strip() for v in values.split(","))
    return keep or None


def annotation_names(words: str | Sequence[str] | None, data: xr.DataArray) -> list[str]:
    """Commas separate names, except in a word that is as a whole the name of an annotation or of a file."""
    names: list[str] = []
    for word in [words] if isinstance(words, str) else words or []:
        names += [word] if word in data.coords or Path(word).exists() else map(str.strip, word.split(","))
    return list(filter(None, names))


def parse_list[T](option_name: str, text: str | None, kind: Callable[[str], T]) -> list[T] | None:
    try:
        return None if text is None else [kind(word.strip()) for word in text.split(",")]
    except ValueError:
        raise InputError(f"{option_name} takes numbers separated by commas, not {text!r}.") from None


def number_or_word(text: str | None) -> Any:
    return int(text) if text is not None and text.removeprefix("-").isdecimal() else text


def given(**options: Any) -> dict[str, Any]:
    """Only the options that were given, so that the analysis' own defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}


def switched_off(**checks: bool) -> dict[str, Any]:
    return {name: False for name, is_on in checks.items() if not is_on}
