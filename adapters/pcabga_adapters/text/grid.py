"""From text to rows and columns."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from pcabga.data.errors import InputError

MISSING = ("", "NA", "na", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "#NV", "#VALUE!", "#DIV/0!", "#NUM!")

_DELIMITERS = ["\t", ",", ";", "|", " "]
_SNIFFED_LINES, _SNIFFED_BYTES = 30, 2**14
_HEAD_ROWS, _HEAD_BYTES = 200, 2**19
_UNCLOSED_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:(?:[^"\n]|"")*+|(?:[^"\t]|"")*+)" *(?:\t|\n|\Z))')


@dataclass(frozen=True)
class Row:
    line: int
    start: int  # offsets in the text
    end: int
    cells: list[str]  # stripped, and without the empty cells at its end
    width: int  # with them


@dataclass(frozen=True)
class Grid:
    """The text between two offsets, as a table."""

    name: str
    text: bytes
    start: int = 0
    end: int | None = None

    @cached_property
    def delimiter(self) -> str:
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
        first_line, end = self.text.count(b"\n", 0, start), start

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
            line = self.text.count(b"\n", 0, row_start) + 1
            raise InputError(f"{self.name}, line {line}: {error}. Look for a quote that is never closed.") from error

    def cleaned(self, field: str) -> str:
        field = field.strip()
        if not self.quoted and len(field) > 1 and field[0] == field[-1] == '"':
            return field[1:-1].replace('""', '"').strip()
        return field

    def columns(
        self, start: int, width: int, as_text: Collection[int], least: int | None = None, decimal: str = "."
    ) -> list[pa.ChunkedArray]:
        """The rows from an offset on, as ``width`` columns. Rows may end early, but not before cell ``least``."""
        first = next(self.rows(start), None)
        if first is None:
            raise InputError(f"{self.name} has a header but no rows. The file may be cut short.")
        body = pa.py_buffer(self.text)[first.start : self.end]
        try:
            columns = self._parsed(body, max(first.width, width), as_text, decimal, self.delimiter, self.quoted)
            regular = all(column.null_count == len(column) for column in columns[width:])
            regular &= len(columns[0]) == self._line_count(first.start) or not self.quoted
        except pa.ArrowInvalid:
            regular = False
        if not regular or self.delimiter == " " or (self.quoted and self.delimiter.encode() + b' "' in self.text):
            tidy = self._tidied(first.start, width, width if least is None else least)
            columns = self._parsed(pa.py_buffer(tidy), width, as_text, decimal, "\t", quoted=True)
        return columns[:width]

    def _line_count(self, start: int) -> int:
        end = len(self.text) if self.end is None else self.end
        return self.text.count(b"\n", start, end - 1) + 1 if self.quoted else 0

    def _parsed(
        self, body: pa.Buffer, width: int, as_text: Collection[int], decimal: str, delimiter: str, quoted: bool
    ) -> list[pa.ChunkedArray]:
        longest = max(map(len, islice(self._lines(self.start), _HEAD_ROWS)))
        table = pa.csv.read_csv(
            body,
            pa.csv.ReadOptions(
                column_names=[str(i) for i in range(width)], block_size=min(max(2**22, 256 * longest), 2**30)
            ),
            pa.csv.ParseOptions(delimiter=delimiter, quote_char='"' if quoted else False, newlines_in_values=quoted),
            pa.csv.ConvertOptions(
                column_types={str(i): pa.string() for i in as_text},
                null_values=MISSING,
                true_values=[],
                false_values=[],
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
        return list(table.columns)

    def _tidied(self, start: int, width: int, least: int) -> bytes:
        """Row by row: even out harmless raggedness, and name the line of any other kind."""
        tidy = io.StringIO()
        writer = csv.writer(tidy, delimiter="\t", lineterminator="\n")
        for row in self.rows(start):
            if row.width < least and row.cells[0].startswith("#"):
                continue
            if len(row.cells) > width or row.width < least:
                cause = "The file may be cut short" if row.width < least else "Look for a stray separator"
                raise InputError(
                    f"{self.name}, line {row.line}: expected {width} cells but found {row.width}. "
                    f"{cause}, or a quote may be left open."
                )
            if any("\n" in cell and cell.count(self.delimiter) >= max(width - 1, 1) for cell in row.cells):
                raise InputError(
                    f"{self.name}, line {row.line}: a cell swallows whole rows. Close the quote before it."
                )
            writer.writerow([*row.cells, *[""] * (width - len(row.cells))])
        return tidy.getvalue().encode()

    def _lines(self, start: int) -> Iterator[bytes]:
        end = len(self.text) if self.end is None else self.end
        while start < end:
            stop = self.text.find(b"\n", start, end) + 1 or end
            yield self.text[start:stop]
            start = stop
