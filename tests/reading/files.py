"""Small files, written the way their programs write them."""

import csv
import io

import numpy as np

GENES = ["TP53", "NA", "007", "Größe µ", "HLA-A", "x y"]
NOTES = ["tumour protein, p53", "5' end; cap", 'the "seventh"', "", "antigen", "plain"]
SAMPLES = ["a1", "a2", "a3", "b 1", "b2", "é3"]
GROUPS = ["null", "null", "null", "Müller", "Müller", "Müller"]
VALUES = np.random.default_rng(0).uniform(0.2, 1400, (6, 6)).round(2)


def delimited(rows, delimiter="\t", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def body(genes, notes, values, decimal="."):
    return [
        [g, n, *(repr(float(v)).replace(".", decimal) for v in row)]
        for g, n, row in zip(genes, notes, values, strict=True)
    ]


def plain_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    return [["gene", "description", *samples], *body(genes, notes, values, decimal)]


def gct_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    return [
        ["#1.2"],
        [len(genes), len(samples)],
        ["Name", "Description", *samples],
        *body(genes, notes, values, decimal),
    ]


def gct13_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    head = [["#1.3"], [len(genes), len(samples), 1, 1], ["id", "description", *samples]]
    return [*head, ["dose", "-666", *range(len(samples))], *body(genes, notes, values, decimal)]


def res_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    rows = [[n, g, *(cell for v in row for cell in (v, "P"))] for g, n, *row in body(genes, notes, values, decimal)]
    return [["Description", "Accession", *(cell for s in samples for cell in (s, ""))], [], [len(genes)], *rows]


def golub_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    header = ["Gene Description", "Gene Accession Number", *(cell for s in samples for cell in (s, "call"))]
    return [header, *res_rows(genes, notes, samples, values, decimal)[3:]]


def geo_rows(genes=GENES, notes=NOTES, samples=SAMPLES, values=VALUES, decimal="."):
    table = [["ID_REF", *samples], *([g, *row] for g, _, *row in body(genes, notes, values, decimal))]
    head = [["!Series_title", "A study"], [], ["!Sample_title", *samples], ["!series_matrix_table_begin"]]
    return [*head, *table, ["!series_matrix_table_end"]]


FORMATS = {
    "t.txt": plain_rows,
    "t.gct": gct_rows,
    "13.gct": gct13_rows,
    "t.res": res_rows,
    "golub.txt": golub_rows,
    "x_series_matrix.txt": geo_rows,
}
SHEET = [["sample", "group", "age"], *([s, g, f"{i}.5"] for i, (s, g) in enumerate(zip(SAMPLES, GROUPS, strict=True)))]


def assert_is_the_table(data, genes=GENES, samples=SAMPLES, values=VALUES):
    assert (list(data.gene.values), list(data["sample"].values)) == (list(genes), list(samples))
    np.testing.assert_array_equal(data.transpose("gene", "sample").values, values)
