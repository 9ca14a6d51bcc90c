"""What the summary says of annotations other than the groups, and of many pairs."""

import numpy as np

import pcabga
from tests.studies import labelled

NOISE = np.random.default_rng(0).normal(8, 1, (48, 60))
GROUP = np.repeat(["A", "B"], 24)


def summary(data, **options):
    return pcabga.summarise(pcabga.bga(data, "group", cv=None, markers=False, **options))


def test_each_adjusted_annotation_is_named_as_levels_or_as_a_number():
    data = labelled(NOISE, GROUP, batch=np.tile([1, 2, 3], 16), age=np.linspace(20, 70, 48) % 7.3)
    assert "adjusted for batch (3 levels), age (as a number)." in summary(data, adjust=["batch", "age"])


def test_a_stronger_annotation_is_called_better_and_is_named_once():
    litter = np.repeat(["x", "y", "x", "y"], [18, 6, 6, 18])
    data = labelled(NOISE + np.outer(litter == "x", np.arange(60) % 2 * 5), GROUP, litter=litter, nest=litter)
    assert "litter explains the first axis better than the groups do" in summary(data)
    assert "nest explains" not in summary(data)


def test_another_name_for_the_groups_is_no_confounder_unless_it_is_a_batch():
    assert "explains the first axis" not in summary(labelled(NOISE, GROUP, infected=GROUP == "A"))
    assert "batch explains the first axis" in summary(labelled(NOISE, GROUP, batch=GROUP == "A"))


def test_many_pairs_are_counted_and_few_are_named():
    group = np.repeat(np.arange(6), 8)
    shifts = np.random.default_rng(1).normal(0, 2, (5, 60))[group.clip(1) - 1]
    text = summary(labelled(NOISE + shifts, np.array(list("ABCDEF"))[group]), method="pca", n_permutations=999)
    assert "14 differ (adjusted p at most 0.05). No difference was shown for A against B." in text


def test_only_what_is_named_like_a_batch_is_to_be_blocked():
    follows = np.repeat([1, 3, 1, 3], [21, 3, 3, 21])
    values = NOISE + np.outer(follows, np.arange(60) % 2)
    assert '`block="plate"`' in summary(labelled(values, GROUP, plate=follows))
    text = summary(labelled(values, GROUP, grade=follows))
    assert "grade explains the first axis" in text
    assert "block=" not in text
