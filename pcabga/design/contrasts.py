"""Contrasts: rows of coefficients on the groups' means. One that is written out is parsed, and never evaluated."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.limits import MAX_GROUPS
from pcabga.data.types import Floats, Labels

type WrittenContrasts = Literal["pairs"] | str | Sequence[str] | Mapping[str, str]

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_QUOTED = re.compile(r"`([^`]*)`|\"([^\"]*)\"|'([^']*)'")
_ENDS_A_NAME = re.compile(r"\s*([-+*/)]|$)")
_LONGEST, _DEEPEST = 100_000, 50
_ROUNDING = 1e-9


class Contrasts(NamedTuple):
    names: Labels
    coefficients: Floats  # contrasts x groups

    @classmethod
    def of_each_group(cls, groups: Labels, reference: int | None) -> Contrasts:
        """Set each group against a reference, whose own row is zero, or else against the plain mean of the others."""
        own = np.eye(len(groups))
        return cls(groups, own - ((1 - own) / (len(groups) - 1) if reference is None else own[reference]))

    @classmethod
    def written(cls, given: WrittenContrasts, groups: Labels) -> Contrasts:
        if isinstance(given, str) and given == "pairs":
            earlier, later = np.triu_indices(len(groups), 1)
            _require_few(len(later))
            names = [f"{groups[j]} - {groups[i]}" for i, j in zip(earlier, later, strict=True)]
            return cls(np.array(names, dtype=object), np.eye(len(groups))[later] - np.eye(len(groups))[earlier])
        texts = [given] if isinstance(given, str) else list(given.values() if isinstance(given, Mapping) else given)
        if not texts or not all(isinstance(text, str) for text in texts):
            raise InputError('`contrasts` takes "pairs", or contrasts such as "B - A": one, a list, or a dict by name.')
        _require_few(len(texts))
        named = dict(given) if isinstance(given, Mapping) else dict(_named(text, groups) for text in texts)
        rows = [_Parser(text, groups).contrast() for text in named.values()]
        return cls(np.array(list(map(str, named)), dtype=object), np.array(rows))


def _named(text: str, groups: Labels) -> tuple[str, str]:
    """Split ``name = contrast``, unless the sign belongs to a group such as dose=10."""
    name, sign, rest = text.partition("=")
    is_in_a_group = any("=" in str(group) and name.endswith(str(group).partition("=")[0]) for group in groups)
    return (name.strip(), rest) if sign and name.strip() and not is_in_a_group else (text, text)


def _require_few(n_contrasts: int) -> None:
    if n_contrasts > MAX_GROUPS:
        raise InputError(f"That makes {n_contrasts:,} contrasts, and the limit is {MAX_GROUPS:,}. Write out fewer.")


class _Parser:
    """Recursive descent, in which a value is a row of coefficients with a constant at its end.

    A group's name is known by the groups, and not by its spelling, so it may hold spaces, hyphens or operators.
    """

    def __init__(self, text: str, groups: Labels) -> None:
        self.text, self.at, self.depth = text, 0, 0
        self.groups = [str(group) for group in groups]
        self.longest_first = sorted(self.groups, key=len, reverse=True)

    def contrast(self) -> Floats:
        if len(self.text) > _LONGEST:
            raise InputError(f"A contrast has {len(self.text):,} characters, and the limit is {_LONGEST:,}.")
        row = self._sum()
        if self.text[self.at :].strip():
            raise self._error(f"{self.text[self.at :].strip()!r} does not continue it")
        coefficients, size = row[:-1], np.abs(row[:-1]).sum()
        if row[-1] or not np.isfinite(size):
            raise self._error("a number stands by itself. To test for an effect beyond a size, use `min_effect`")
        if not size:
            raise self._error("all its groups cancel")
        if abs(coefficients.sum()) > _ROUNDING * size:
            raise self._error(
                f"its coefficients add up to {coefficients.sum():g}, and those of a difference add up to 0"
            )
        return coefficients

    def _sum(self) -> Floats:
        row = self._product()
        while sign := self._take("+", "-"):
            row = row + self._product() * (1 if sign == "+" else -1)
        return row

    def _product(self) -> Floats:
        row = self._factor(is_multiplier=False)
        while operator := self._take("*", "/"):
            other = self._factor(is_multiplier=bool(row[:-1].any()))
            if operator == "*" and not row[:-1].any():
                row, other = other, row
            if other[:-1].any() or (operator == "/" and not other[-1]):
                raise self._error("groups can only be multiplied or divided by a number, and not divided by zero")
            row = row * other[-1] if operator == "*" else row / other[-1]
        return row

    def _factor(self, is_multiplier: bool) -> Floats:
        """Read a name, a number, or a sum in brackets. Where groups are numbers, a multiplier is no group."""
        self._take()
        number = _NUMBER.match(self.text, self.at)
        if number and (is_multiplier or self.text[number.end() :].lstrip().startswith("*")):
            return self._constant(number)
        for name in self.longest_first:
            if self.text.startswith(name, self.at) and _ENDS_A_NAME.match(self.text, self.at + len(name)):
                return self._group(name, self.at + len(name))
        if quoted := _QUOTED.match(self.text, self.at):
            return self._group(quoted[quoted.lastindex or 0], quoted.end())
        if opening := self._take("(", "-", "+"):
            return self._nested(opening, is_multiplier)
        if number and _ENDS_A_NAME.match(self.text, number.end()):
            return self._constant(number)
        word = re.split(r"[-+*/)]", self.text[self.at :])[0].strip()
        raise self._error(f"{word!r} is not a group" if word else "a group is missing")

    def _nested(self, opening: str, is_multiplier: bool) -> Floats:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise self._error("it is nested too deeply")
        row = self._sum() if opening == "(" else self._factor(is_multiplier) * (-1 if opening == "-" else 1)
        if opening == "(" and not self._take(")"):
            raise self._error("a bracket is not closed")
        self.depth -= 1
        return row

    def _group(self, name: str, end: int) -> Floats:
        if name not in self.groups:
            raise self._error(f"{name!r} is not a group")
        self.at = end
        return np.eye(1, len(self.groups) + 1, self.groups.index(name)).ravel()

    def _constant(self, number: re.Match[str]) -> Floats:
        self.at = number.end()
        return np.append(np.zeros(len(self.groups)), float(number[0]))

    def _take(self, *symbols: str) -> str:
        """Skip spaces, and then take one of the symbols if it is next."""
        self.at = len(self.text) - len(self.text[self.at :].lstrip())
        found = next((symbol for symbol in symbols if self.text.startswith(symbol, self.at)), "")
        self.at += len(found)
        return found

    def _error(self, reason: str) -> InputError:
        return InputError(
            f"Cannot read the contrast {self.text!r}: {reason}. Write it as B - A, or as (B + C) / 2 - A. "
            f"The groups: {listing(self.groups, 20)}."
        )
