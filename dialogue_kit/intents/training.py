"""Fitting the classifier's experts."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from dialogue_kit.intents.classifier import (
    ACTS,
    CONTEXTS,
    RELATIONS,
    Encode,
    Expert,
    Kernel,
    RelationExperts,
    hash_ngrams,
    normalize,
)
from dialogue_kit.intents.examples import Context, Example, Relation

Lines = Sequence[tuple[str, Context]]

# A context's own weights are held closer to zero than those that all contexts share.
_CONTEXT_SCALE = 0.6
# scikit-learn's C.
_STRENGTH = 30
_COMPONENTS, _RIDGE = 160, 0.2
# Ridge regression gives scores between 0 and 1. This puts them on the scale of logits.
_LOGIT_SCALE = 14
# How often a turn that fits anywhere is set in each context.
_CONTEXT_SHARES = (0.5, 0.15, 0.05, 0.3)
# Turns that ask nothing far outnumber any relation's.
_NO_QUESTION_WEIGHT = 0.2


def fit_vectors(lines: Lines, turns: Sequence[Example], encode: Encode) -> tuple[Kernel, Expert]:
    """Kernel ridge regression, in which examples of one context count as more alike."""
    texts = [*(text for text, _ in lines), *(turn.text for turn in turns)]
    vectors = encode([normalize(text) for text in texts])
    mean = vectors.mean(axis=0)
    _, spreads, axes = np.linalg.svd(vectors - mean, full_matrices=False)
    kernel = Kernel(mean, (axes.T / np.sqrt(spreads))[:, :_COMPONENTS], vectors)
    kernel = kernel._replace(examples=kernel.project(vectors))
    similarities, first = kernel.featurize(vectors), len(lines)

    def regress(gram: np.ndarray, labels: list[int]) -> np.ndarray:
        targets = np.eye(max(labels) + 1)[labels]
        return _LOGIT_SCALE * np.linalg.solve(gram + _RIDGE * np.eye(len(gram)), targets)

    line = np.zeros((len(vectors), len(CONTEXTS)))
    line[:first] = regress(similarities[:first, :first], [CONTEXTS.index(c) for _, c in lines])
    drawn = np.random.default_rng(0).choice(len(CONTEXTS), len(turns), p=_CONTEXT_SHARES)
    contexts = [
        CONTEXTS.index(one.context) if one.context else at
        for one, at in zip(turns, drawn, strict=True)
    ]
    affinity = 1 + _CONTEXT_SCALE * np.eye(len(CONTEXTS))[contexts]  # [turns, contexts]
    gram = similarities[first:, first:] * affinity[:, contexts]
    weights = regress(gram, [ACTS.index(one.act) for one in turns])  # [turns, acts]
    turn = np.zeros((len(vectors), len(CONTEXTS), len(ACTS)))
    turn[first:] = affinity[:, :, None] * weights[:, None]
    return kernel, Expert(line, turn)


def fit_ngrams(lines: Lines, turns: Sequence[Example]) -> Expert:
    """Logistic regression. Every context and every act must have an example."""
    line = _regress(
        _featurize([normalize(text) for text, _ in lines]),
        [CONTEXTS.index(context) for _, context in lines],
    )
    # People leave commas out too.
    paused = (one for one in turns if "，" in one.text)
    turns = [*turns, *(one._replace(text=one.text.replace("，", "")) for one in paused)]
    # A turn that fits anywhere is seen in each context, at half weight.
    places, contexts = np.array(
        [
            (place, at)
            for place, turn in enumerate(turns)
            for at, context in enumerate(CONTEXTS)
            if turn.context in (None, context)
        ]
    ).T
    shared = _featurize([normalize(turn.text) for turn in turns])[places]
    own = [sparse.diags(_CONTEXT_SCALE * (contexts == at)) @ shared for at in range(len(CONTEXTS))]
    weights = _regress(
        sparse.hstack([shared, *own], "csr"),
        [ACTS.index(turns[place].act) for place in places],
        [1 if turns[place].context else 0.5 for place in places],
    ).reshape(1 + len(CONTEXTS), -1, len(ACTS))  # [shared and each context, features, acts]
    return Expert(line, (weights[0] + _CONTEXT_SCALE * weights[1:]).transpose(1, 0, 2).copy())


def fit_relations(
    questions: Sequence[tuple[str, Relation]], kernel: Kernel, encode: Encode
) -> RelationExperts:
    """Logistic regression for both experts. Every relation must have an example."""
    texts = [normalize(text) for text, _ in questions]
    labels = [RELATIONS.index(relation) for _, relation in questions]
    weights = [_NO_QUESTION_WEIGHT if one == Relation.NONE else 1 for _, one in questions]
    vectors = np.column_stack([kernel.project(encode(texts)), np.ones(len(texts))])
    return RelationExperts(
        *(_regress(one, labels, weights) for one in (_featurize(texts), vectors))
    )


def _featurize(texts: list[str]) -> sparse.csr_matrix:
    return sparse.vstack([sparse.csr_matrix(hash_ngrams(text)) for text in texts], "csr")


def _regress(
    rows: sparse.csr_matrix | np.ndarray, labels: list[int], weights: object = None
) -> np.ndarray:
    model = LogisticRegression(C=_STRENGTH, fit_intercept=False, max_iter=500, tol=3e-4)
    return model.fit(rows, labels, sample_weight=weights).coef_.T.astype("float32")
