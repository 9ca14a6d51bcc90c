"""Which rows are genes and which columns are samples, and which row of a sheet belongs to which sample."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pcabga
from pcabga import InputError
from tests.reading.files import assert_is_the_table, gct_rows

SAMPLES, GROUPS = [f"s{i}" for i in range(1, 9)], ["ctl"] * 4 + ["trt"] * 4
SHEET = pd.DataFrame({"sample": SAMPLES, "group": GROUPS})


def counts(seed=0, n_genes=120):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(5, 1, (n_genes, 1)) * rng.lognormal(0, 0.2, (n_genes, 8))
    return pd.DataFrame(rng.poisson(means), pd.Index([f"G{j}" for j in range(n_genes)], name="gene"), SAMPLES)


TABLE = counts()


@pytest.fixture
def read(write):
    def read(table, sheet=None, index=True, **options):
        sheet = sheet if sheet is None or isinstance(sheet, str) else sheet.to_csv(index=False)
        return pcabga.read(write("t.csv", table.to_csv(index=index)), sheet and write("s.csv", sheet), **options)

    return read


def assert_is(data, table=TABLE):
    assert_is_the_table(data, table.index, table.columns, table)


EXTRAS = {
    "sum": lambda table, rng: table.sum(axis=1),
    "rounded mean": lambda table, rng: table.mean(axis=1).round(2),
    "mean of a group": lambda table, rng: table.iloc[:, 4:].mean(axis=1),
}
ODD = {
    "constant": lambda table, rng: 1,
    "second id": lambda table, rng: rng.choice(10**5, len(table), replace=False),
    "p-value": lambda table, rng: rng.uniform(size=len(table)),
    "fold change": lambda table, rng: rng.normal(size=len(table)),
}


@pytest.mark.parametrize("place", [0, 8])
@pytest.mark.parametrize("kind", EXTRAS)
def test_the_values_show_a_column_to_be_no_sample_whatever_its_title(read, caplog, kind, place):
    table = TABLE.copy()
    table.insert(place, "wert", extra := EXTRAS[kind](TABLE, np.random.default_rng(1)))
    assert_is(data := read(table))
    np.testing.assert_allclose(data.wert, extra)
    assert "Not read as samples of t.csv: wert" in caplog.text
    assert read(table, pd.DataFrame({"sample": table.columns, "group": "x"})).shape == table.shape


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_column_is_a_sample_with_a_note_unless_the_sheet_or_the_user_says_otherwise(read, kind):
    table = TABLE.assign(wert=ODD[kind](TABLE, np.random.default_rng(1)))
    assert read(table).attrs["notices"].startswith("Kept as samples of t.csv: wert")
    for data in (read(table, SHEET), read(table, annotations=["wert"])):
        assert_is(data)
        np.testing.assert_allclose(data.wert, table.wert)


@pytest.mark.parametrize("kind", ["reference", "shallow", "triploid"])
def test_a_sample_that_is_unlike_the_others_is_kept(read, kind):
    rng = np.random.default_rng(0)
    table = {
        "reference": TABLE.div(TABLE.s1, axis=0).round(4),
        "shallow": pd.DataFrame(rng.poisson([3] + [300] * 7, TABLE.shape), TABLE.index, SAMPLES),
        "triploid": TABLE * 0 + [3, *[2] * 7] + rng.choice([-1, 0, 1], TABLE.shape, p=[0.1, 0.8, 0.1]),
    }[kind].rename(columns={"s1": "first"})
    assert_is(read(table), table)
    assert_is(read(table.T.assign(arm=GROUPS), groups="arm"), table)


def test_rows_that_are_titled_as_samples_are_not_silently_genes(read):
    tall = TABLE[:5].T.rename_axis("sample")
    assert "If they are samples, pass `samples_in_rows=True`" in read(tall).attrs["notices"]
    assert not read(tall, samples_in_rows=False).attrs["notices"]


def test_a_sheet_that_misspells_an_id_is_refused_with_both_spellings(read):
    sheet = SHEET.replace("s3", "s-03")
    with pytest.raises(InputError, match=r"does not list s3 of t\.csv, but lists s-03 instead"):
        read(TABLE, sheet)
    assert read(TABLE, pd.concat([sheet, SHEET[2:3]])).group.values.tolist() == GROUPS


def test_a_sheets_row_numbers_never_stand_in_for_ids_that_fit_in_part(read):
    sheet = pd.DataFrame({"": range(1, 10), "sample": range(6, 15), "group": list("abcdefghi")})
    data = read(TABLE.set_axis(range(1, 9), axis=1), sheet)
    assert data.group.to_series().dropna().to_dict() == {"6": "a", "7": "b", "8": "c"}


def test_numbers_in_full_width_digits_are_numbers_and_names_stay_as_typed(read):
    wide = str.maketrans("0123456789.-", "".join(map(chr, [*range(0xFF10, 0xFF1A), 0xFF0E, 0xFF0D])))
    table, groups = TABLE - 100.5, [name.translate(wide) for name in ["g1", "2g"] * 4]
    sheet = SHEET.assign(group=groups, age=["31".translate(wide), *range(32, 39)])
    assert_is(data := read(table.map(lambda value: str(value).translate(wide)), sheet), table)
    assert (data.age.values.tolist(), data.group.values.tolist()) == (list(range(31, 39)), groups)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), st.sampled_from(["counts", "logs", "ratios", "failed", "deep", "copied", "sparse"]))
def test_real_samples_are_kept_however_they_are_named(read, seed, kind):
    rng = np.random.default_rng(seed)
    table = counts(seed).set_axis(["liver", "heart", "lung", "skin", "gut", "brain", "eye", "bone"], axis=1)
    table = {
        "counts": table,
        "logs": np.log2(table + 1).round(4),
        "ratios": table * 0 + rng.normal(size=table.shape).round(4),
        "failed": table.assign(bone=rng.poisson(0.1, len(table))),
        "deep": table.assign(bone=table.bone * 100),
        "copied": table.assign(heart=table.liver, lung=table.liver),
        "sparse": table * 0 + rng.poisson(0.3, table.shape),
    }[kind]
    assert_is(read(table), table)


def test_totals_and_counters_summaries_are_no_genes_wherever_they_stand(read):
    extra = pd.DataFrame(9999, ["N_noFeature", "__ambiguous", "Total"], SAMPLES)
    assert_is(read(pd.concat([extra[:1], TABLE[:50], extra[1:], TABLE[50:]])))


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_are_not_the_ids(read, first):
    table = TABLE.set_axis([str(1000 + 37 * j) for j in range(len(TABLE))])
    numbered = table.rename_axis("ENTREZID").reset_index().set_axis(range(first, first + len(TABLE)))
    assert_is(read(numbered), table)
    assert_is(read(numbered.set_axis(numbered.index[::-1] * 150 + 7)), table)


@pytest.mark.parametrize("labels", [GROUPS, [0] * 4 + [1] * 4], ids=["text", "coded"])
def test_groups_that_name_a_row_or_a_column_settle_the_orientation(read, write, labels):
    row = pd.DataFrame([labels], ["arm"], SAMPLES)
    for table in (pd.concat([row, TABLE]), pd.concat([TABLE, row]), TABLE.T.assign(arm=labels)):
        assert_is(data := read(table, groups="arm"))
        assert data.arm.values.tolist() == labels
    model = pcabga.bga(write("t.csv", TABLE.T.assign(arm=labels).to_csv(index=False)), "arm")
    assert model.gene.values.tolist() == TABLE.index.tolist()


def test_a_sheet_or_a_column_of_labels_shows_that_rows_are_samples(read):
    assert_is(read(TABLE.T, SHEET))
    assert_is(read(TABLE.T.assign(label=[0, 1] * 4)))
    classed = TABLE.rename_axis("lipid").assign(**{"class": ["PC", "TG"] * 60})
    assert_is(read(classed))
    assert read(classed, SHEET.rename(columns={"group": "class"}), groups="class")["sample_class"].size == 8


def test_a_table_without_ids_is_numbered_once_its_orientation_is_known(read):
    with pytest.raises(InputError, match=r"samples_in_rows=True.*samples_in_rows=False"):
        read(TABLE, index=False)
    assert_is(read(TABLE, SHEET, index=False), TABLE.set_axis([str(j + 1) for j in range(len(TABLE))]))
    labels_first = TABLE.T.assign(arm=GROUPS)[["arm", *TABLE.index]]
    assert_is(read(labels_first, index=False, groups="arm"), TABLE.set_axis(list("12345678"), axis=1))


def test_an_unlabelled_test_table_runs_the_way_that_the_training_genes_show(write, cli):
    train, test = write("a.csv", TABLE.T.assign(arm=GROUPS).to_csv()), write("b.csv", counts(0).T[:3].to_csv())
    assert cli("run", train, "--groups", "arm", "--test", test, "-o", "m.nc").exit_code == 0
    assert pcabga.load("m.nc").test_sample.values.tolist() == SAMPLES[:3]


def test_a_row_of_labels_may_stand_above_the_header(write):
    data = pcabga.read(write("t.csv", ",".join(["Group", *GROUPS]) + "\n" + TABLE.to_csv()))
    assert_is(data)
    assert data.Group.values.tolist() == GROUPS


def test_a_long_table_is_known_by_its_ids_whatever_their_titles(read):
    long = TABLE.stack().rename_axis(["lipid", "mouse"]).reset_index(name="area")
    assert_is(read(long))
    assert_is(read(long.sort_values("mouse", kind="stable"), index=False))


def test_a_coded_class_among_noise_does_not_classify_it(read):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30))).add_prefix("G")
    model = pcabga.bga(read(noise.assign(arm=["a", "b"] * 20, code=[1, 9] * 20), groups="arm"), "arm")
    assert float(model.cv_accuracy) < 0.75
    assert "only recodes the groups: code" in model.attrs["notices"]


def test_a_long_table_is_read_with_the_annotations_of_its_samples_and_genes(read):
    long = TABLE.reset_index().melt("gene", var_name="sample", value_name="reads").merge(SHEET)
    long = long.assign(day=long["sample"].str[1].astype(int), length=long.gene.str[1:].astype(int))
    for rows in (long, long.sample(frac=1, random_state=0)):
        data = read(rows, index=False).sel(gene=TABLE.index, sample=SAMPLES)
        assert_is(data)
        assert (data.group.values.tolist(), data.day.values.tolist()) == (GROUPS, list(range(1, 9)))
        assert data.length.dims == ("gene",)
    with pytest.raises(InputError, match="several columns of values: reads, tpm"):
        read(long.assign(tpm=long.reads / 2), index=False)
    assert_is(read(long.assign(tpm=long.reads / 2), index=False, layer="tpm"), TABLE / 2)
    with pytest.raises(InputError, match="several rows for the gene G0 in the sample s1"):
        read(pd.concat([long, long[:1]]), index=False)


SHEETS = {
    "partner first": SHEET.assign(partner=SAMPLES[::-1])[["partner", "sample", "group"]].to_csv(index=False),
    "lanes": pd.concat([SHEET.assign(lane=1), SHEET.assign(lane=2)]).to_csv(index=False),
    "transposed": SHEET.set_index("sample").T.to_csv(),
    "no header": SHEET.to_csv(index=False, header=False),
    "file names": SHEET.assign(sample="/bam/" + SHEET["sample"].str.upper() + ".bam").to_csv(index=False),
    "untitled ids": SHEET.set_index("sample").rename_axis(None).assign(partner=SAMPLES[::-1]).to_csv(),
}


@pytest.mark.parametrize("kind", SHEETS)
def test_a_sheet_gives_each_sample_its_own_label(read, kind):
    assert read(TABLE.iloc[:, ::-1], SHEETS[kind]).group.values.tolist() == GROUPS[::-1]


def test_a_dataframe_is_joined_on_its_index_or_on_a_column(write):
    path = write("t.csv", TABLE.to_csv())
    for sheet in (SHEET[::-1], SHEET[::-1].set_index("sample")):
        assert pcabga.read(path, sheet).group.values.tolist() == GROUPS


def test_a_sheet_is_not_joined_on_its_row_numbers(read):
    numbers = [3, 1, 2, 8, 7, 4, 6, 5]
    table, sheet = TABLE.set_axis(numbers, axis=1), SHEET.assign(sample=numbers).set_axis(range(1, 9))
    assert read(table, sheet.to_csv()).group.values.tolist() == GROUPS
    with pytest.raises(InputError, match=r"No id in s\.csv"):
        read(table, sheet.assign(sample=SAMPLES).to_csv())


def test_two_columns_that_list_the_samples_stop_the_join_until_one_is_named(read):
    sheet = pd.DataFrame({"mate": SAMPLES[::-1], "animal": SAMPLES, "group": GROUPS})
    with pytest.raises(InputError, match=r"both the column mate and the column animal.*`sample_column`"):
        read(TABLE, sheet)
    assert read(TABLE, sheet, sample_column="animal").group.values.tolist() == GROUPS


def test_na_is_a_label_only_in_quotes_and_numbers_may_have_thousands(read):
    data = read(TABLE.iloc[:, :3], 'sample,region,cells\ns1,NA,"1,050.5"\ns2,"NA",7\ns3,EU,NA\n')
    assert data.region.fillna("").values.tolist() == ["", "NA", "EU"]
    np.testing.assert_array_equal(data.cells, [1050.5, 7, np.nan])


def test_cls_labels_that_abbreviate_the_names_take_them(write, caplog):
    data = pcabga.read(write("t.csv", TABLE.to_csv()), write("t.cls", "8 2 1\n# tumour normal\nN N N N T T T T\n"))
    assert data.group.values.tolist() == ["normal"] * 4 + ["tumour"] * 4
    assert "N = normal, T = tumour" in caplog.text


@pytest.mark.parametrize(
    "option",
    [{"samples_in_rows": True}, {"annotations": ["a1"]}, {"layer": "x"}, {"raw": True}, {"name": "x"}],
    ids=str,
)
def test_an_option_that_cannot_apply_is_refused(write, option):
    with pytest.raises(InputError, match=f"is read as a GCT file, to which `{next(iter(option))}` does not apply"):
        pcabga.read(write("t.gct", gct_rows()), **option)


def test_info_shows_how_columns_were_read_and_a_run_repeats_what_was_matched(write, cli):
    table = write("t.csv", TABLE.assign(padj=0.5).add_prefix("lab.").rename(columns={"lab.padj": "padj"}).to_csv())
    sheet = write("s.csv", SHEETS["partner first"])
    shown = " ".join(cli("info", table, "--samples", sheet).stdout.split())
    assert "s.csv was joined on the column sample" in shown
    assert "ids (1) gene samples (8) lab.s1," in shown
    assert "gene annotations (1) padj" in shown
    assert cli("run", table, "--groups", sheet, "-o", "m.nc").exit_code == 0
    assert "Matched 8 sample ids to another spelling" in pcabga.load("m.nc").attrs["notices"]
    assert "no expression values" in cli("info", write("s.csv", SHEET.assign(age=range(8)).to_csv(index=False))).stdout


def test_a_test_table_is_matched_whatever_its_order_its_versions_and_its_repeats(read):
    ids = ["1-Mar", "1-Mar", *(f"ENSG{j:011}." for j in range(118))]
    train = read(TABLE.set_axis([name + "1" * name.endswith(".") for name in ids]), SHEET)
    test = counts(1).set_axis([name + "2" * name.endswith(".") for name in ids])
    first, second = (pcabga.bga(train, "group", test=read(rows), check_scale=False) for rows in (test, test[::-1]))
    np.testing.assert_allclose(first.test_score, second.test_score)
    assert int(first.selected.sum()) == 118


def test_a_saved_model_knows_its_repeated_genes_and_their_other_ids(read, tmp_path):
    table = TABLE.rename(index={"G1": "G0"})
    entrez = range(500, 500 + len(TABLE))
    for train, new in (
        (table, table),
        (table.assign(entrez=entrez), TABLE.set_axis(pd.Index(entrez, name="id"))[::-1]),
    ):
        pcabga.save(pcabga.bga(read(train, SHEET), "group"), tmp_path / "m.nc")
        predicted = pcabga.predict(pcabga.load(tmp_path / "m.nc"), read(new))
        np.testing.assert_allclose(predicted.test_score, predicted.score, atol=1e-9)
