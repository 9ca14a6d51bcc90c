"""How an annotation of numbers is taken, and what is said of it."""

import numpy as np
import pytest

import pcabga
from tests.studies import noise


@pytest.fixture
def data():
    return noise((16, 16), 50, seed=0).assign_coords(batch=("sample", np.arange(32) % 8 + 1))


def headline(result):
    return pcabga.summarise(result).split("\n\n")[1]


def test_running_numbers_are_levels_unless_they_are_said_to_be_a_number(data):
    assert "batch (8 levels)" in headline(pcabga.markers(data, "group", adjust="batch"))
    assert "batch (as a number)" in headline(pcabga.markers(data, "group", adjust="I(batch)"))
    assert [pcabga.partition(data, terms).df.item() for terms in ("batch", "I(batch)")] == [7, 1]
    assert "batch was taken as 8 levels" in headline(pcabga.partition(data, "batch"))


@pytest.mark.parametrize(
    "analyse",
    [
        lambda data: pcabga.markers(data, "group", adjust="age"),
        lambda data: pcabga.partition(data, "age"),
        lambda data: pcabga.markers(data, term="age"),
    ],
)
def test_text_among_measurements_is_refused_by_its_cell(data, analyse):
    age = np.array([*map(str, range(30, 61)), "about 40"], dtype=object)
    with pytest.raises(pcabga.InputError, match="s00031 has 'about 40'"):
        analyse(data.assign_coords(age=("sample", age)))


def test_two_tables_whose_labels_disagree_are_refused_by_sample(data):
    other = data.assign_coords(group=("sample", np.roll(data.group.values, 1)))
    with pytest.raises(pcabga.InputError, match="disagree on the group of s00000, s00016"):
        pcabga.coinertia(data, other, "group")


def test_an_annotation_that_only_restates_the_groups_is_not_advised_as_a_block():
    data = noise((6, 6, 6), 50, seed=0)
    data[6:, :20] += 4
    model = pcabga.bga(data.assign_coords(ill=("sample", np.repeat(["no", "yes"], [6, 12]))), "group", cv=None)
    assert "block" not in headline(model)
