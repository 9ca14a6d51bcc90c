"""Families of options that several analyses share.

A family is a TypedDict, which is the one place that gives each option's type, default and meaning. A function takes
it as ``**options: Unpack[Family]``, which editors and type checkers expand, and `takes_options` does the same for
``help()``.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache, wraps
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\w[^\n]*\n-+\n|\Z)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w, ]*)\n((?: +.*\n?)+)", re.MULTILINE)


@dataclass(frozen=True)
class Default:
    """An option's default, as in ``log2: Annotated[bool, Default(False)]``. Without one, it is None."""

    value: object


def options_of[Family](family: type[Family], given: Mapping[str, Any]) -> Family:
    """Return every option of a family, as it was given or else with its default."""
    return cast(
        Family, {name: given.get(name, option.default) for name, option in _declared(cast(Hashable, family)).items()}
    )


def takes_options[**P, R](*documented_in: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """List a function's family of options in its signature and docstring, and refuse any other keyword."""

    def expand(function: Callable[P, R]) -> Callable[P, R]:
        own = inspect.signature(function)
        *named, options = own.parameters.values()
        (family,) = get_args(options.annotation)
        signature = own.replace(parameters=[*named, *_declared(family).values()])

        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            for name in kwargs.keys() - signature.parameters.keys():
                meant = "".join(
                    f". Did you mean {near!r}?" for near in get_close_matches(name, signature.parameters, 1)
                )
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}{meant}")
            return function(*args, **kwargs)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return documented(*_lineage(family), *documented_in)(checked)

    return expand


@cache
def _declared(family: Any) -> dict[str, inspect.Parameter]:
    declared = {}
    for name, hint in get_type_hints(family, include_extras=True).items():
        kind, default = get_args(hint) if get_origin(hint) is Annotated else (hint, Default(None))
        declared[name] = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default.value, annotation=kind)
    return declared


def _lineage(family: Any) -> Iterator[Any]:
    for base in getattr(family, "__orig_bases__", ()):
        yield from _lineage(base)
    yield family


def gathered[T](kind: type[T], arguments: Mapping[str, Any]) -> T:
    """Make a dataclass from those of the arguments that are its fields."""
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
