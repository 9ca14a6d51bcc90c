"""Options that several analyses share: gathering them from a call, and documenting each of them once."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\w[^\n]*\n-+\n|\Z)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w, ]*)\n((?: +.*\n?)+)", re.MULTILINE)


def gathered[T](kind: type[T], arguments: Mapping[str, Any]) -> T:
    """The dataclass of those arguments that are its fields. An analysis passes its ``locals()``."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: arguments[name] for name in names if name in arguments})


def documented[F: Callable[..., Any]](*sources: Any) -> Callable[[F], F]:
    """Complete a function's Parameters section, in the order of its signature, from those of the sources."""

    def complete(function: F) -> F:
        text = inspect.getdoc(function) or ""
        if section := _PARAMETERS.search(text):  # python -OO strips docstrings
            known = {name: meaning for source in (*sources, function) for name, meaning in _meanings(source).items()}
            listed = [f"{name}\n{known[name]}" for name in inspect.signature(function).parameters if name in known]
            function.__doc__ = text[: section.start(1)] + "\n".join(listed) + text[section.end(1) :]
        return function

    return complete


def _meanings(source: Any) -> dict[str, str]:
    section = _PARAMETERS.search(inspect.getdoc(source) or "")
    entries = _ENTRY.findall(section[1]) if section else []
    return {
        name: textwrap.indent(textwrap.dedent(meaning).strip(), "    ")
        for names, meaning in entries
        for name in names.split(", ")
    }
