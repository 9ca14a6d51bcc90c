"""Print the calibration tables: python -m calibration [PART ...]. Exits 1 if a bound is missed."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from threadpoolctl import threadpool_limits

from calibration import PARTS, rows_of
from calibration.rows import Row


def measure(job: tuple[str, int]) -> float:
    row, started = rows_of(job[0])[job[1]], time.process_time()
    with threadpool_limits(1):
        figure, _ = row.measured(row.runs)
    print(f"{time.process_time() - started:5.0f} s  {row.line(figure)}", file=sys.stderr, flush=True)
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose study or measure has this text")
    parser.add_argument("--processes", type=int, help="one for each core by default")
    arguments = parser.parse_args()
    rows = {
        (part, number): row
        for part in arguments.parts or PARTS
        for number, row in enumerate(rows_of(part))
        if arguments.only in f"{row.study} {row.measure}"
    }
    with ProcessPoolExecutor(arguments.processes) as pool:
        figures = list(zip(rows.values(), pool.map(measure, rows), strict=True))
    for title, planted in (("Where the groups do not differ", False), ("Where something differs", True)):
        if lines := [row.line(figure) for row, figure in figures if row.planted == planted]:
            print(f"## {title}\n", Row.HEADER, *lines, "", sep="\n")
    return int(not all(row.allows(figure) for row, figure in figures))


if __name__ == "__main__":
    sys.exit(main())
