"""The jobs of speed.py on stock PaddleNLP. It must not import our packages, which tune Paddle."""

import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

# Paddle overwrites the variable as it loads.
THREADS = os.environ.get("OMP_NUM_THREADS")

import paddle  # noqa: E402
import paddle.nn.functional as F  # noqa: E402
from paddlenlp.transformers import ErnieForGeneration  # noqa: E402


def train(architecture: dict[str, Any], batches: list[dict[str, np.ndarray]]) -> dict[str, Any]:
    """Seconds for each padded batch: both flows in one masked pass, clipping and AdamW."""
    model = ErnieForGeneration(architecture)
    optimizer = paddle.optimizer.AdamW(
        1e-4, parameters=model.parameters(), grad_clip=paddle.nn.ClipGradByGlobalNorm(1.0)
    )
    seconds = []
    for batch in batches:
        started = time.perf_counter()
        loss, _, _ = model(**{name: paddle.to_tensor(array) for name, array in batch.items()})
        loss.mean().backward()
        optimizer.step()
        optimizer.clear_grad()
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds}


def names(architecture: dict[str, Any]) -> dict[str, Any]:
    return {"names": list(ErnieForGeneration(architecture).state_dict())}


def search(
    architecture: dict[str, Any], weights: dict[str, np.ndarray], repeats: int, **job: Any
) -> dict[str, Any]:
    model = ErnieForGeneration(architecture)
    model.set_state_dict(weights)
    model.eval()
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        replies = beam_search(model, **job)
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds, "replies": replies}


@paddle.no_grad()
def beam_search(
    model: ErnieForGeneration,
    sources: np.ndarray,
    *,
    start: int,
    mask: int,
    banned: list[int],
    beams: int,
    steps: int,
) -> list[list[int]]:
    """Encode each source once, give every beam a copy of its cache, and infill `steps` tokens."""
    count, length = sources.shape
    _, _, info = model(paddle.to_tensor(sources), encode_only=True)
    cache = info["caches"]
    parents = np.arange(count).repeat(beams)
    tokens = np.full((count * beams, 1), start)
    scores = paddle.to_tensor(np.tile([0] + [-1e9] * (beams - 1), count)[:, None], "float32")
    penalty = paddle.zeros([model.mlm_bias.shape[0]])
    penalty[banned] = -1e9
    for step in range(steps):
        cache = tuple(
            [paddle.gather(part, paddle.to_tensor(parents)) for part in side] for side in cache
        )
        ids = paddle.to_tensor(np.column_stack([tokens[:, -1], np.full(len(tokens), mask)]))
        visible = np.ones((len(tokens), 2, length + step + 2), "float32")
        visible[:, 0, -1] = 0
        positions = paddle.to_tensor(np.tile([length + step, length + step + 1], (len(tokens), 1)))
        _, logits, info = model(
            ids,
            paddle.ones_like(ids),
            positions,
            attn_bias=paddle.to_tensor(visible),
            past_cache=cache,
        )
        cache = tuple(
            [paddle.concat([old, new[:, :1]], 1) for old, new in zip(*sides, strict=True)]
            for sides in zip(cache, info["caches"], strict=True)
        )
        totals = scores + paddle.log(F.softmax(logits[:, 1])) + penalty
        scores, best = totals.reshape([count, -1]).topk(beams)
        origins, chosen = np.divmod(best.numpy(), totals.shape[1])
        parents = (origins + beams * np.arange(count)[:, None]).ravel()
        tokens = np.column_stack([tokens[parents], chosen.ravel()])
        scores = scores.reshape([-1, 1])
    return tokens[::beams, 1:].tolist()


if __name__ == "__main__":
    if THREADS:
        paddle.base.core.set_num_threads(int(THREADS))
    exchange = Path(sys.argv[1])
    name, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(
        pickle.dumps({"train": train, "names": names, "search": search}[name](**arguments))
    )
