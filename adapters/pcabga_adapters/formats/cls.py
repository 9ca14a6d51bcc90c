"""CLS files: class labels or numeric covariates, by position."""

import re

import pandas as pd

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga_adapters.source import Source
from pcabga_adapters.text.cells import annotation, is_missing

_COUNTS_LINE = rb'[ "]*(#\s*(?i:numeric)|\d+[ \t,;"]+\d+[ \t,;"]+1)[ \t,;"]*(?:\n|\Z)'
_AFTER_ANY_TITLE = re.compile(rb"(?:.*\n){0,5}?" + _COUNTS_LINE)


def is_cls(source: Source) -> bool:
    return source.ends_in(".cls") or re.match(_COUNTS_LINE, source.grid.text[:2000].lstrip()) is not None


def read_cls(name: str, text: bytes, order: str | None) -> pd.DataFrame:
    opening = _AFTER_ANY_TITLE.match(text)
    if opening is None:
        raise InputError(f"{name} does not open as a CLS file does, with a line such as '38 2 1' or '#numeric'.")
    lines = [line for line in (line.strip(' \t,;"') for line in text[opening.end() :].decode().splitlines()) if line]
    if opening[1].startswith(b"#"):
        return _covariates(name, lines)
    n_samples, n_classes, _ = (int(count) for count in _words(opening[1].decode()))
    names = _class_names(lines.pop(0).lstrip("#"), n_classes) if lines and lines[0].startswith("#") else []
    labels = [label for line in lines if not line.startswith("#") for label in _words(line)]
    if len(labels) != n_samples:
        raise InputError(
            f"{name} announces {n_samples} samples, but lists {len(labels)} labels. Correct whichever is wrong."
        )
    seen = list(dict.fromkeys(labels))
    if len(seen) > n_classes or (names and len(names) != n_classes):
        found = names if len(seen) <= n_classes else seen
        raise InputError(f"{name} announces {n_classes} classes, but has {len(found)}: {listing(found, 10)}.")
    meaning = _meaning(name, seen, names, order)
    if any(label != meant for label, meant in meaning.items()):
        notice(f"Read the labels of {name} as {_shown(meaning)}.")
    return pd.DataFrame({"group": [meaning[label] for label in labels]}, dtype=object)


def _words(line: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', line)


def _class_names(line: str, n_classes: int) -> list[str]:
    """Names may hold spaces where something else separates them."""
    words = _words(line)
    return words if len(words) == n_classes else [n.strip() for n in re.findall(r'[^\t,;"]+', line) if n.strip()]


def _meaning(name: str, seen: list[str], names: list[str], order: str | None) -> dict[str, str]:
    if not names or set(seen) <= set(names):
        return dict(zip(seen, seen, strict=True))
    folded = {class_name.casefold(): class_name for class_name in names}
    if all(label.casefold() in folded for label in seen):
        return {label: folded[label.casefold()] for label in seen}
    abbreviated = {label: [name for name in names if name.casefold().startswith(label.casefold())] for label in seen}
    fitting = {label: found[0] for label, found in abbreviated.items() if len(found) == 1 and not label.isdigit()}
    if len(set(fitting.values())) == len(seen):
        return fitting
    by_appearance = dict(zip(seen, names, strict=False))
    if not set(seen) <= {str(i) for i in range(len(names))}:
        if any(fitting.get(label, meant) != meant for label, meant in by_appearance.items()):
            raise InputError(
                f"{name} mixes its class names ({listing(names)}) with other labels ({listing(seen)}). "
                "Write the class names as the labels."
            )
        return by_appearance
    by_index = {label: names[int(label)] for label in seen}
    if by_index != by_appearance and order is None:
        raise InputError(
            f'{name} can be read in two ways. GenePattern reads {_shown(by_index)} (`cls_order="index"`), and GSEA '
            f'reads {_shown(by_appearance)} (`cls_order="appearance"`). Choose one, or write the class names as labels.'
        )
    return by_appearance if order == "appearance" else by_index


def _shown(meaning: dict[str, str]) -> str:
    return listing((f"{label} = {name}" for label, name in sorted(meaning.items())), 10)


def _covariates(name: str, lines: list[str]) -> pd.DataFrame:
    covariates: dict[str, list[str]] = {}
    cells: list[str] = []
    for line in lines:
        if line.startswith("#"):
            cells = covariates[line.lstrip("# ")] = []
        else:  # commas separate only where nothing else does, since they may be decimal marks
            cells += re.findall(r'[^\s;"]+', line) if re.search(r"[\s;]", line) else _words(line)
    columns = {title: annotation(cells) for title, cells in covariates.items()}
    if len({len(cells) for cells in covariates.values()}) != 1 or not cells:
        raise InputError(f"{name} needs, for each covariate, a line '#name' and then one number for every sample.")
    for title, column in columns.items():
        if column.dtype.kind == "O":
            columns[title] = pd.to_numeric(column, errors="coerce")
            if bad := [
                c for c, v in zip(covariates[title], columns[title], strict=True) if pd.isna(v) and not is_missing(c)
            ]:
                raise InputError(f"{name}: the covariate {title} holds {listing(bad)}, which is not a number.")
    return pd.DataFrame(columns)
