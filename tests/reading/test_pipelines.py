"""What today's pipelines write, in the layouts that their manuals give."""

import gzip

import h5py
import numpy as np
import pytest
from scipy import io, sparse

import pcabga
from pcabga import InputError
from tests.reading.files import assert_is_the_table

GENES, SAMPLES = ["g1", "g2", "g3"], ["a", "b"]
COUNTS = np.array([[50, 61], [0, 8], [700, 900]])
STAR_TOTALS = [[name, 9000, 9000, 9000] for name in ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")]


def rows(header, cells, column):
    return [*header, *([gene, *cells(int(count))] for gene, count in zip(GENES, COUNTS[:, column], strict=True))]


def titles(text):
    return [text.split()]


TOOLS = {
    "{}_ReadsPerGene.out.tab": (STAR_TOTALS, lambda n: [n + 2, 1, n]),
    "{}/ReadsPerGene.out.tab": (STAR_TOTALS, lambda n: [n + 2, n, 1]),
    "{}ReadsPerGene.out.tab": (STAR_TOTALS, lambda n: [n, n // 2, n // 2 + 1]),
    "0f3{0}/{0}.rna_seq.augmented_star_gene_counts.tsv": (
        [
            ["# gene-model: GENCODE v36"],
            *titles("gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"),
            ["N_unmapped", "", "", 9000, 9000, 9000, ""],
        ],
        lambda n: ["X", "protein_coding", n, n // 2, n // 2, 1.125],
    ),
    "{}.genes.results": (
        titles("gene_id transcript_id(s) length effective_length expected_count TPM FPKM"),
        lambda n: ["t1,t2", 900, 750.5, f"{n}.00", 1.5, 2.5],
    ),
    "{}/abundance.tsv": (titles("target_id length eff_length est_counts tpm"), lambda n: [900, 750.5, n, 1.5]),
    "{}/quant.sf": (titles("Name Length EffectiveLength TPM NumReads"), lambda n: [900, 750.5, 1.5, f"{n}.000"]),
    "{}.tsv": ([], lambda n: ["SYMBOL", n]),
    "{}/counts.txt": (titles("Geneid Chr Start End Strand Length x.bam"), lambda n: [1, 5, 9, "+", 5, n]),
}


@pytest.fixture
def folder(write, tmp_path):
    def folder(pattern, like=None):
        for column, sample in enumerate(SAMPLES):
            write(f"run/{pattern.format(sample)}", rows(*TOOLS[like or pattern], column))
        return tmp_path / "run"

    return folder


@pytest.mark.parametrize("pattern", TOOLS)
def test_a_counters_folder_is_one_table_and_its_file_is_one_sample(folder, write, pattern):
    write("run/samples.csv", "sample,group,age\na,x,1\nb,y,2\n")
    assert_is_the_table(pcabga.read(folder(pattern)), GENES, SAMPLES, COUNTS)
    np.testing.assert_array_equal(pcabga.read(folder(pattern) / pattern.format("b")), COUNTS[:, 1:])


def test_libraries_that_differ_in_strand_are_all_read_unstranded(folder, write):
    path = folder("{}_ReadsPerGene.out.tab")
    write("run/b_ReadsPerGene.out.tab", rows(*TOOLS["{}/ReadsPerGene.out.tab"], 1))
    np.testing.assert_array_equal(pcabga.read(path), COUNTS + 2)
    np.testing.assert_array_equal(pcabga.read(path, layer="reverse")[:, 0], COUNTS[:, 0])


def test_transcripts_are_called_so_and_a_chip_sums_them(folder, write, caplog):
    path = folder("{}/quant.sf")
    assert "are transcripts" in pcabga.read(path).attrs["notices"]
    for chip in ("g1,B\ng2,A\ng3,B\n", '"","TXNAME","GENEID"\n"1","g1","B"\n"2","g2","A"\n"3","g3","B"\n'):
        assert_is_the_table(pcabga.read(path, chip=write("c.csv", chip)), "AB", SAMPLES, [[0, 8], [750, 961]])
    with pytest.raises(InputError, match="lists none of the ids"):
        pcabga.read(path, chip={"other": "A"})
    assert "transcripts" not in pcabga.read(folder("{}/quant.genes.sf", like="{}/quant.sf")).attrs["notices"]


def test_a_chip_matches_probes_to_a_test_table_of_symbols(write, cli):
    values = np.random.default_rng(0).normal(size=(30, 8)).round(4) + np.outer(np.arange(30) < 5, [0] * 4 + [6] * 4)
    header, labels = ["id", *"abcdefgh"], write("t.cls", "8 2 1\nx x x x y y y y\n")
    train = write("train.tsv", [header, *([f"{j}_at", *row] for j, row in enumerate(values))])
    test = write("test.tsv", [header, *[[f"SYM{j}", *row] for j, row in enumerate(values)][::-1]])
    chip = write("a.chip", [["Probe Set ID", "Gene Symbol"], *([f"{j}_at", f"SYM{j}"] for j in range(30))])
    assert cli("run", train, "--groups", labels, "--test", test, "--chip", chip, "-o", "m.nc").exit_code == 0
    model = pcabga.load("m.nc")
    np.testing.assert_allclose(model.test_score, model.score, atol=1e-9)


def test_htseqs_table_of_several_samples_has_no_header(write):
    totals = [["__no_feature", 9, 9], ["__ambiguous", 9, 9]]
    data = pcabga.read(write("t.tsv", [*([g, *row] for g, row in zip(GENES, COUNTS, strict=True)), *totals]))
    assert_is_the_table(data, GENES, ["1", "2"], COUNTS)


FEATURES = [[f"E{j}", gene, "Gene Expression"] for j, gene in enumerate(GENES)] + [["CD3", "CD3", "Antibody Capture"]]
CELLS = sparse.csc_array(np.vstack([COUNTS, [4, 4]]))


def assert_is_the_10x_table(data):
    assert_is_the_table(data, GENES, SAMPLES, COUNTS)
    assert data.gene_ids.values.tolist() == ["E0", "E1", "E2"]
    assert "sparse" in repr(data)


@pytest.mark.parametrize("prefix", ["", "GSM1_", "outs/filtered/"])
def test_a_10x_folder_is_sparse_and_holds_only_genes(write, tmp_path, prefix):
    features = write(f"x/{prefix}features.tsv", FEATURES)
    write(f"x/{prefix}barcodes.tsv.gz", gzip.compress(b"a\nb\n"))
    io.mmwrite(matrix := tmp_path / f"x/{prefix}matrix.mtx", CELLS)
    assert_is_the_10x_table(pcabga.read(tmp_path / "x"))
    assert_is_the_10x_table(pcabga.read(matrix))
    features.write_text("E0\tg1\n")
    with pytest.raises(InputError, match="4 rows and 2 columns, but the files beside it list 1 features"):
        pcabga.read(matrix)


@pytest.mark.parametrize("version", [2, 3])
def test_a_10x_hdf5_file_is_the_same_table(tmp_path, version):
    matrix, features = (CELLS, FEATURES) if version == 3 else (CELLS[:3], FEATURES[:3])
    keys = ["features/id", "features/name", "features/feature_type"] if version == 3 else ["genes", "gene_names"]
    with h5py.File(path := tmp_path / "x.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        group.update({key: getattr(matrix, key) for key in ("data", "indices", "indptr", "shape")})
        group.update(zip(keys, np.array(features, dtype="S").T, strict=False), barcodes=np.array(SAMPLES, dtype="S"))
    assert_is_the_10x_table(pcabga.read(path))


@pytest.mark.parametrize(
    "measures",
    [
        ["LFQ intensity {}", "Intensity {}", "iBAQ {}", "Peptides {}"],
        ["LFQ.intensity.{}", "Intensity.{}"],
        ["Intensity {}", "iBAQ {}"],
        ["{} MaxLFQ Intensity", "{} Intensity"],
        ["[1] {}.PG.Quantity"],
    ],
    ids=lambda measures: measures[0],
)
def test_protein_groups_give_their_best_measure_without_decoys_and_contaminants(write, caplog, measures):
    header = ["Protein IDs", "Intensity", *(m.format(s) for m in measures[::-1] for s in SAMPLES), "Reverse"]
    others = [1] * (2 * len(measures) - 1)
    body = [[gene, *others, *row, ""] for gene, row in zip(GENES, COUNTS, strict=True)]
    data = pcabga.read(write("p.txt", [header, ["x", *others, 5, 5, "+"], *body, ["CON__1", *others, 5, 5, ""]]))
    assert_is_the_table(data, GENES, SAMPLES, np.where(COUNTS, COUNTS, np.nan))
    assert "Left out 2 proteins" in caplog.text


def test_reporter_intensities_are_those_of_each_experiment(write):
    names = [f"Reporter intensity {kind}{n}{run}" for run in ("", " x") for kind in ("corrected ", "") for n in (1, 2)]
    data = pcabga.read(write("p.txt", [["Protein IDs", *names, "Intensity x"], ["P1", *range(1, 10)]]))
    assert_is_the_table(data, ["P1"], ["1 x", "2 x"], [[5, 6]])


def test_filtered_is_missing_and_so_is_zero_beside_it(write):
    data = pcabga.read(write("t.csv", "protein,a,b,c\nP1,1.5,Filtered,2.5\nP2,0,3.5,4.5\n"))
    np.testing.assert_array_equal(data, [[1.5, np.nan, 2.5], [np.nan, 3.5, 4.5]])


def test_perseus_gives_its_main_columns_and_their_annotations(write):
    text = "a\tb\tScore\tProtein IDs\n#!{Type}E\tE\tN\tT\n#!{C:Group}x\ty\t\t\n7.044\tNaN\t3\tP1\n8\t9.5\t4\tP2\n"
    data = pcabga.read(write("m.txt", text))
    assert_is_the_table(data, ["P1", "P2"], SAMPLES, [[7.044, np.nan], [8, 9.5]])
    assert (data.Group.values.tolist(), data.Score.values.tolist()) == (["x", "y"], [3, 4])


def test_a_geo_dataset_gives_its_subsets_as_annotations(write):
    subset = "^SUBSET = GDS1_1\n!subset_description = {}\n!subset_sample_id = {}\n!subset_type = disease state\n"
    text = "^DATABASE = Geo\n^DATASET = GDS1\n" + subset.format("ill, acute", "GSM2") + subset.format("well", "GSM1")
    text += "^DATASET = GDS1\n#GSM1 = Value for GSM1: one; src: blood\n!dataset_table_begin\n"
    text += "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGene ID\np1\tTP53\t1.5\tnull\t7157\n!dataset_table_end\n"
    data = pcabga.read(write("GDS1.soft.gz", gzip.compress(text.encode())))
    assert_is_the_table(data, ["p1"], ["GSM1", "GSM2"], [[1.5, np.nan]])
    assert (data["disease state"].values.tolist(), data.symbol.item()) == (["well", "ill, acute"], "TP53")


def test_a_format_that_fixes_its_separator_is_not_misled_by_its_cells(write):
    assert pcabga.read_gene_sets(write("s.gmt", "A\tliver, heart, lung\tg1\nB\tgut, skin, eye\tg2\tg3\n")) == {
        "A": ["g1"],
        "B": ["g2", "g3"],
    }
    head = '!Sample_title\t"x, y"\t"z\r"\n!series_matrix_table_begin\n'
    data = pcabga.read(write("g.txt", head + '"ID_REF"\t"a"\t"b"\n"p"\t1\t2\n!series_matrix_table_end\n'))
    assert data.title.values.tolist() == ["x, y", "z"]
    res = "DESCRIPTION\tNAME\ta\t\tb\t\n\n1\nna\tg1\t2.0\tP\t3.0\tP\t\n"
    assert_is_the_table(pcabga.read(write("t.res", res)), ["g1"], SAMPLES, [[2, 3]])


def test_public_10x_and_maxquant_files_equal_other_readers_reading(shared_data):
    import pandas as pd
    import scanpy

    folder = shared_data / "formats/tenx"
    np.testing.assert_array_equal(pcabga.read(folder).T, scanpy.io.read_10x_mtx(folder).X.toarray())
    path = shared_data / "formats/proteomics/proteinGroups.txt"
    np.testing.assert_array_equal(pcabga.read(path).fillna(0), pd.read_table(path).filter(like="LFQ.intensity."))


def test_fragpipes_contaminants_are_marked_in_the_entry_and_not_the_id(write):
    header = ["Protein", "Protein ID", "a Intensity", "b Intensity"]
    data = pcabga.read(write("p.tsv", [header, ["contam_sp|P1|X", "P1", 1, 2], ["sp|P2|Y", "P2", 3, 4]]))
    assert_is_the_table(data, ["P2"], SAMPLES, [[3, 4]])


@pytest.mark.parametrize(
    ("names", "samples"),
    [
        ("L,H,x,L x,H x,y,L y,H y", "L x,H x,L y,H y"),
        ("L,M,H,x,L x,M x,H x", "L x,M x,H x"),
        ("L,H", "L,H"),
        ("L 1,H 1,C 1", "L 1,H 1,C 1"),
    ],
)
def test_silac_samples_are_the_channels_of_each_experiment(write, names, samples):
    names, samples = names.split(","), samples.split(",")
    table = [["Protein IDs", *(f"Intensity {name}" for name in names)], ["P1", *range(1, len(names) + 1)]]
    assert_is_the_table(pcabga.read(write("p.txt", table)), ["P1"], samples, [[names.index(s) + 1 for s in samples]])


def test_starsolos_other_matrices_share_the_lists_beside_them(write, tmp_path):
    write("x/features.tsv", FEATURES)
    write("x/barcodes.tsv", "a\nb\n")
    for times, name in enumerate(["spliced", "unspliced", "UniqueAndMult-EM"], start=2):
        io.mmwrite(tmp_path / f"x/{name}.mtx", times * CELLS)
    with pytest.raises(InputError, match="Choose one with `name`"):
        pcabga.read(tmp_path / "x")
    np.testing.assert_array_equal(pcabga.read(tmp_path / "x", name="spliced"), 2 * COUNTS)
    np.testing.assert_array_equal(pcabga.read(tmp_path / "x/UniqueAndMult-EM.mtx"), 4 * COUNTS)
    io.mmwrite(tmp_path / "x/matrix.mtx", CELLS)
    assert_is_the_10x_table(data := pcabga.read(tmp_path / "x"))
    assert "Choose another matrix" in data.attrs["notices"]


def test_an_uncompressed_matrix_of_many_lines_is_read_and_a_damaged_one_is_refused(write, tmp_path):
    counts = np.random.default_rng(0).poisson(2, (400, 30))
    write("x/features.tsv", "".join(f"E{i}\tG{i}\n" for i in range(400)))
    write("x/barcodes.tsv", "".join(f"b{i}\n" for i in range(30)))
    io.mmwrite(path := tmp_path / "x/matrix.mtx", sparse.coo_array(counts))
    np.testing.assert_array_equal(pcabga.read(path.parent), counts)
    whole = path.read_text()
    for damaged in (whole[:5000], whole.replace("\n2 ", "\nx ", 1), whole.replace("coordinate", "x")):
        with pytest.raises(InputError, match="damaged"):
            pcabga.read(write("x/matrix.mtx", damaged))


def test_a_matrix_that_announces_too_many_values_is_refused_before_it_is_read(write):
    write("x/features.tsv", FEATURES)
    write("x/barcodes.tsv", "a\nb\n")
    with pytest.raises(InputError, match="more than the limit"):
        pcabga.read(write("x/matrix.mtx", f"%%MatrixMarket matrix coordinate integer general\n4 2 {10**12}\n1 1 1\n"))


@pytest.mark.parametrize("prefix", ["{}.", "{}/"])
def test_logs_beside_the_counts_are_skipped(folder, write, prefix):
    for start in (f"run/{prefix.format(sample)}" for sample in SAMPLES):
        write(f"{start}Log.final.out", "  Number of input reads |\t900\n  Average input read length |\t100\n")
        write(f"{start}Log.std.out", "")
        write(f"{start}SJ.out.tab", "chr1\t5\t9\t1\nchr2\t7\t20\t2\n")
        write(f"{start}job.out", "started\nthreads 4\nmapping reads\nfinished well\n")
    assert_is_the_table(pcabga.read(folder(f"{prefix}featureCounts.txt", "{}/counts.txt")), GENES, SAMPLES, COUNTS)


def test_a_folders_only_file_of_counts_may_hold_every_sample(write):
    write("run/aLog.final.out", "Number of input reads |\t900\n")
    path = write("run/counts.txt", [["Geneid", *SAMPLES], *([g, *row] for g, row in zip(GENES, COUNTS, strict=True))])
    assert_is_the_table(pcabga.read(path.parent), GENES, SAMPLES, COUNTS)


@pytest.mark.parametrize(
    ("name", "descriptions"), [("s.gmx", "up in x\tdown"), ("s.gmx", "\t"), ("s.txt", "na\thttps://example.org/B")]
)
def test_the_sets_of_a_gmx_file_are_its_columns(write, name, descriptions):
    path = write(name, f"A\tB\n{descriptions}\ng1\tg2\n\tg3\n")
    assert pcabga.read_gene_sets(path) == {"A": ["g1"], "B": ["g2", "g3"]}


def test_a_code_fence_is_no_gene_of_a_set(write):
    path = write("s.gmx", "```tsv\nA\tB\nna\tna\ng1\tg2\n```\n")
    assert pcabga.read_gene_sets(path) == {"A": ["g1"], "B": ["g2"]}


def test_a_counters_file_may_have_been_retitled_or_have_a_comment_above_it(write):
    salmon = rows([["name", "length", "effective length", "tpm", "num reads"]], lambda n: [900, 750.5, 1.5, n], 0)
    for table in (salmon, rows([["# Exported today"]], lambda n: [n], 0), rows([["Counts", ""]], lambda n: [n], 0)):
        assert_is_the_table(pcabga.read(write("a.txt", table)), GENES, ["a"], COUNTS[:, :1])


def test_a_total_is_known_by_the_first_column_where_the_ids_stand_in_another(write):
    table = [["a", "b", "gene"], *([*row, gene] for gene, row in zip(GENES, COUNTS, strict=True))]
    table = [[kind, *row] for kind, row in zip(["class", *"xxx"], table, strict=True)] + [["Total", 750, 969, ""]]
    assert_is_the_table(pcabga.read(write("t.tsv", table)), GENES, SAMPLES, COUNTS)


def test_a_chips_columns_may_stand_in_any_order(write):
    assert pcabga.read_chip(write("a.chip", "Gene Title\tGene Symbol\tProbe Set ID\nx y\tA\t1_at\n")) == {"1_at": "A"}
