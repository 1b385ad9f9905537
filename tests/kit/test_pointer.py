import numpy as np
import paddle
import pytest

from dialogue_kit.nn.pointer import Pointer, Queries, match_features
from dialogue_kit.nn.sequence import MATCH_WINDOW, CopySource


@pytest.mark.parametrize("seed", range(5))
def test_match_features_equal_a_direct_comparison(seed):
    generator = np.random.default_rng(seed)
    source, recent = generator.integers(2, size=60), generator.integers(2, size=(4, MATCH_WINDOW))
    recent[0, 2:] = -1
    features = match_features(source[None], recent)
    for query, position in np.ndindex(4, 60):
        same = [
            position > back and source[position - 1 - back] == recent[query, back]
            for back in range(5)
        ]
        assert features[query, :, position].tolist() == [
            *(all(same[:n]) for n in (1, 2, 3, 5)),
            all(same[1:3]),
        ]


@pytest.mark.parametrize("sentinel", [False, True])
def test_the_mixture_equals_a_direct_computation_and_sums_to_one(sentinel):
    generator = np.random.default_rng(0)
    pointer = Pointer(8, hint_count=2, sentinel=sentinel)
    for parameter in pointer.parameters():
        parameter.set_value(generator.normal(0, 0.3, parameter.shape).astype("float32"))
    states, memory = (generator.normal(size=(count, 8)).astype("float32") for count in (3, 9))
    # Ids 6 and 7 are outside the vocabulary, and the first query has nothing to copy.
    ids, allowed = np.array([2, 6, 2, 7, 3, 6, 1, 1, 4]), np.arange(9) < np.array([[0], [3], [9]])
    hints, recent = (
        generator.random((3, 2, 9), "float32"),
        generator.integers(1, 4, (3, MATCH_WINDOW)),
    )
    written = generator.dirichlet(np.ones(6), 3).astype("float32")

    def through(layer, inputs):
        return inputs @ layer.weight.numpy() + layer.bias.numpy()

    features = np.concatenate([match_features(ids[None], recent), hints], axis=1)
    scores = through(pointer.query, states) @ through(pointer.key, memory).T / np.sqrt(128)
    weights = (
        np.exp(scores + np.einsum("qf,qfl->ql", through(pointer.bonus, states), features)) * allowed
    )
    odds, total = np.exp(through(pointer.gate, states)), weights.sum(axis=1, keepdims=True)
    gate = odds / (odds + (total if sentinel else total > 0))
    expected = (
        gate * np.pad(written, ((0, 0), (0, 2)))
        + (1 - gate) * weights / (total + 1e-30) @ np.eye(8)[ids]
    )

    source = pointer.sources(
        [CopySource(np.arange(9), ids, allowed, hints)], paddle.to_tensor(memory)
    )
    queries = Queries([3], paddle.to_tensor(states), np.arange(3), recent)
    padded = np.pad(written, ((0, 0), (0, 2)))
    on_device = pointer.mix(paddle.to_tensor(padded), queries, source).numpy()
    mixture = pointer.mix(padded, queries, source)
    np.testing.assert_allclose(on_device, expected, atol=1e-6)
    np.testing.assert_allclose(mixture, expected, atol=1e-6)
    np.testing.assert_allclose(mixture.sum(axis=1), 1, rtol=1e-6)
    assert mixture[1, 6] > 0 and mixture[1, 7] == 0

    labels = np.array([2, 6, 2])
    of_labels = pointer.likelihood(
        queries, source, labels, paddle.to_tensor(written[:, 2].copy()), 6
    )
    np.testing.assert_allclose(of_labels.numpy(), expected[range(3), labels], atol=1e-6)
