"""From text to rows and columns."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pcabga.data.errors import InputError
from pcabga.data.notices import notice
from pcabga.data.types import Labels

NO_LABEL = ("", "NA", "<NA>", "N/A", "n/a", "NaN", "nan", "#N/A", "#NV", "#VALUE!", "#DIV/0!", "#NUM!")
MISSING = (*NO_LABEL, "na", "NULL", "null", "Filtered")  # as labels, these can mean something

_DELIMITERS = ["\t", ",", ";", "|", " "]
_SNIFFED_LINES, _SNIFFED_BYTES = 30, 2**14
_HEAD_ROWS, _HEAD_BYTES = 200, 2**19
_NUMBER = re.compile(r"[-+\d.,eE]+")
_UNCLOSED_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:(?:[^"\n]|"")*+|(?:[^"\t]|"")*+)" *(?:\t|\n|\Z))')


@dataclass(frozen=True)
class Row:
    line: int
    start: int  # offsets in the text
    end: int
    cells: list[str]  # stripped, and without the empty cells at its end
    width: int  # with them

    def padded(self, width: int) -> list[str]:
        return self.cells + [""] * (width - len(self.cells))


@dataclass(frozen=True)
class Grid:
    """The text between two offsets, as a table. A large file goes on in later blocks."""

    name: str
    text: bytes
    start: int = 0
    end: int | None = None
    separator: str | None = None  # where the format fixes it
    later_blocks: Callable[[], Iterator[bytes]] | None = None
    lines_before: int = 0

    def tabbed(self, start: int = 0, end: int | None = None) -> Grid:
        """A part of a format that is separated by tabs, unless a spreadsheet has saved it with none."""
        has_tabs = self.separator is None and self.text.find(b"\t", start, end) >= 0
        return replace(self, start=start, end=end, separator="\t" if has_tabs else self.separator)

    def blocks(self, start: int, until: bytes | None = None) -> Iterator[Grid]:
        """The rest of the file from an offset on, or as far as the line that holds a closing mark."""
        block, later = self, self.later_blocks() if self.later_blocks else iter(())
        while True:
            mark = -1 if until is None else block.text.find(until, start)
            end = block.end if mark < 0 else block.text.rfind(b"\n", 0, mark) + 1
            yield replace(block, start=start, end=end, separator=self.delimiter)
            if mark >= 0 or (text := next(later, None)) is None:
                break
            lines_before, start = block.lines_before + block.text.count(b"\n"), 0
            block = Grid(self.name, text, separator=self.delimiter, lines_before=lines_before)
        if until is not None and mark < 0:
            raise InputError(f"{self.name} has no line {until.decode()}: it is cut short. Download it again.")

    @cached_property
    def delimiter(self) -> str:
        if self.separator is not None:
            return self.separator
        sample: list[str] = []
        size = 0
        for line in self._lines(self.start):
            if line.strip() and not (line.startswith(b"#") and not sample):
                sample.append(line.decode()[: 4 * _SNIFFED_BYTES])
                size += len(line)
            if len(sample) >= _SNIFFED_LINES or (size > _SNIFFED_BYTES and len(sample) > 4):
                break
        # Text with spaces in it is far commoner than a table that they separate.
        offered = [d for d in _DELIMITERS[:-1] if 2 * sum(d in line for line in sample) >= len(sample)] or _DELIMITERS
        if len(offered) == 1:
            return offered[0]
        from clevercsv import Sniffer

        dialect = Sniffer().sniff("".join(sample), delimiters=offered)
        return str(dialect.delimiter) if dialect and dialect.delimiter in offered else offered[0]

    @cached_property
    def quoted(self) -> bool:
        """Tab-separated files often hold bare quotes, which must not swallow the cells after them."""
        return b'"' in self.text and not (self.delimiter == "\t" and _UNCLOSED_QUOTE.search(self.text))

    @cached_property
    def head(self) -> list[Row]:
        head: list[Row] = []
        for row in islice(self.rows(self.start), _HEAD_ROWS):
            head.append(row)
            if row.end - self.start > _HEAD_BYTES and len(head) > 10:
                break
        if not head:
            raise InputError(f"{self.name} holds no table.")
        return head

    def rows(self, start: int) -> Iterator[Row]:
        """The rows that are not blank, from an offset on."""
        first_line, end = self.lines_before + self.text.count(b"\n", 0, start), start

        def lines() -> Iterator[str]:
            nonlocal end
            for line in self._lines(start):
                end += len(line)
                yield line.decode()

        quote = '"' if self.quoted else None
        reader = csv.reader(lines(), delimiter=self.delimiter, quotechar=quote, skipinitialspace=True)
        row_start = start
        try:
            for fields in reader:
                cells = [self.cleaned(field) for field in fields]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(first_line + reader.line_num, row_start, end, cells, len(fields))
                row_start = end
        except csv.Error as error:
            line = self.lines_before + self.text.count(b"\n", 0, row_start) + 1
            raise InputError(f"{self.name}, line {line}: {error}. Look for a quote that is never closed.") from error

    def first_row(self, start: int, what: str) -> Row:
        if (row := next(self.rows(start), None)) is None:
            raise InputError(f"{self.name} ends where {what} was expected. The file may be cut short.")
        return row

    def cleaned(self, field: str) -> str:
        field = field.strip()
        if not self.quoted and len(field) > 1 and field[0] == field[-1] == '"':
            return field[1:-1].replace('""', '"').strip()
        return field

    def texts(self, column: pa.ChunkedArray) -> Labels:
        cells: Labels = pc.utf8_trim_whitespace(column).to_numpy()
        if pc.any(pc.starts_with(column, '"')).as_py() and not self.quoted:
            return np.array([self.cleaned(cell) for cell in cells], dtype=object)
        return cells

    def as_typed(self, width: int, numeric: Collection[int], decimal: str) -> pa.Table | None:
        """The rows as ``width`` columns, if they are regular and the numeric ones hold only plain numbers."""
        if self.delimiter == " " or (self.quoted and self.delimiter.encode() + b' "' in self.text):
            return None
        first = self.first_row(self.start, "a row")
        body = pa.py_buffer(self.text)[first.start : self.end]
        try:
            table = self._parsed(body, max(first.width, width), numeric, decimal, self.delimiter, self.quoted)
        except pa.ArrowInvalid:
            return None
        return table.select(range(width)) if self._is_regular(table, width, first.start) else None

    def as_text(self, width: int, least: int | None = None) -> pa.Table:
        """The rows as ``width`` columns of text. Rows may end early, but not before cell ``least``."""
        if (table := self.as_typed(width, (), ".")) is not None:
            return table
        tidy = self._tidied(self.start, width, width if least is None else least)
        return self._parsed(pa.py_buffer(tidy), width, (), ".", "\t", quoted=True)

    def _is_regular(self, table: pa.Table, width: int, start: int) -> bool:
        """Nothing stands beyond the last column, and no open quote has swallowed a line."""
        if any(any(table.column(i).unique().to_pylist()) for i in range(width, table.num_columns)):
            return False
        end = len(self.text) if self.end is None else self.end
        return not self.quoted or bool(table.num_rows == self.text.count(b"\n", start, end - 1) + 1)

    def _parsed(
        self, body: pa.Buffer, width: int, numeric: Collection[int], decimal: str, delimiter: str, quoted: bool
    ) -> pa.Table:
        longest = max(map(len, islice(self._lines(self.start), _HEAD_ROWS)))
        types = {str(i): pa.float64() if i in numeric else pa.string() for i in range(width)}
        return pa.csv.read_csv(
            body,
            pa.csv.ReadOptions(column_names=list(types), block_size=min(max(2**22, 256 * longest), 2**30)),
            pa.csv.ParseOptions(delimiter=delimiter, quote_char='"' if quoted else False, newlines_in_values=quoted),
            pa.csv.ConvertOptions(column_types=types, null_values=MISSING, decimal_point=decimal, check_utf8=False),
        )

    def _tidied(self, start: int, width: int, least: int) -> bytes:
        """Row by row: even out harmless raggedness, and name the line of any other kind."""
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter="\t", lineterminator="\n")
        narrowest = 0
        for row in self.rows(start):
            if row.width < least and row.cells[0].startswith("#"):
                continue
            if row.width < least and self._starts_footer(row, width, least):
                notice(
                    f"Left out the text below the table in {self.name}, from line {row.line}: {row.cells[0][:60]!r}."
                )
                break
            # Where a format allows short rows, one that is shorter than all others and has no line end was cut.
            is_cut = least > 1 and row.width < narrowest and not self.text.endswith(b"\n", 0, row.end)
            if len(row.cells) > width or row.width < least or is_cut:
                cause = "Look for a stray separator" if len(row.cells) > width else "The file may be cut short"
                raise InputError(
                    f"{self.name}, line {row.line}: expected {width} cells but found {row.width}. "
                    f"{cause}, or a quote may be left open. Remove any text that is no part of the table."
                )
            if any("\n" in cell and cell.count(self.delimiter) >= max(width - 1, 1) for cell in row.cells):
                raise InputError(
                    f"{self.name}, line {row.line}: a cell swallows whole rows. Close the quote before it."
                )
            writer.writerow([*row.cells, *[""] * (width - len(row.cells))])
            narrowest = min(narrowest or width, row.width)
        return tidy.getvalue().encode() or b"\t" * (width - 1) + b"\n"

    def _starts_footer(self, row: Row, width: int, least: int) -> bool:
        """A footer opens with a whole line of text, and no row of the table follows it."""
        is_whole = self.text.endswith(b"\n", 0, row.end) or self.text.endswith(b"\n\n", 0, row.start)
        is_text = not any("\n" in cell for cell in row.cells) and not any(map(_NUMBER.fullmatch, row.cells[1:]))
        later = (other for other in self.rows(row.end) if least <= other.width and len(other.cells) <= width)
        return is_whole and is_text and next(later, None) is None

    def _lines(self, start: int) -> Iterator[bytes]:
        end = len(self.text) if self.end is None else self.end
        while start < end:
            stop = self.text.find(b"\n", start, end) + 1 or end
            yield self.text[start:stop]
            start = stop
