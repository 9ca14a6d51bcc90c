"""The same table, however it was saved, gives the same result."""

import csv
import gzip

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pcabga
from pcabga import InputError
from tests.reading.files import FORMATS, GROUPS, NOTES, SHEET, assert_is_the_table, delimited, plain_rows


def padded(rows, delimiter):
    width = max(map(len, rows)) + 2
    return delimited([[*row, *[""] * (width - len(row))] for row in rows], delimiter)


WAYS = {
    "tabs": delimited,
    "commas": lambda rows: delimited(rows, ","),
    "semicolons": lambda rows: delimited(rows, ";"),
    "all quoted": lambda rows: delimited(rows, ",", csv.QUOTE_ALL),
    "all quoted tabs": lambda rows: delimited(rows, "\t", csv.QUOTE_ALL),
    "crlf": lambda rows: delimited(rows).replace("\n", "\r\n"),
    "cr": lambda rows: delimited(rows).replace("\n", "\r"),
    "bom": lambda rows: delimited(rows, ",").encode("utf-8-sig"),
    "utf-16": lambda rows: delimited(rows).replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda rows: delimited(rows, ";").encode("cp1252"),
    "gzip": lambda rows: gzip.compress(delimited(rows).encode()),
    "no last line end": lambda rows: delimited(rows).rstrip("\n"),
    "blank rows": lambda rows: "\n" + delimited(rows[:-2]) + "\n  \n" + delimited(rows[-2:]) + "\n\n",
    "rows of separators": lambda rows: padded([*rows[:-2], [], *rows[-2:], []], ";"),
    "padded": lambda rows: padded(rows, ","),
    "stray spaces": lambda rows: delimited([[f" {cell} " for cell in row] for row in rows]),
    "spaces after commas": lambda rows: delimited(rows, "\a", csv.QUOTE_ALL).replace("\a", ", "),
    "title": lambda rows: "Results of the study, March 2020\n\n" + delimited(rows, ","),
    "padded title": lambda rows: padded([["Results"], ["Exported", "today"], [], *rows], ";"),
    "no-break spaces": lambda rows: delimited(rows).replace(" ", "\u00a0"),
    "comment": lambda rows: "# made by a program\n" + delimited(rows),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", FORMATS)
def test_a_table_reads_the_same(write, name, way):
    data = pcabga.read(write(name, WAYS[way](FORMATS[name]())))
    assert_is_the_table(data)
    if "series" not in name:
        assert data.description.fillna("").values.tolist() == NOTES


@pytest.mark.parametrize("delimiter", [";", "\t", ","])
@pytest.mark.parametrize("name", FORMATS)
def test_decimal_commas_read_the_same(write, name, delimiter):
    assert_is_the_table(pcabga.read(write(name, delimited(FORMATS[name](decimal=","), delimiter))))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("n_columns", [2, 3])
def test_a_sample_sheet_reads_the_same(write, way, n_columns):
    rows = [row[:n_columns] for row in (SHEET[0], *SHEET[:0:-1])]
    data = pcabga.read(write("t.tsv", plain_rows()), write("sheet.csv", WAYS[way](rows)))
    assert data.group.values.tolist() == GROUPS
    assert n_columns == 2 or data.age.values.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]


def test_spreadsheets_read_the_same(tmp_path):
    for name, rows in (("t.xlsx", plain_rows()), ("sheet.xlsx", SHEET)):
        workbook = openpyxl.Workbook()
        for row in (["A title"], [], rows[0], *([*row[:2], *map(float, row[2:])] for row in rows[1:])):
            workbook.active.append(row)
        workbook.save(tmp_path / name)
    data = pcabga.read(tmp_path / "t.xlsx", tmp_path / "sheet.xlsx")
    assert_is_the_table(data)
    assert data.group.values.tolist() == GROUPS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('gene,a,b\nx,"1,234.5",2\ny,"12,000",3\n', [1234.5, 12000]),
        ("gene;a;b\nx;1.234,5;2\ny;12.000;3\n", [1234.5, 12000]),
        ("gene;a;b\nx;1\u00a0234,5;2\ny;\u22127;3\n", [1234.5, -7]),
        ("gene;a;b\nx;1,234;2\ny;7,500;3\n", [1.234, 7.5]),
        ("gene\ta\tb\nx\t0,234\t2\ny\t7,500\t3\n", [0.234, 7.5]),
        ("gene;a;b\nx;1.234;2.000\ny;7.500;3.000\n", [1.234, 7.5]),
        ("gene;a;b\nx;1,5E-03;2\ny;+7;3\n", [0.0015, 7]),
        ("gene a b\nx 1.5 2\ny  7 3\n", [1.5, 7]),
    ],
)
def test_numbers_are_read_as_they_were_meant(write, text, expected):
    assert pcabga.read(write("t.csv", text)).values[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("text", "mark"), [("gene\ta\tb\nx\t1,234\t2\ny\t7\t3\n", ","), ("gene;a;b\nx;1.234;2\ny;7;3\n", ".")]
)
def test_an_ambiguous_mark_is_not_guessed(write, text, mark):
    with pytest.raises(InputError, match=r"1[.,]234.*`decimal="):
        pcabga.read(path := write("t.csv", text))
    assert pcabga.read(path, decimal=mark).values[0, 0] == 1.234
    assert pcabga.read(path, decimal=",."[mark == ","]).values[0, 0] == 1234


def test_counts_with_points_for_thousands_are_not_taken_for_decimals(write):
    path = write("t.tsv", "gene\ta\tb\tc\nx\t1.452\t961\t3.308\ny\t12\t14.200\t7\n")
    with pytest.raises(InputError, match="`decimal="):
        pcabga.read(path)
    assert pcabga.read(path, decimal=",").values.tolist() == [[1452, 961, 3308], [12, 14200, 7]]


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize("marks", [".,", ",."], ids=["decimal point", "decimal comma"])
@pytest.mark.parametrize("telling", [1_234_567, 0.5, 1234.25])
@pytest.mark.parametrize("row", [0, 99])
def test_one_cell_that_shows_the_decimal_mark_settles_it_for_every_column(write, separator, marks, telling, row):
    values = np.random.default_rng(0).integers(1000, 99_000, (100, 3)).tolist()
    values[row][1] = telling
    rows = [[f"g{i}", *(f'"{v:,}"'.translate(str.maketrans(".,", marks)) for v in vs)] for i, vs in enumerate(values)]
    text = "".join(separator.join(cells) + "\n" for cells in [["gene", "a", "b", "c"], *rows])
    assert pcabga.read(write("t.txt", text)).values.tolist() == values


def test_one_workbook_may_hold_notes_the_table_and_the_sample_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    for rows in ([["About this study"]], plain_rows(), SHEET):
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path := tmp_path / "study.xlsx")
    assert_is_the_table(data := pcabga.read(path, path))
    assert data.group.values.tolist() == GROUPS


def test_the_column_of_ids_need_not_be_first_but_must_be_there(write):
    assert_is_the_table(pcabga.read(write("t.tsv", [[*row[2:], *row[:2]] for row in plain_rows()])))
    with pytest.raises(InputError, match="holds measurements"):
        pcabga.read(write("t.csv", "s1,s2,s3\n15,2,7\n25,3,8\n"))


def test_a_sample_named_by_one_letter_is_not_taken_for_the_ids(write):
    assert pcabga.read(write("t.csv", "A,B,gene\n15,2,x\n25,3,y\n")).values.tolist() == [[15, 2], [25, 3]]
    assert pcabga.read(write("t.csv", "X,A,B\n7157,2,7\n672,3,8\n")).gene.values.tolist() == ["7157", "672"]
    with pytest.raises(InputError, match="holds measurements"):
        pcabga.read(write("t.csv", "A,B,C\n15,2,7\n25,3,8\n"))


def test_bare_quotes_do_not_swallow_rows(write):
    data = pcabga.read(write("t.tsv", 'gene\tdescription\ta\nx\t"5 prime\t1\ny\tplain\t2\nz\t3 inch"\t3\n'))
    assert data.values.ravel().tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="quote"):
        pcabga.read(write("t.csv", 'gene,description,a\nx,"5 prime,1\ny,plain,2\nz,3 inch",3\n'))


NAMES = st.from_regex(r"[A-Za-zéµ][A-Za-z0-9éµ ,;'_.|-]{0,7}[0-9]", fullmatch=True)


@st.composite
def tables(draw):
    genes, samples = (draw(st.lists(NAMES, min_size=2, max_size=6, unique=True)) for _ in range(2))
    elements = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-999, 9999).map(float)
    values = draw(arrays(np.float64, (len(genes), len(samples)), elements=elements))
    return genes, draw(st.lists(NAMES, min_size=len(genes), max_size=len(genes))), samples, values


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    table=tables(), name=st.sampled_from(list(FORMATS)), way=st.sampled_from(["tabs", "commas", "all quoted", "utf-16"])
)
def test_generated_tables_survive_a_round_trip(write, table, name, way):
    genes, _, samples, values = table
    assert_is_the_table(pcabga.read(write(name, WAYS[way](FORMATS[name](*table)))), genes, samples, values)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    name=st.sampled_from([*FORMATS, "sheet", "cls"]),
    way=st.sampled_from(["tabs", "commas", "semicolons", "utf-16", "gzip"]),
    start=st.floats(0, 1),
    lost=st.sampled_from([0, 1, 5, 40, 10**6]),
    junk=st.sampled_from([b"", b'"', b"\n", b"\t", b",", b"\0", b"\xff", b"9" * 30, b"#"]) | st.binary(max_size=4),
)
def test_a_damaged_file_is_read_or_raises_only_our_own_error(write, name, way, start, lost, junk):
    rows = {"sheet": SHEET, "cls": [[6, 2, 1], ["#", "A", "B"], [0, 0, 0, 1, 1, 1]]}.get(name) or FORMATS[name]()
    whole = write(name, WAYS[way](rows)).read_bytes()
    at = int(start * len(whole))
    path = write(name, whole[:at] + junk + whole[at + lost :])
    try:
        data = pcabga.read(path) if name in FORMATS else pcabga.read(write("t.tsv", plain_rows()), path)
    except InputError as error:
        outcome = str(error)
    else:
        outcome = data.dims
    assert outcome == ("gene", "sample") or outcome.endswith((".", "?"))


@pytest.mark.parametrize("name", ["t.gct", "13.gct", "t.res", "x_series_matrix.txt"])
def test_a_format_that_states_its_size_is_never_read_short(write, name):
    whole = delimited(FORMATS[name]()).encode()
    for length in range(0, whole.rindex(b"\t"), 7):
        with pytest.raises(InputError):
            pcabga.read(write(name, whole[:length]))
