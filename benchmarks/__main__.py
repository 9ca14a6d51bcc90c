"""Print the benchmark tables: python -m benchmarks [PART ...]. Exits 1 if the two sides of a row disagree."""

import argparse
import sys
from pathlib import Path

from benchmarks import (
    accuracy,
    between_groups,
    commands,
    components,
    donors,
    markers,
    ordination,
    outcomes,
    permutations,
    reading,
    single_cell,
    sizes,
    validation,
    whole_studies,
)
from benchmarks.timing import Row

PARTS = {
    "commands": commands.runs,
    "ade4": between_groups.against_ade4,
    "sklearn": between_groups.against_scikit_learn,
    "default": accuracy.default_answer,
    "training": accuracy.training,
    "outcomes": outcomes.training,
    "transfer": accuracy.label_transfer,
    "limma": markers.against_limma,
    "markers": markers.against_scanpy,
    "response": donors.response,
    "vegan": whole_studies.against_vegan,
    "coinertia": whole_studies.against_ade4,
    "components": components.against_literal_versions,
    "ordinate": ordination.against_scikit_learn,
    "embedding": ordination.against_scanpy,
    "selection": permutations.with_selection,
    "counts": between_groups.counts_and_blocks,
    "sparse": single_cell.in_memory,
    "disk": single_cell.on_disk,
    "donors": donors.on_disk,
    "groups": sizes.many_groups,
    "genes": sizes.many_genes,
    "blocks": sizes.many_blocks,
    "reading": reading.against_pandas,
    "atlas": reading.atlas,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}, accuracy and validation; all by default")
parser.add_argument("--data-dir", type=Path, default=Path("../shared/data"), help="holds the public studies")
arguments = parser.parse_args()
parts = arguments.parts or [*PARTS, "accuracy", "validation"]

print(Row.HEADER)
agreed = True
for part in parts:
    for row in () if part in ("accuracy", "validation") else PARTS[part](arguments.data_dir):
        print(row, flush=True)
        agreed &= bool(row.same_answer)
if "accuracy" in parts:
    print("", *accuracy.accuracy_table(arguments.data_dir), sep="\n")
if "outcomes" in parts:
    print("", *outcomes.accuracy_tables(arguments.data_dir), sep="\n")
if "validation" in parts:
    print("", *validation.tables(arguments.data_dir), sep="\n")
sys.exit(not agreed)
