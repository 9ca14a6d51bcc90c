"""The methods as their definitions read, slowly and with whole tables. Nothing here uses pcabga."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes


def rank_genes(x, y, statistic, nuisance=None):
    """Best first. Ties go by position, which in the test studies is the order of the labels."""
    if nuisance is not None:
        x = x - nuisance.effects(nuisance.fit(x, np.ones(len(x)), y))
    merits = []
    for gene in x.T:
        parts = [gene[y == g] for g in np.unique(y)]
        within = sum(((part - part.mean()) ** 2).sum() for part in parts)
        if nuisance is not None:  # the groups then share the residuals' variance
            gene = np.array([gene[y == g].mean() for g in y])
        pooled = 0 if nuisance is None else within / len(y)
        with np.errstate(divide="ignore", invalid="ignore"):
            if statistic == "t":
                merit = max(welch(gene[y == g], gene[y != g], pooled) for g in np.unique(y))
            else:
                merit = sum(len(part) * (part.mean() - gene.mean()) ** 2 for part in parts) / within
        merits.append(-1 if np.ptp(gene) == 0 else float(f"{merit:.8g}"))
    return np.argsort(-np.array(merits), kind="stable")


def welch(a, b, pooled):
    errors = ((s.var() + pooled) / (len(s) - 1) if len(s) > 1 else np.float64(0) for s in (a, b))
    return abs(a.mean() - b.mean()) / np.sqrt(sum(errors))


def dummies(values, levels=None):
    return (values[:, None] == (np.unique(values) if levels is None else levels)).astype(float)


def least_squares(columns, z, w):
    return np.linalg.lstsq(np.sqrt(w)[:, None] * columns, np.sqrt(w)[:, None] * z, rcond=1e-10)[0]


@dataclass
class Nuisance:
    """Each sample's block, and its covariates as columns."""

    blocks: np.ndarray
    covariates: np.ndarray
    matched: bool = False

    def __getitem__(self, rows):
        return Nuisance(self.blocks[rows], self.covariates[rows], self.matched)

    @property
    def columns(self):
        return np.hstack([dummies(self.blocks), self.covariates])

    def residuals(self, z, w):
        return z - self.columns @ least_squares(self.columns, z, w)

    def fit(self, z, w, y):
        """Together with the groups. Returns the blocks, their effects, the slopes and the covariates' means."""
        levels = np.unique(self.blocks)
        effects = least_squares(np.hstack([self.columns, dummies(y)[:, 1:]]), z, w)[: self.columns.shape[1]]
        of_blocks = (
            effects[: len(levels)] - np.average(dummies(self.blocks), axis=0, weights=w) @ effects[: len(levels)]
        )
        return levels, of_blocks, effects[len(levels) :], np.average(self.covariates, axis=0, weights=w)

    def effects(self, fitted):
        levels, of_blocks, slopes, means = fitted
        return dummies(self.blocks, levels) @ of_blocks + (self.covariates - means) @ slopes

    def removed_from_new(self, z, w, fitted):
        if not self.matched:
            return z - self.effects(fitted)
        z = z - self.covariates @ fitted[2]
        return z - np.array([np.average(z[self.blocks == b], axis=0, weights=w[self.blocks == b]) for b in self.blocks])


class Fit:
    def __init__(self, x, y, method="coa", scale=True, select=None, n_genes=None, nuisance=None, **steps):
        self.method, self.steps, self.y, self.levels = method, steps, y, np.unique(y)
        clipped = self.clipped(x)
        self.genes = np.flatnonzero(
            (np.ptp(clipped, axis=0) >= steps.get("min_range", 0))
            & (clipped.max(axis=0) >= steps["min_fold"] * clipped.min(axis=0) if "min_fold" in steps else True)
        )
        if select:
            ranked = rank_genes(self.values(x), y, select, nuisance)
            self.genes = np.sort(self.genes[ranked[:n_genes]])
        table = self.values(x)
        self.offset = abs(round(table.min() - 1)) if method != "pca" and table.min() < 0 else 0
        table = table + self.offset
        self.mean, self.c = table.mean(axis=0), table.sum(axis=0) / table.sum()
        self.sd = np.where(table.std(axis=0) < 1e-8, 1, table.std(axis=0)) if scale else 1
        ones = np.ones(len(self.genes))
        self.q = {"coa": self.c, "pca": ones, "nsc": ones / len(ones)}[method]

        z, self.w = self.z(x)
        self.table, groups = z, dummies(y)
        if nuisance is not None:
            self.table, groups = nuisance.residuals(z, self.w), nuisance.residuals(groups, self.w)
            self.fitted = nuisance.fit(z, self.w, y)
            z = z - nuisance.effects(self.fitted)
        self.means = np.array([self.w[y == g] @ z[y == g] / (self.w[y == g].sum() or 1) for g in self.levels])
        explained = groups @ least_squares(groups, self.table, self.w)
        _, singular, right = np.linalg.svd(np.sqrt(self.w)[:, None] * explained * np.sqrt(self.q), full_matrices=False)
        self.eigenvalue = singular[singular**2 > 1e-7 * singular[0] ** 2] ** 2
        self.loading = right[: len(self.eigenvalue)].T / np.sqrt(np.where(self.q > 0, self.q, np.inf))[:, None]
        self.loading *= np.sign((self.means * self.q) @ self.loading)[0]
        self.centroid, self.score = (self.means * self.q) @ self.loading, (z * self.q) @ self.loading
        self.ratio = self.eigenvalue.sum() / (self.w @ self.table**2 @ self.q)

    def clipped(self, x):
        return np.clip(x, self.steps.get("floor", -np.inf), self.steps.get("ceiling", np.inf))

    def values(self, x):
        clipped = self.clipped(x)[:, self.genes]
        return np.log2(clipped) if self.steps.get("log2") else clipped

    def z(self, x, nuisance=None):
        table = self.values(x) + self.offset
        if self.method == "pca":
            z, w = (table - self.mean) / self.sd, np.ones(len(x))
        else:
            w = table.sum(axis=1)
            f = table / np.where(w > 0, w, 1)[:, None]
            z = f / np.where(self.c > 0, self.c, 1) - 1 if self.method == "coa" else len(self.c) * (f - self.c)
            z = z * (self.c > 0) * (w > 0)[:, None]
        return z if nuisance is None else nuisance.removed_from_new(z, w, self.fitted), w / (w.sum() or 1)

    def project(self, x, nuisance=None):
        return (self.z(x, nuisance)[0] * self.q) @ self.loading

    def distance(self, x, nuisance=None):
        return np.sqrt(((self.z(x, nuisance)[0][:, None] - self.means) ** 2 @ self.q).min(axis=1))

    def nearest(self, point):
        return self.levels[((self.centroid - point) ** 2).sum(axis=1).argmin()]

    def by_threshold(self, point):
        if min((self.y == g).sum() for g in self.levels) < 2:
            return self.nearest(point)
        votes = np.zeros(len(self.levels))
        for g, level in enumerate(self.levels):
            for axis, x in enumerate(point):
                own, rest = self.score[self.y == level, axis], self.score[self.y != level, axis]
                s1, s2 = own.std(ddof=1), rest.std(ddof=1)
                t = (own.mean() * s2 + rest.mean() * s1) / (s1 + s2)
                if len(self.levels) == 2:
                    return level if (x > t) == (own.mean() > t) else self.levels[1]
                v = (own > t).mean()
                votes[g] += v if 0 < t < x else 1 - v if x < t < 0 else 0
        second, most = np.sort(votes.round(9))[-2:]
        return self.levels[votes.argmax()] if most >= 1 and most > second else self.nearest(point)


def cross_validate(x, y, fold, nuisance=None, **options):
    """Scores on the full fit's axes, distances, and calls by each rule. Fold 0 is never held out."""
    full = Fit(x, y, nuisance=nuisance, **options)
    score, distance = np.full(full.score.shape, np.nan), np.full(len(x), np.nan)
    calls = {rule: np.full(len(x), "", dtype=object) for rule in ("centroid", "threshold")}
    for name in np.unique(fold[fold > 0]):
        held = fold == name
        of_kept, of_held = (None, None) if nuisance is None else (nuisance[~held], nuisance[held])
        fit = Fit(x[~held], y[~held], nuisance=of_kept, **options)
        points = fit.project(x[held], of_held)
        score[held] = points @ orthogonal_procrustes(fit.centroid, full.centroid)[0]
        distance[held] = fit.distance(x[held], of_held)
        calls["centroid"][held] = [fit.nearest(point) for point in points]
        calls["threshold"][held] = [fit.by_threshold(point) for point in points]
    return score, distance, calls


def assert_close(actual, expected, tolerance=1e-9):
    """Relative to the largest expected value, since scores cross zero."""
    expected = np.asarray(expected)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))
