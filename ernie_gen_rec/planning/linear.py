"""Logistic regression on named features, which are hashed so that no corpus text is kept."""

import warnings
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

_BUCKETS = 2**15


class Linear(NamedTuple):
    # [buckets, classes]. Every example has the empty feature, whose row is the bias.
    weights: np.ndarray

    @classmethod
    def fitted(
        cls, examples: Iterable[tuple[Sequence[str], int]], classes: int, *, strength: float
    ) -> "Linear":
        """A class that no example has is never predicted. `strength` is scikit-learn's C."""
        from scipy.sparse import csr_matrix
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        rows, labels = zip(*((_hashed(some), label) for some, label in examples), strict=True)
        seen = np.unique(labels)
        weights = np.zeros((_BUCKETS, classes), "float32")
        weights[_hashed([]), np.setdiff1d(np.arange(classes), seen)] = -1e4
        if len(seen) > 1:
            used, columns = np.unique(np.concatenate(rows), return_inverse=True)
            starts = np.cumsum([0, *map(len, rows)])
            matrix = csr_matrix((np.ones(len(columns), "float32"), columns, starts))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model = LogisticRegression(C=strength, fit_intercept=False).fit(matrix, labels)
            # For two classes there is one row of weights, which is the second's.
            weights[np.ix_(used, seen[-len(model.coef_) :])] = model.coef_.T
        return cls(weights)

    def log_probabilities(self, features: Sequence[str]) -> np.ndarray:
        scores = self.weights[_hashed(features)].sum(axis=0)
        return scores - np.logaddexp.reduce(scores)


def _hashed(features: Sequence[str]) -> np.ndarray:
    return np.unique([zlib.crc32(name.encode()) % _BUCKETS for name in ("", *features)])
