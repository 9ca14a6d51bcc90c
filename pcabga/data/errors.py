"""The one error type that bad input raises, and the phrases that its messages share."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral


class InputError(ValueError):
    """Input that cannot be analysed. The message says what is wrong, where, and what to do."""


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many were not shown."""
    rest = iter(names)
    shown = ", ".join(str(name) for name in islice(rest, most))
    hidden = sum(1 for _ in rest)
    return f"{shown} and {hidden:,} more" if hidden else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"`{option}` must be one of {listing(filter(None, choices), 20)}, not {value!r}.")


def require_whole_number(option: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{option}` must be a whole number from {least} up, not {value!r}.")
    return int(value)
