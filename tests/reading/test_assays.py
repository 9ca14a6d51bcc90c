"""What instruments write beside their measurements is not measured, and what only resembles it is left alone."""

import numpy as np
import pandas as pd
import pytest

import pcabga
from pcabga import InputError
from tests.reading.files import assert_is_the_table

SAMPLES, GROUPS = [f"s{i}" for i in range(1, 13)], ["ctl", "trt"] * 6
GENES = [f"{a}{b}" for a in "KLMNO" for b in "PQRSTU"]
SHEET = pd.DataFrame({"sample": SAMPLES, "group": GROUPS})
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame((RNG.lognormal(6, 1, (30, 1)) * RNG.lognormal(0, 0.2, (30, 12))).round(2), GENES, SAMPLES)
ROWS = TABLE.T.rename_axis("id").reset_index()
LONG = TABLE.stack().rename_axis(["lipid", "mouse"]).reset_index(name="area")
LONG["arm"] = LONG.mouse.map(dict(zip(SAMPLES, GROUPS, strict=True)))


@pytest.fixture
def read(write):
    def read(table, sheet=None, **options):
        return pcabga.read(
            write("t.csv", table if isinstance(table, str) else table.to_csv(index=False)), sheet, **options
        )

    return read


def by_gene(table=TABLE):
    return table.rename_axis("id").reset_index()


def assert_is(data, table=TABLE):
    assert_is_the_table(data, table.index, table.columns, table)


@pytest.mark.parametrize("times", [1, 3])
def test_repeated_pairs_in_a_long_table_are_refused_by_name(read, times):
    table = pd.concat([LONG, LONG[:1]] if times == 1 else [LONG] * times).assign(area=lambda t: RNG.normal(size=len(t)))
    with pytest.raises(InputError, match="several rows for the gene KP in the sample s1"):
        read(table, groups="arm")


def test_the_positions_of_wells_do_not_make_a_long_table_wide(read):
    wells = pd.concat([LONG, LONG])
    wells.insert(0, "position", [f"A{i}" for i in range(len(wells))])
    with pytest.raises(InputError, match="several rows for the gene KP in the sample s1"):
        read(wells, groups="arm")


def test_a_long_tables_samples_may_be_numbers(read):
    data = read(LONG.assign(mouse=LONG.mouse.str[1:]), groups="arm")
    assert_is(data, TABLE.rename(columns=lambda name: name[1:]))


def test_replicate_wells_are_read_from_a_column_in_which_they_agree(read):
    few = LONG[LONG.lipid.isin(GENES[:3])].rename(columns={"lipid": "Target", "mouse": "Sample", "area": "Cq Mean"})
    wells = pd.concat([few] * 3)
    wells = wells.assign(**{title: RNG.normal(size=len(wells)) for title in ["Cq", *"abcdefgh"]})
    wells.insert(0, "Well", [f"A{i}" for i in range(len(wells))])
    with pytest.raises(InputError, match=r"in which they agree \(Cq Mean\) with `layer`"):
        read(wells)
    assert_is(data := read(wells, layer="Cq Mean"), TABLE[:3])
    assert "A higher Cq Mean means lower expression" in data.attrs["notices"]


def test_a_control_that_is_on_every_plate_and_in_no_group_is_left_out(read):
    control = LONG[LONG.mouse == "s1"].assign(mouse="pool", arm="")
    table = pd.concat([control, LONG, control])
    for data in (read(table, groups="arm"), read(table.drop(columns="arm"), SHEET)):
        assert_is(data)
        assert "Left out pool" in data.attrs["notices"]


def test_the_samples_of_a_long_table_may_outnumber_its_genes(read):
    few = LONG[LONG.lipid.isin(GENES[:4])]
    assert_is(read(few, groups="arm"), TABLE[:4])
    assert_is(read(few.drop(columns="arm"), SHEET), TABLE[:4])
    assert_is(read(few.assign(line=range(len(few))), SHEET), TABLE[:4])


@pytest.mark.parametrize("n_genes", [4, 30])
def test_crossed_labels_do_not_make_a_wide_table_long(read, n_genes):
    table = pd.concat([ROWS.iloc[:, 1 : n_genes + 1]] * 3).assign(site=list("abc") * 12, diet=list("xxxyyyzzz") * 4)
    assert read(table, groups="diet").shape == (n_genes, 36)
    assert read(table.assign(arm=list("ab") * 18), groups="arm").shape == (n_genes, 36)


BOOKKEEPING = {
    "constant": [300] * 12,
    "row numbers": range(12),
    "with gaps": [3, 4, 5, 7, 8, 9, 10, 11, 14, 15, 16, 17],
    "order of injection": RNG.permutation(12) + 1,
}


@pytest.mark.parametrize("place", [0, 1, 31])
@pytest.mark.parametrize("kind", BOOKKEEPING)
def test_a_constant_or_a_running_number_is_no_gene(read, kind, place):
    table = ROWS.copy()
    table.insert(place, "Nr", BOOKKEEPING[kind])
    assert_is(data := read(table, SHEET))
    assert data.Nr.values.tolist() == list(BOOKKEEPING[kind])


def test_a_running_number_is_no_sample(read):
    assert_is(read(by_gene().assign(Nr=range(1, 31))))


@pytest.mark.parametrize("floor", [0, 300])
def test_a_gene_that_rests_on_the_floor_is_still_a_gene(read, floor):
    table = TABLE.clip(lower=floor)
    table.iloc[0] = floor
    assert_is(read(by_gene(table)), table)


def test_a_first_column_of_classes_is_not_the_ids(read):
    table = by_gene().rename(columns={"id": "Name"})
    table.insert(0, "Code Class", ["Endogenous"] * 26 + ["Housekeeping"] * 4)
    assert_is(data := read(table))
    assert "from Name" in data.attrs["notices"]
    assert read(table.rename(columns={"Code Class": "gene"})).gene[0] == "Endogenous"


def test_empty_columns_are_no_samples_unless_they_are_titled_like_them(read):
    areas = TABLE.add_suffix(" Peak area")
    assert_is(data := read(by_gene(areas).assign(ccs=np.nan, partners=np.nan), SHEET), areas)
    assert data.group.values.tolist() == GROUPS
    assert_is(read(by_gene(failed := TABLE.assign(s5=np.nan))), failed)


def test_a_count_beside_intensities_is_no_sample_though_it_rises_with_them(read):
    table = by_gene(TABLE * 1000.1).assign(evidence=TABLE.mean(axis=1).rank().values // 2 + 1)
    assert list(read(table, SHEET)["sample"].values) == SAMPLES
    assert "evidence (unlike the samples)" in read(table).attrs["notices"]


def test_of_several_header_rows_the_one_of_distinct_names_has_the_ids(read):
    head = [["Panel", *["Inflammation"] * 33], ["Assay", *GENES, "Plate ID", "QC Warning", "QC Deviation"]]
    head += [["Uniprot", *(f"P{j}" for j in range(30))]]
    table = ROWS.assign(plate="one", warning="Pass", deviation=RNG.normal(size=12))
    text = "".join(",".join(row).ljust(len(",".join(row)) + 34 - len(row), ",") + "\n" for row in head)
    data = read(text + table.to_csv(index=False, header=False) + "\nLOD" + ",1.5" * 30 + ",,,\n", SHEET)
    assert_is(data)
    assert {"Panel", "Uniprot", "QC Deviation", "LOD"} < set(data.coords)


def test_a_table_may_carry_the_columns_of_its_own_sheet(read):
    sheet = SHEET.assign(year=[2008, 2009, 2011] * 4)
    assert_is(data := read(ROWS.assign(group=GROUPS, year=sheet.year), sheet))
    assert data.year.values.tolist() == sheet.year.tolist()


def test_genes_stay_genes_around_a_label_or_with_a_namesake_in_the_sheet(read):
    table = ROWS.copy()
    table.insert(3, "arm", GROUPS)
    assert_is(read(table, SHEET.assign(KP="mutant", OU="wild")))


@pytest.mark.parametrize("mark", ["|", "; "])
def test_only_the_lowest_rank_of_a_taxonomy_is_read(read, mark):
    leaves = TABLE.set_axis([mark.join(["k", gene[0], gene]) for gene in GENES])
    above = [leaves.sum().to_frame("k").T, leaves.groupby(lambda name: name.rpartition(mark)[0]).sum()]
    every = pd.concat([leaves, *above]).sort_index().round(2)
    assert_is(read(by_gene(every)), leaves)
    assert_is(read(every.T.rename_axis("id").reset_index(), SHEET), leaves)


def test_a_protein_group_is_not_a_rank_below_its_first_protein(read):
    table = TABLE.set_axis([name for gene in GENES[:15] for name in (gene, f"{gene};{gene}-2")])
    assert_is(data := read(by_gene(table)), table)
    assert not data.attrs["notices"]


@pytest.mark.parametrize(
    "footer", ["DATA_END\n#END", "\nSource: the lab, 2020 run", "* Values are peak areas" + "," * 12]
)
def test_text_below_a_table_is_left_out_with_a_note(read, footer):
    assert_is(data := read(by_gene().to_csv(index=False) + footer))
    assert "text below the table" in data.attrs["notices"]


@pytest.mark.parametrize("rest", ["XY", "XY,1.5\n", "Second plate\nXY" + ",1.5" * 12 + "\n"])
def test_a_short_row_that_may_be_damage_is_refused(read, rest):
    with pytest.raises(InputError, match="line 32: expected 13 cells"):
        read(by_gene().to_csv(index=False) + rest)


def test_protein_groups_that_are_cut_after_their_intensities_are_refused(read):
    whole = "Protein IDs,Intensity a,Intensity b,Reverse,id,Sites\nP1,1,2,,0,\nP2,3,4,,1,\nP3,55,66,,2,"
    assert read(whole).shape == read(whole.replace(",\n", "\n").removesuffix(",")).shape == (3, 2)
    assert ["cut short" in read(whole + end).attrs["notices"] for end in ("3;3", "3;34\n")] == [True, False]
    for lost in range(1, 12):
        with pytest.raises(InputError, match="cut short"):
            read(whole[:-lost])


@pytest.mark.parametrize("in_rows", [False, True])
def test_a_workbooks_table_is_not_its_own_sample_sheet(tmp_path, in_rows):
    for ids in (SAMPLES, [f"other{i}" for i in range(12)]):
        with pd.ExcelWriter(path := tmp_path / "study.xlsx") as workbook:
            (ROWS if in_rows else by_gene()).to_excel(workbook, sheet_name="data", index=False)
            SHEET.assign(sample=ids).to_excel(workbook, sheet_name="targets", index=False)
        if ids is SAMPLES:
            assert_is(data := pcabga.read(path, path))
            assert data.group.values.tolist() == GROUPS
    with pytest.raises(InputError, match=r"No id in study\.xlsx \(targets\)"):
        pcabga.read(path, path)
