"""Reading an R-style formula. It is only parsed: nothing in it is ever evaluated."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among

_CALL = re.compile(r"`[^`]*`|(?<![\w.])(C|factor|as\.factor|I|as\.numeric)\(\s*(?:`([^`]+)`|([\w.]+))\s*\)")
_NUMERIC_CALLS = ("I", "as.numeric")
_POWER = re.compile(r"(?:\^|\*\*)[\s(]*(\d+)")
_MOST_CROSSINGS, _HIGHEST_POWER = 8, 4  # terms multiply, and the parser lists them all before any can be counted
_SYNTAX = (
    "Join annotations with +, * or :, write C(dose) for classes or I(dose) for a number, and backtick unusual names."
)


class Variable(NamedTuple):
    annotation: str
    is_number: bool | None = None  # unless C() or I() says so, its values decide

    @classmethod
    def of(cls, text: str) -> Variable:
        if text[:2] in ("C(", "I(") and text.endswith(")"):
            return cls(text[2:-1].strip("` "), text[0] == "I")
        return cls(text)

    def __str__(self) -> str:
        return self.annotation if self.is_number is None else f"{'I' if self.is_number else 'C'}({self.annotation})"


def parse_terms(formula: str | Sequence[str], annotations: Sequence[str]) -> list[tuple[Variable, ...]]:
    """The variables of each term, in R's order: main effects as they were written, and then interactions."""
    parts = [formula] if isinstance(formula, str) else formula
    if not isinstance(parts, Sequence) or not all(isinstance(part, str) for part in parts):
        raise InputError('`terms` takes a formula of sample annotations, such as "genotype * diet".')
    text = " + ".join(f"`{part}`" if part in annotations else part for part in parts)
    terms = [tuple(_variable(name, annotations) for name in names) for names in _names_by_term(text)]
    if not terms:
        raise InputError(f"The formula {text!r} has no term. Name an annotation, or leave `terms` out to screen all.")
    return list(dict.fromkeys(terms))


def _names_by_term(formula: str) -> list[list[str]]:
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    crossings = formula.count("*") + sum(int(power) - 1 for power in _POWER.findall(formula))
    if crossings > _MOST_CROSSINGS or any(int(power) > _HIGHEST_POWER for power in _POWER.findall(formula)):
        raise InputError(f"The formula {formula!r} crosses too many terms. Write the interactions that matter with :.")
    # In backticks, C(x) is a plain name to the parser, which would otherwise require x to be valid Python.
    quoted = _CALL.sub(
        lambda call: f"`{Variable(call[2] or call[3], call[1] in _NUMERIC_CALLS)}`" if call[1] else call[0], formula
    )
    try:
        parsed = Formula(quoted)
    except SyntaxError:  # of something that the parser took for Python
        raise InputError(f"A formula cannot run code, as {formula!r} would. {_SYNTAX}") from None
    except (FormulaicError, RecursionError) as error:
        reason = str(error).splitlines()[0].rstrip(".").replace("`", "'")
        raise InputError(f"Cannot read the formula {formula!r}: {reason}. {_SYNTAX}") from None
    if not isinstance(parsed, SimpleFormula):
        raise InputError(
            f'The formula {formula!r} has several parts. Give only the terms, as in "genotype * diet": the table is '
            "the response, and `subject` and `block` name the rest of the design."
        )
    if code := [part.expr for term in parsed for part in term.factors if part.eval_method.value == "python"]:
        raise InputError(
            f"A formula cannot run code, such as {code[0]}. Add the values as an annotation, and name that. {_SYNTAX}"
        )
    names = [[part.expr for part in term.factors if part.eval_method.value == "lookup"] for term in parsed]
    return list(filter(None, names))


def _variable(name: str, annotations: Sequence[str]) -> Variable:
    name, is_number = Variable(name) if name in annotations else Variable.of(name)
    if (title := title_among(name, annotations)) is None:
        known = f"It has: {listing(annotations, 20)}." if annotations else "It has none: add them with `samples`."
        raise InputError(f"The data has no sample annotation {name!r} to use in `terms`. {known}")
    return Variable(title, is_number)
