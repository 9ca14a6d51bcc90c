"""Print the benchmark tables: python -m benchmarks [PART ...]. Exits 1 if the two sides of a row disagree."""

import argparse
import sys
from pathlib import Path

from benchmarks import between_groups, components, reading, single_cell
from benchmarks.accuracy import accuracy_table
from benchmarks.timing import Row

PARTS = {
    "ade4": between_groups.against_ade4,
    "sklearn": between_groups.against_scikit_learn,
    "components": components.against_literal_versions,
    "counts": between_groups.counts_and_blocks,
    "sparse": single_cell.in_memory,
    "disk": single_cell.on_disk,
    "reading": reading.against_pandas,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} and accuracy; all by default")
parser.add_argument("--data-dir", type=Path, default=Path("../shared/data"), help="holds golub/ and diabetes/")
arguments = parser.parse_args()
parts = arguments.parts or [*PARTS, "accuracy"]

print(Row.HEADER)
agreed = True
for part in parts:
    for row in () if part == "accuracy" else PARTS[part](arguments.data_dir):
        print(row, flush=True)
        agreed &= bool(row.same_answer)
if "accuracy" in parts:
    print("", *accuracy_table(arguments.data_dir), sep="\n")
sys.exit(not agreed)
