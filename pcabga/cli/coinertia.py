"""``pcabga coinertia``: what two tables have in common."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session
from pcabga.data.errors import InputError, listing

_SWITCHES = ("scale", "log2", "counts")
_WORDS = ("method", "values", "missing")
_NUMBERS = ("floor", "ceiling", "min_fold", "min_range", "min_count", "min_present")
_FORM = "OPTION[=VALUE],..."


def coinertia(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help="A table in any format that pcabga reads.")],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="Another table of the same samples.")],
    *,
    groups: Annotated[
        list[str] | None, option("Compare the means of these groups: a file or an annotation.", metavar="G,...")
    ] = None,
    method: o.Method = None,
    scale: o.Scale = None,
    for_first: Annotated[
        list[str] | None, option("Options for the first table alone, as in method=pca,floor=20,log2.", metavar=_FORM)
    ] = None,
    for_second: Annotated[list[str] | None, option("Options for the second table alone.", metavar=_FORM)] = None,
    n_axes: Annotated[int, option("The most axes to keep.", metavar="N")] = 10,
    permutations: o.Permutations = 999,
    seed: o.Seed = 0,
    design: o.Design,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Do two tables of the same samples agree, through which genes, and on which samples do they not?"""
    from pcabga.analyses.coinertia import coinertia

    if preprocessing.replicates:
        raise InputError("Co-inertia matches samples by id, so it cannot take --replicates. Average them first.")
    session = Session(output, reading)
    (table, names), (other, _) = session.data(first, groups), session.data(second, is_test=True)
    choices = given(method=method, scale=scale, n_axes=n_axes, n_permutations=permutations, seed=seed)
    choices |= design.keywords(table) | preprocessing.keywords(table, names)
    own = _own_options("--for-first", for_first), _own_options("--for-second", for_second)
    for name in own[0] | own[1]:
        shared = choices.get(name, {"values": "auto", "log2": False, "counts": False}.get(name))
        choices[name] = own[0].get(name, shared), own[1].get(name, shared)
    session.deliver(coinertia(table, other, names, **choices))


def _own_options(flag: str, words: list[str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for word in ",".join(words).split(",") if words else []:
        spelt, _, value = word.strip().removeprefix("--").partition("=")
        name = spelt.replace("-", "_")
        if name.removeprefix("no_") in _SWITCHES and not value:
            options[name.removeprefix("no_")] = name in _SWITCHES
        elif name in _WORDS and value:
            options[name] = value
        elif name in _NUMBERS and value:
            (options[name],) = o.parse_list(f"{flag} {spelt}", value, float) or []
        else:
            known = [*_SWITCHES, "no-scale", *(f"{name.replace('_', '-')}=..." for name in (*_WORDS, *_NUMBERS))]
            raise InputError(f"{flag} cannot take {word!r}. It takes: {listing(known, 20)}.")
    return options
