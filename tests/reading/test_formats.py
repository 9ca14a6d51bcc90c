import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from tests.reading.files import (
    GENES,
    GROUPS,
    SAMPLES,
    VALUES,
    assert_is_the_table,
    delimited,
    gct_rows,
    golub_rows,
    plain_rows,
)

R_FILES = Path(__file__).parents[2] / "fixtures" / "r_data"


def test_gct_13_annotations_become_coordinates_and_666_is_missing_only_in_them(write):
    data = pcabga.read(
        write(
            "t.gct",
            "#1.3\n2\t2\t1\t2\nid\tdose\ta\tb\ndose\t-666\t5\t-666\ncell\t-666\tx\ty\ng\tlow\t-666\t1\nh\t-666\t\t2\n",
        )
    )
    np.testing.assert_array_equal(data, [[-666, 1], [np.nan, 2]])
    np.testing.assert_array_equal(data.dose, [5, np.nan])
    assert (data.cell.values.tolist(), data.gene_dose.isnull().values.tolist()) == (["x", "y"], [False, True])


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([7, 6], "line 2 announces 7 genes, but 6 were found"),
        ([5, 6], "announces 5 genes, but 6"),
        ([6, 5], "5 samples, but the header on line 3 names 6"),
    ],
)
def test_gct_counts_must_agree_with_the_body(write, cli, counts, message):
    path = write("t.gct", [["#1.2"], counts, *gct_rows()[2:]])
    with pytest.raises(InputError, match=message):
        pcabga.read(path)
    assert message in cli("info", path).stderr


def test_a_row_that_is_cut_short_is_named_by_its_line(write):
    with pytest.raises(InputError, match="line 9: expected 8 cells but found 4"):
        pcabga.read(write("t.gct", [*gct_rows()[:-1], gct_rows()[-1][:4]]))


@pytest.mark.parametrize("cell", ["NA", "#N/A", "#VALUE!", "", " NaN "])
def test_these_cells_are_missing(write, cell):
    rows = gct_rows()
    rows[4][3] = cell
    assert np.argwhere(pcabga.read(write("t.gct", rows)).isnull().values).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    "cell", ["high", "inf", "-Infinity", "1e999", "12-Mar", "2020-03-01", "TRUE", "1.2.3", "<0.1", "0x1F"]
)
@pytest.mark.parametrize("name", ["t.gct", "t.tsv"])
def test_other_text_in_a_cell_is_an_error_that_names_gene_and_sample(write, cli, name, cell):
    rows = gct_rows() if name == "t.gct" else plain_rows()
    rows[-2][3] = cell
    result = cli("info", write(name, rows))
    assert result.exit_code == 2
    assert "gene HLA-A, sample a2" in result.stderr


def test_repeated_ids_are_kept_and_cannot_be_joined_on(write, caplog):
    path = write("t.tsv", plain_rows(["1-Mar", "1-Mar", *GENES[2:]], samples=["a1", "a1", *SAMPLES[2:]]))
    assert_is_the_table(pcabga.read(path), ["1-Mar", "1-Mar-1", *GENES[2:]], ["a1", "a1-1", *SAMPLES[2:]])
    assert "repeated (1-Mar)" in caplog.text
    with pytest.raises(InputError, match="repeats the sample id a1"):
        pcabga.read(path, write("s.tsv", [["id", "group"], *zip(SAMPLES, GROUPS, strict=True)]))
    with pytest.raises(InputError, match="lists the sample a1 more than once"):
        pcabga.read(
            write("t.tsv", plain_rows()), write("s.tsv", [["id", "group"], ["a1", "x"], ["a2", "x"], ["a1", "y"]])
        )


def test_a_row_that_looks_like_a_cls_header_is_still_a_row(write):
    data = pcabga.read(
        write("t.csv", "gene,1,2\n7157,2,1\n672,3,4\n"), write("s.csv", "id,group,batch\n1,2,1\n2,1,1\n")
    )
    assert (data.gene.values.tolist(), data.group.values.tolist()) == (["7157", "672"], [2, 1])


def test_sheets_keep_ids_as_text_and_may_lack_a_header(write):
    table = write("t.csv", "gene,007,7,1.10\nx,1,2,3\ny,4,5,6\n")
    data = pcabga.read(table, write("s.csv", "patient,dose,id\n01,NA,7\n02,2,007\n02,3,1.10\n"))
    assert data.patient.values.tolist() == ["02", "01", "02"]
    np.testing.assert_array_equal(data.dose, [2, np.nan, 3])
    assert pcabga.read(table, write("s.csv", "7,B\n007,A\n1.10,B\n")).group.values.tolist() == ["A", "B", "B"]


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("4 2 1\n# A B\n0 0 1 1", "AABB"),
        ("4 2 1\n#A B\nB A B A", "BABA"),
        ("4 2 1\nx y y x", "xyyx"),
        ("4 2 1\n# A B\nm f f m", "ABBA"),
        ("4 2 1\n# A B\n2 1 1 2", "ABBA"),
        ("4 2 1\n# A B\nb a\nb a", "BABA"),
        ("4 2 1\n# 1 0\n0 1 0 1", "0101"),
        ("4,2,1,\r\n# A,B,,\r\n0,1,0,1\r\n", "ABAB"),
    ],
)
def test_cls_labels(write, text, groups):
    assert (
        "".join(pcabga.read(write("t.csv", "gene,a,b,c,d\nx,1,2,3,4\n"), write("t.cls", text)).group.values) == groups
    )


def test_a_cls_file_that_genepattern_and_gsea_read_differently_is_not_guessed(write):
    table, labels = write("t.csv", "gene,a,b,c,d\nx,1,2,3,4\n"), write("t.cls", "4 2 1\n# Case Control\n1 0 1 0\n")
    with pytest.raises(InputError, match=r"0 = Case, 1 = Control \(`cls_order=.index.`\).*0 = Control, 1 = Case"):
        pcabga.read(table, labels)
    assert [pcabga.read(table, labels, cls_order=order).group.values[0] for order in ("index", "appearance")] == [
        "Control",
        "Case",
    ]


def test_cls_files_must_match_the_table_and_may_be_numeric(write):
    table = write("t.csv", "gene,a,b,c\nx,1,2,3\n")
    with pytest.raises(InputError, match=r"t.cls lists 4 samples, but t.csv has 3"):
        pcabga.read(table, write("t.cls", "4 2 1\n# A B\n0 0 1 1\n"))
    data = pcabga.read(table, write("t.cls", "#numeric\n#age\n1.5 NA -3\n#dose\n1 2 3\n"))
    np.testing.assert_array_equal([data.age, data.dose], [[1.5, np.nan, -3], [1, 2, 3]])


def test_tables_as_r_and_pandas_write_them(write):
    table = pd.DataFrame(VALUES, GENES, SAMPLES)
    numbered = table.rename_axis("gene").reset_index()
    short_header = delimited(
        [SAMPLES, *([gene, *row] for gene, row in zip(GENES, VALUES.tolist(), strict=True))], " ", 2
    )
    for text in (table.to_csv(), table.to_csv(sep="\t", index_label=False), numbered.to_csv(), short_header):
        assert_is_the_table(pcabga.read(write("t.txt", text)))


def test_samples_may_be_in_rows_and_numeric_columns_may_be_annotations(write):
    table = pd.DataFrame(VALUES.T, SAMPLES, GENES).assign(group=GROUPS, age=range(6))
    data = pcabga.read(write("t.csv", table.to_csv()), samples_in_rows=True, annotations=["age"])
    assert_is_the_table(data)
    assert (data.group.values.tolist(), data.age.values.tolist()) == (GROUPS, list(range(6)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TP53,1.5,2\nBRCA1,3,4\n", "no header"),
        ("s1,s2\n1.5,2\n2.5,3\n", "holds measurements"),
        ("", "empty"),
        ("gene,a,b\n", "no rows"),
    ],
)
def test_a_table_without_its_labels_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        pcabga.read(write("t.csv", text))


def test_featurecounts_positions_are_annotations(write):
    text = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf"\n'
    text += "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\n"
    data = pcabga.read(write("counts.txt", text + "g1\t1\t11\t20\t+\t10\t5\t6\ng2\t1;1\t31;51\t40;60\t-;-\t20\t7\t8\n"))
    assert_is_the_table(data, ["g1", "g2"], ["a.bam", "b.bam"], [[5, 6], [7, 8]])
    assert data.Length.values.tolist() == [10, 20]


def test_a_folder_of_htseq_files_is_one_table(write, tmp_path):
    write("htseq/a.counts.txt", "g1\t5\ng2\t7\n__no_feature\t99\n__ambiguous\t1\n")
    write("htseq/b.txt.gz", gzip.compress(b"g2\t8\ng1\t6\n__no_feature\t99\n__ambiguous\t1\n"))
    write("htseq/samples.csv", "sample,group\na,x\nb,y\n")
    assert_is_the_table(pcabga.read(tmp_path / "htseq"), ["g1", "g2"], ["a", "b"], [[5, 6], [7, 8]])
    write("htseq/c.txt", "g1\t5\n")
    with pytest.raises(InputError, match=r"do not list the same genes \(g2\)"):
        pcabga.read(tmp_path / "htseq")


def test_a_folder_of_salmon_results_is_one_table(write, tmp_path):
    for sample, reads in (("a", 5.5), ("b", 6)):
        write(
            f"salmon/{sample}/quant.sf",
            f"Name\tLength\tEffectiveLength\tTPM\tNumReads\nt1\t9\t8\t1\t{reads}\nt2\t9\t8\t2\t7\n",
        )
    assert_is_the_table(pcabga.read(tmp_path / "salmon"), ["t1", "t2"], ["a", "b"], [[5.5, 6], [7, 7]])


def test_geo_characteristics_go_by_key_even_where_they_are_shifted(write):
    head = '!Sample_title\t"one"\t"two"\n!Sample_characteristics_ch1\t"age: 50"\t"sex: F"\n'
    head += '!Sample_characteristics_ch1\t"sex: M"\t""\n'
    table = '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"p"\t1\tnull\n!series_matrix_table_end\n'
    data = pcabga.read(write("g.txt", head + table))
    assert (data.title.values.tolist(), data.sex.values.tolist()) == (["one", "two"], ["M", "F"])
    np.testing.assert_array_equal([data.age, data[0]], [[50, np.nan], [1, np.nan]])


def test_gene_sets_and_chips(write):
    assert pcabga.read_gene_sets(write("s.gmt", "ONE\thttp://x\tA\tB\t\nTWO\t\tNA\n")) == {
        "ONE": ["A", "B"],
        "TWO": ["NA"],
    }
    chip = write("a.chip", "Probe Set ID\tGene Symbol\tGene Title\n1_at\tA\tfirst, gene\n2_at\t---\t---\n3_at\tB\tb\n")
    assert pcabga.read_chip(chip) == {"1_at": "A", "3_at": "B"}


@pytest.mark.parametrize(
    ("file", "name"), [("matrix.rds", None), ("frame.rds", None), ("eset.rds", None), ("both.rda", "values")]
)
def test_r_files_are_read_without_r(file, name):
    data = pcabga.read(R_FILES / file, name=name)
    assert_is_the_table(data, ["g1", "NA", 'gé "3"'], ["a 1", "b"], [[1.5, 4], [2, 5], [3, np.nan]])
    if file == "eset.rds":
        assert (data.group.values.tolist(), data.symbol.values.tolist()) == (["x", "y"], ["A", "B", "C"])


def test_an_rda_with_several_tables_needs_a_name():
    with pytest.raises(InputError, match=r"values, frame.*`name`"):
        pcabga.read(R_FILES / "both.rda")


@pytest.mark.parametrize("name", ["t.xlsx", "t.rds", "t.h5ad"])
def test_damaged_binary_files_raise_our_own_error(write, name):
    opening = {
        "t.xlsx": b"PK\x03\x04",
        "t.rds": (R_FILES / "eset.rds").read_bytes()[:200],
        "t.h5ad": b"\x89HDF\r\n\x1a\n",
    }
    with pytest.raises(InputError, match="damaged or cut short"):
        pcabga.read(write(name, opening[name] + bytes(50)))


def python(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)


def test_xarray_opens_a_gct_by_itself_and_loads_nothing_of_ours_before(write):
    code = """
import sys, xarray as xr
xr.backends.list_engines()
print(sorted(name for name in sys.modules if name.startswith("pcabga")))
print(xr.open_dataarray(sys.argv[1]).shape)
"""
    assert python(code, write("t.gct", gct_rows())) == "['pcabga_adapters', 'pcabga_adapters.backend']\n(6, 6)\n"
    assert_is_the_table(xr.open_dataarray(write("t.csv", plain_rows()), engine="pcabga"))


def test_another_package_can_add_a_format(write, tmp_path, monkeypatch):
    write("demo_plugin-1.dist-info/METADATA", "Name: demo-plugin\nVersion: 1\n")
    write("demo_plugin-1.dist-info/entry_points.txt", "[pcabga.formats]\nnpy = demo_plugin:read\n")
    write(
        "demo_plugin.py",
        "import numpy, xarray\nread = lambda path: xarray.DataArray(numpy.load(path), dims=('gene', 'sample'))\n",
    )
    monkeypatch.syspath_prepend(tmp_path)
    np.save(tmp_path / "t.npy", VALUES)
    np.testing.assert_array_equal(pcabga.read(tmp_path / "t.npy"), VALUES)
    np.testing.assert_array_equal(xr.open_dataarray(tmp_path / "t.npy"), VALUES)


def test_false_headers_and_endless_gzips_are_refused_in_little_memory(write):
    code = """
import resource, sys, pcabga
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        pcabga.read(path)
    except pcabga.InputError as error:
        print(error)
"""
    liar = write("liar.gct", [["#1.2"], [10**9, 6], *gct_rows()[2:]])
    bomb = write("bomb.tsv.gz", gzip.compress(b"1\t" * 2**23, 1) * 200)
    first, second = python(code, liar, bomb).splitlines()
    assert "announces 1000000000 genes, but 6 were found" in first
    assert "a line is longer than 64 MiB" in second


def test_an_archive_is_called_one_and_not_damaged(write, tmp_path):
    table = write("in/t.tsv", plain_rows())
    archives = [shutil.make_archive(tmp_path / "a", kind, table.parent) for kind in ("zip", "gztar")]
    for path in (*archives, write("x.h5ad.gz", gzip.compress(b"\x89HDF\r\n"))):
        with pytest.raises(InputError, match=r"archive\. Unpack it"):
            pcabga.read(path)


@pytest.mark.parametrize("change", ["reversed", "calls last", "a call deleted", "saved by pandas"])
def test_every_patient_of_a_golub_table_is_read_wherever_the_calls_stand(write, change):
    rows = golub_rows()
    text = {
        "reversed": [row[::-1] for row in rows],
        "calls last": [row[:2] + row[2::2] + row[3::2] for row in rows],
        "a call deleted": [row[:5] + row[6:] for row in rows],
        "saved by pandas": pd.read_table(write("clean.txt", rows), keep_default_na=False).to_csv(),
    }[change]
    data = pcabga.read(write("t.txt", text))
    assert data.sizes["sample"] == len(SAMPLES)
    assert_is_the_table(data.sel(sample=SAMPLES))
