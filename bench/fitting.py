"""Logistic regression, for the heads that are too small to need scikit-learn."""

import numpy as np


def fit_logistic(features: np.ndarray, labels: np.ndarray, penalty: float, counts: np.ndarray | int = 1) -> np.ndarray:
    """Newton's method. The first column is the bias, and is not penalised. `counts` weighs the rows."""
    weights, ridge = np.zeros(features.shape[1]), penalty * np.diag([0.0, *[1.0] * (features.shape[1] - 1)])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * (counts * chances * (1 - chances))) @ features + ridge
        weights -= np.linalg.solve(curvature, features.T @ (counts * (chances - labels)) + ridge @ weights)
    return weights
