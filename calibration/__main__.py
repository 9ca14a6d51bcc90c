"""Print the calibration tables: python -m calibration [PART ...]. Exits 1 if a bound is missed."""

import argparse
import sys

from calibration import PARTS, rows_of
from calibration.measuring import measure
from calibration.rows import table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose study or measure has this text")
    parser.add_argument("--seed-offset", type=int, default=0, metavar="N", help="each row's first seed; 0 by default")
    parser.add_argument("--processes", type=int, help="one for each core by default")
    arguments = parser.parse_args()
    if arguments.seed_offset < 0:
        parser.error("--seed-offset must be 0 or more")
    rows = {
        (part, number): row
        for part in arguments.parts or PARTS
        for number, row in enumerate(rows_of(part))
        if arguments.only in f"{row.study} {row.measure}"
    }
    if not rows:
        parser.error(f"no row has the text {arguments.only!r}")
    figures = []
    measured = measure(list(rows), arguments.seed_offset, arguments.processes)
    for row, (figure, seconds) in zip(rows.values(), measured, strict=True):
        print(f"{seconds:5.0f} s  {row.line(figure)}", file=sys.stderr, flush=True)
        figures.append((row, figure))
    for title, planted in (("Where the groups do not differ", False), ("Where something differs", True)):
        if own := [(row, figure) for row, figure in figures if row.planted == planted]:
            print(f"## {title}\n", *table(own), "", sep="\n")
    if missed := [row.line(figure) for row, figure in figures if not row.allows(figure)]:
        print(f"Bounds missed: {len(missed)} of {len(figures)} rows.", *missed, sep="\n", file=sys.stderr)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
