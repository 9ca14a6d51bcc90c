"""Panels, and a model as a test for one group."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from sklearn.metrics import roc_auc_score

import pcabga
from pcabga.classify.panel import _chosen_forward

QUICK = {"cv": 4, "markers": False}


def counts(seed, n_samples=48, n_groups=2):
    """Libraries of uneven depth. Each group raises its own five genes, and some genes are often zero."""
    random, group = np.random.default_rng(seed), np.arange(n_samples) % n_groups
    means = np.tile(np.geomspace(1, 3000, 200)[np.random.default_rng(0).permutation(200)], (n_samples, 1))
    for each in range(n_groups):
        means[group == each, 5 * each : 5 * each + 5] *= 3
    hidden = random.normal(size=n_samples)
    means[:, 20:40] *= np.exp2(hidden)[:, None]
    values = random.poisson(means * random.gamma(6, 1 / 6, means.shape) * random.uniform(0.5, 2, (n_samples, 1)))
    coords = {"sample": [f"s{seed}_{i}" for i in range(n_samples)], "gene": [f"g{j}" for j in range(200)]}
    notes = {"group": np.array(list("abc"))[group], "age": 50 + 10 * hidden, "event": np.arange(n_samples) % 5 > 0}
    notes["time"] = random.exponential(np.exp(-2 * hidden))
    data = xr.DataArray(values, coords, ("sample", "gene"))
    return data.assign_coords({name: ("sample", column) for name, column in notes.items()})


FITS = {
    "two groups": (lambda data, **o: pcabga.bga(data, "group", **o), "test_probability"),
    "number": (lambda data, **o: pcabga.regress(data, "age", n_permutations=0, **o), "test_predicted"),
    "survival": (lambda data, **o: pcabga.survival(data, "time", "event", n_permutations=0, **o), "test_risk"),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_saved_panel_needs_only_its_genes_at_any_depth(kind, tmp_path):
    fit, answer = FITS[kind]
    pcabga.save(fit(counts(1), panel=6, **QUICK), tmp_path / "panel.nc")
    model, new = pcabga.load(tmp_path / "panel.nc"), counts(2)
    weights = model.signature_weight.values.reshape(200, -1)
    assert weights.any(axis=1).sum() == 6
    np.testing.assert_allclose(weights.sum(axis=0), 0, atol=1e-12)
    assert model.panel_size.values.tolist() == [2, 3, 5, 6]
    assert model.panel_skill[-1] > 0.65

    new[:9, model.indexes["gene"].get_indexer(model.panel_gene[:1])] = 0
    whole, own = pcabga.predict(model, new), new.sel(gene=model.panel_gene.values[::-1])
    for depth in (1e-4, 50, np.random.default_rng(0).lognormal(0, 3, (len(new), 1))):
        np.testing.assert_allclose(pcabga.predict(model, own * depth)[answer], whole[answer], atol=1e-9)
    assert "A sample's score is" in pcabga.summarise(whole)
    pcabga.write_report(whole, tmp_path / "report.html")
    with pytest.raises(pcabga.InputError, match=r"lacks .* of the panel"):
        pcabga.predict(model, own[:, 1:])


@pytest.mark.parametrize("options", [{}, {"positive": "a", "min_sensitivity": 0.7}])
def test_the_exported_sheet_gives_the_same_calls(options, tmp_path):
    model, new = pcabga.bga(counts(1), "group", panel=4, **QUICK, **options), counts(2, 200)
    pcabga.export(model, tmp_path / "out")
    sheet = pd.read_csv(next((tmp_path / "out").glob("*.panel.csv")), index_col=0).squeeze("columns")
    values = new.to_pandas()[sheet.index[:4]]
    logs = np.log2(values.add(sheet["(pseudocount)"] * values.mean(axis=1), axis=0))
    is_called = logs @ sheet[:4] + sheet["(intercept)"] >= sheet["(cut-off)"]
    calls = pcabga.predict(model, new).test_predicted.values
    assert (is_called == (calls == sheet.name.removeprefix("weight for "))).all()
    assert (calls == new.group.values).mean() > 0.8


def test_a_panel_of_logs_ignores_brightness_and_reads_unlogged_values():
    train, new = (np.log2(counts(seed, 60, 3) + 1) for seed in (1, 2))
    model = pcabga.bga(train, "group", panel=8, **QUICK)
    calls = pcabga.predict(model, new, "group")
    assert calls.test_accuracy > 0.85
    np.testing.assert_allclose(pcabga.predict(model, new + 3).test_probability, calls.test_probability, atol=1e-9)
    assert (pcabga.predict(model, 2**new).test_predicted == calls.test_predicted).mean() > 0.95


def test_a_panel_is_chosen_inside_every_fold():
    data = counts(3, 40)
    shuffled = (np.random.default_rng(seed).permutation(data.group.values) for seed in range(6))
    assert 0.35 < np.mean([pcabga.bga(data, labels, panel=3, **QUICK).cv_accuracy for labels in shuffled]) < 0.65


@pytest.mark.parametrize("seed", range(3))
def test_forward_choice_equals_trying_every_gene(seed):
    random = np.random.default_rng(seed)
    covariance, slopes = np.cov(random.normal(size=(25, 60))) + 100, random.normal(size=(25, 2))

    def distance(genes):
        return np.vdot(slopes[genes], np.linalg.solve(covariance[np.ix_(genes, genes)], slopes[genes]))

    chosen = [0]
    while len(chosen) < 7:
        chosen.append(max(set(range(25)) - set(chosen), key=lambda gene: distance([*chosen, gene])))
    assert _chosen_forward(covariance, slopes, 7).tolist() == chosen


@pytest.mark.parametrize("n_groups", [2, 3])
def test_the_figures_of_a_test_are_those_of_its_calls(n_groups):
    train, new = (counts(seed, 60, n_groups).drop_isel(gene=range(1, 14)) for seed in (1, 2))
    found = pcabga.bga(train, "group", positive="a", prevalence=0.1, test=new, test_groups="group", **QUICK)
    for which, truth in (("cv", train.group.values == "a"), ("test", new.group.values == "a")):
        called, probability = found[f"{which}_predicted"].values == "a", found[f"{which}_probability"].sel(group="a")
        assert (called == (probability >= found.cutoff)).all()
        assert found[f"{which}_auc"] == pytest.approx(roc_auc_score(truth, probability))
        for name, right in (("sensitivity", called[truth]), ("specificity", ~called[~truth])):
            interval = stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
            figures = [found[f"{which}_{name}{end}"] for end in ("", "_low", "_high")]
            np.testing.assert_allclose(figures, [right.mean(), *interval])
        weight = np.where(truth, 0.1 / truth.sum(), 0.9 / (~truth).sum())
        assert found[f"{which}_ppv"] == pytest.approx(np.average(truth[called], weights=weight[called]))
        assert found[f"{which}_npv"] == pytest.approx(np.average(~truth[~called], weights=weight[~called]))


def test_a_higher_sensitivity_lowers_the_cutoff():
    data = counts(1, 80).drop_isel(gene=range(1, 14))
    models = [pcabga.bga(data, "group", positive="a", min_sensitivity=least, **QUICK) for least in (0.5, 0.95)]
    assert models[1].cutoff < models[0].cutoff
    for model, least in zip(models, (0.5, 0.95), strict=True):
        assert (model.cv_probability.sel(group="a")[model.label == "a"] >= model.cutoff).mean() >= least


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panel": 1}, "panel"),
        ({"panel": 5000}, "at most"),
        ({"panel": 5, "adjust": "age"}, "Leave out `adjust`"),
        ({"panel": 5, "select": "t"}, "its own genes"),
        ({"positive": "z"}, "not a group"),
        ({"prevalence": 0.1}, "needs the group"),
        ({"positive": "a", "min_sensitivity": 95}, "between 0 and 1"),
        ({"positive": "a", "min_sensitivity": 0.9, "cv": None}, "held-out"),
        ({"positive": "a", "rule": "centroid"}, "probability"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.bga(counts(1), "group", **QUICK | options)


def test_a_panel_tells_a_shifted_batch_from_a_batch_of_one_group():
    model, new = pcabga.bga(counts(1), "group", panel=10, positive="a", min_sensitivity=0.9, **QUICK), counts(2)
    assert pcabga.predict(model, new[::2]).test_shift < 0.5
    biased = new * np.random.default_rng(0).lognormal(0, 1.5, 200)
    calls = pcabga.predict(model, biased)
    assert "shifted as a whole" in pcabga.summarise(calls)
    alone = [pcabga.predict(model, biased[[row]]).test_predicted.item() for row in range(8)]
    assert calls.test_predicted.values[:8].tolist() == alone
    assert pcabga.predict(model, biased, "group", align="cohort").test_accuracy > 0.85


def test_a_panel_flags_samples_whose_genes_fit_no_group_and_few_others():
    model, new = pcabga.bga(counts(1), "group", panel=10, **QUICK), counts(2, 200)
    assert pcabga.predict(model, new).test_outlier.mean() <= 0.05
    other_tissue = new * np.random.default_rng(0).lognormal(0, 2, new.shape)
    assert pcabga.predict(model, other_tissue.round()).test_outlier.mean() > 0.8
