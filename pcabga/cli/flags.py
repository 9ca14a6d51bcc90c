"""The library's messages name Python parameters and functions, in backticks. Here they become flags and commands."""

import ast
import re
import shlex

_CODE = re.compile(r"`(pcabga\.)?([a-z_][a-z_0-9]*)(?:=([^`]+))?`")

offered: set[str] = set()
"""The options of all commands, by their Python names. Any other word in backticks is left as it is."""

_FLAGS = {
    "n_permutations": "permutations",
    "contrasts": "contrast",
    "methods": "method",
    "rankings": "select",
    "thresholds": "threshold",
    "annotations": "annotation",
    "use_raw": "raw",
}
_OPPOSITES = {"subject": "--subject none", "samples_in_rows": "--samples-in-columns"}
_COMMANDS = {
    "bga": "run",
    "permutation_test": "run",
    "regress": "run --outcome",
    "survival": "run --survival",
    "selection_sweep": "sweep",
    "interpret_pca": "interpret",
    "noise_stability": "stability noise",
    "subset_stability": "stability subsets",
    "write_report": "report",
}
_OPTIONS_FOR_FUNCTIONS = {"save": "-o", "pseudobulk": "--pseudobulk"}


def as_flags(text: str) -> str:
    """`min_fold` is --min-fold, `scale=False` is --no-scale, and `pcabga.bga` is pcabga run."""
    return _CODE.sub(_spelt, text)


def _spelt(code: re.Match[str]) -> str:
    package, name, value = code.groups()
    if package:
        return _command(name)
    if name == "event" and value:
        return f"--survival TIME,{value.strip('"')}"
    return _flag(name, value) if name in offered or name in _FLAGS else code[0]


def _command(function: str) -> str:
    return _OPTIONS_FOR_FUNCTIONS.get(function) or f"pcabga {_COMMANDS.get(function, function)}"


def _flag(parameter: str, written: str | None) -> str:
    name = _FLAGS.get(parameter, parameter).replace("_", "-")
    if written is None:
        return f"--{name}"
    try:
        value = ast.literal_eval(written)
    except ValueError, SyntaxError:  # a placeholder, as in `block=NAME`
        return f"--{name} {written}"
    match value:
        case bool():
            return f"--{name}" if value else _OPPOSITES.get(parameter, f"--no-{name}")
        case dict():
            return " ".join(f"--{name} {shlex.quote(f'{key}={_word(item)}')}" for key, item in value.items())
        case _:
            return f"--{name} {shlex.quote(_word(value))}"


def _word(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "none" if value is None else "NAME" if value is ... else str(value)
