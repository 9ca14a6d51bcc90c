"""The test's statistic, written out with whole matrices."""

import numpy as np


def indicators(labels):
    return (np.asarray(labels)[:, None] == np.unique(labels)).astype(float)


def hat(columns):
    return columns @ np.linalg.pinv(columns, rcond=1e-10)


def robust_f(rows, weight, groups, blocks=None, covariates=None):
    root, n = np.sqrt(weight)[:, None], len(rows)
    nuisance = indicators(np.zeros(n) if blocks is None else blocks)
    nuisance = root * (nuisance if covariates is None else np.column_stack([nuisance, covariates]))
    whole = hat(np.column_stack([nuisance, root * indicators(groups)]))
    of_groups, z = whole - hat(nuisance), root * rows
    residuals = z - whole @ z
    expected = np.diag(of_groups) * np.square(residuals).sum(axis=1) / (1 - np.diag(whole))
    return np.trace(of_groups @ z @ z.T) / expected.sum()
