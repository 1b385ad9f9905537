"""Our speed against stock PaddleNLP's, side by side. docs/speed.md explains each figure."""

import argparse
import importlib.util
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dialogue_kit import runtime

# ruff: noqa: E402
# Paddle reads its variables as it loads, so this comes before the other imports.
runtime.start()

import numpy as np
import paddle
from generated import CHARACTERS, write_dialogues

from dialogue_kit.backbones import find_backbone
from dialogue_kit.console import print_result, say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.nn.checkpoints import transformer_name
from dialogue_kit.nn.decoder import Decoder
from dialogue_kit.nn.model import Config
from dialogue_kit.nn.sequence import LOOK_BACK
from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.search import Rules, beam_search
from dialogue_kit.training.dataset import deal
from dialogue_kit.training.distributed import Group, launch, process_count
from dialogue_kit.training.optimizer import Updater
from dialogue_kit.vocabulary import SPECIAL_TOKENS, Vocabulary
from ernie_gen_rec.dataset import DialogueDataset
from ernie_gen_rec.inputs import Row, Window
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import load_recipe

# Layers, width, heads and vocabulary size. The large one is ERNIE 1.0's.
Size = tuple[int, int, int, int]
LARGE, SMALL = (12, 768, 12, 18000), (4, 256, 4, 4000)
CPU_RECIPE = (3, 256, 4, 4000)
STEP_ROWS, TIMED_STEPS = 4, 2
HERE = Path(__file__).parent


def build(size: Size, *overrides: str, name: str = "paper") -> tuple[Recommender, dict[str, Any]]:
    """A recipe on random weights, and the same architecture for the stock class."""
    layers, width, heads, tokens = size
    shape = [f"model.layers={layers}", f"model.width={width}", f"model.heads={heads}"]
    recipe = load_recipe(name, ["model.backbone=scratch", *shape, *overrides])
    spare = (f"#{index}" for index in range(tokens))
    vocabulary = Vocabulary([*SPECIAL_TOKENS, *CHARACTERS, *spare][:tokens])
    architecture = find_backbone(recipe.model).architecture | {
        "vocab_size": tokens,
        "layer_norm_eps": 1e-5,
    }
    paddle.seed(0)
    model = Recommender(Config(recipe, architecture, vocabulary, {"types": [], "topics": []}))
    dropouts = {"hidden_dropout_prob": 0.1, "attention_probs_dropout_prob": 0.1}
    return model, architecture | dropouts


def training_rows(model: Recommender, dialogues: Sequence[Dialogue]) -> list[Row]:
    examples = DialogueDataset(dialogues, model.config, training=True)
    generator = np.random.default_rng(0)
    return [examples.row(index, generator) for index in range(len(examples))]


def padded(rows: Sequence[Row]) -> dict[str, np.ndarray]:
    """The same rows as arguments of ErnieForGeneration."""
    shape = (len(rows), max(map(len, rows)))
    ids, segments, positions = np.zeros((3, *shape), "int64")
    visible = np.zeros((*shape, shape[1]), "float32")
    places = []
    for index, row in enumerate(rows):
        tokens = np.arange(len(row))
        for array, table in ((ids, "words"), (segments, "types"), (positions, "positions")):
            array[index, tokens] = row.inputs[table]
        visible[index, : len(row), : len(row)] = row.mask.allowed(tokens, tokens)
        places += [(index, token) for token in row.targets.tokens]
    labels = np.concatenate([row.targets.labels for row in rows])
    return {
        "src_ids": ids,
        "sent_ids": segments,
        "pos_ids": positions,
        "attn_bias": visible,
        "tgt_pos": np.array(places),
        "tgt_labels": rows[0].vocabulary.base.embeddable(labels),
    }


def on_stock(job: str, *, tuned: bool = False, **arguments: Any) -> dict[str, Any]:
    """Run a job of stock.py in a fresh process, as installed or with our threads and BLAS path."""
    environment = {**os.environ, "OMP_NUM_THREADS": str(runtime.thread_count())}
    if not tuned:
        for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DEBUG_CPU_TYPE"):
            environment.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "job")
        exchange.write_bytes(pickle.dumps((job, arguments)))
        done = subprocess.run(
            [sys.executable, HERE / "stock.py", exchange],
            env=environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(done.stderr)
        return pickle.loads(exchange.read_bytes())


def best_seconds(job: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def updater(model: Recommender) -> Updater:
    return Updater(model, model.recipe.training, Group())


def step_operations(rows: Sequence[Row], size: Size) -> float:
    """The multiplications and additions of our step's products, without the work that it skips."""
    layers, width, _, vocabulary = size
    forward = 0
    for one in rows:
        tokens, asked = np.arange(len(one)), len(one.targets.labels)
        pairs = one.mask.allowed(tokens, tokens).sum(axis=1)
        forward += (layers - 1) * (24 * width**2 * len(one) + 4 * width * int(pairs.sum()))
        forward += (
            4 * width**2 * len(one) + 20 * width**2 * asked + 4 * width * int(pairs[-asked:].sum())
        )
        forward += 2 * width * (width + vocabulary) * asked
    return 3 * forward


def added_operations(model: Recommender, rows: Sequence[Row]) -> float:
    """The same for what only the `cpu` recipe has. Muon's products are not counted."""
    forward, width = 0, model.width
    for row in rows:
        if model.transformer.earlier is not None:
            forward += 2 * LOOK_BACK * width**2 * len(row)
        if model.pointer is not None:
            asked, offered = len(row.targets.labels), len(row.source.ids)
            forward += 2 * model.pointer.key.weight.shape[1] * width * (asked + offered)
            forward += 2 * model.pointer.key.weight.shape[1] * asked * offered
    return 3 * forward


def matrix_rate() -> float:
    left, right = paddle.randn([2048, 768]), paddle.randn([768, 3072])
    return 2 * 2048 * 768 * 3072 / best_seconds(lambda: left @ right, 20)


def time_batch(name: str, size: Size, dialogues: Sequence[Dialogue], record: Path) -> None:
    """In each training process: updates on one batch of the recipe's longest rows."""
    group, (model, _) = Group(), build(size, name=name)
    rows = sorted(training_rows(model, dialogues), key=len)[-model.recipe.training.batch_size :]
    hand = deal(np.arange(len(rows)), np.array([len(row) for row in rows]), group.size)[group.rank]
    own, update = [rows[index] for index in hand], Updater(model, model.recipe.training, group)
    update(own[:1], 1e-4, 1)
    seconds = best_seconds(lambda: update(own, 1e-4, 1), TIMED_STEPS if size == LARGE else 10)
    if group.rank == 0:
        operations = step_operations(rows, size) + added_operations(model, rows)
        record.write_text(json.dumps([operations / seconds, sum(map(len, rows)) / seconds]))


def matrix_shares(dialogues: Sequence[Dialogue]) -> dict[str, Any]:
    """Each size in one process with every thread, and in a process for each core."""
    peak = matrix_rate()
    result: dict[str, Any] = {"matrix_gflops": peak / 1e9}
    for name, size in (("cpu", CPU_RECIPE), ("paper", SMALL), ("paper", LARGE)):
        key = f"{name}_{size[0]}x{size[1]}"
        for way, processes in (("threads", 1), ("processes", process_count("auto", 8))):
            say(f"{key}, by {way}")
            with tempfile.TemporaryDirectory() as folder:
                record = Path(folder, "rates")
                launch(partial(time_batch, name, size, dialogues, record), processes)
                operations, tokens = json.loads(record.read_text())
            result[f"{key}_{way}"] = {"matrix_share": operations / peak, "tokens_a_second": tokens}
    return result


def train_step(
    size: Size, dialogues: Sequence[Dialogue], torch_python: str | None
) -> dict[str, Any]:
    model, architecture = build(size)
    rows = sorted(training_rows(model, dialogues[:2]), key=len)[-STEP_ROWS:]
    update = updater(model)
    update(rows[:1], 1e-4, 1)
    ours = best_seconds(lambda: update(rows, 1e-4, 1), TIMED_STEPS)
    batches = [padded(rows[:1]), *[padded(rows)] * TIMED_STEPS]
    job = partial(on_stock, "train", architecture=architecture, batches=batches)
    stock, tuned = (min(job(tuned=tuned)["seconds"][1:]) for tuned in (False, True))
    tokens = sum(map(len, rows))
    result = {
        "over_stock": stock / ours,
        "over_equal_threads": tuned / ours,
        "tokens_a_second": {
            "ours": tokens / ours,
            "stock": tokens / stock,
            "equal_threads": tokens / tuned,
        },
        "over_torch": None,
    }
    if torch_python:
        numbers = (
            *size[:3],
            STEP_ROWS,
            tokens // STEP_ROWS,
            TIMED_STEPS + 1,
            runtime.thread_count(),
        )
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("MKL_", "OMP_"))
        }
        seconds = float(
            subprocess.check_output(
                [torch_python, HERE / "torch_encoder.py", *map(str, numbers)], env=environment
            )
        )
        result |= {"over_torch": seconds / ours}
    return result


def train_epoch(dialogues: Sequence[Dialogue]) -> dict[str, float]:
    """Bot turns a second. Ours includes building the rows; stock's does not."""
    packed, _ = build(SMALL, "input.layout=packed", "input.bucket_capacity=1024")
    update = updater(packed)

    def epoch() -> None:
        rows = training_rows(packed, dialogues)
        for start in range(0, len(rows), 8):
            update(rows[start : start + 8], 1e-4, 1)

    def bot_turns(some: Sequence[Dialogue]) -> int:
        return sum(turn.is_bot for dialogue in some for turn in dialogue.turns)

    update(training_rows(packed, dialogues[:1]), 1e-4, 1)
    ours = bot_turns(dialogues) / best_seconds(epoch, 1)
    by_turn, architecture = build(SMALL)
    rows = sorted(training_rows(by_turn, dialogues[:3]), key=len)
    batches = [
        padded(rows[:1]),
        *(padded(rows[start : start + 8]) for start in range(0, len(rows), 8)),
    ]
    stock = bot_turns(dialogues[:3]) / sum(
        on_stock("train", architecture=architecture, batches=batches)["seconds"][1:]
    )
    return {"ours": ours, "stock": stock}


def search(dialogues: Sequence[Dialogue], size: Size = SMALL, steps: int = 32) -> dict[str, Any]:
    """Five beams over eight full sources. With no end token, both sides take every step."""
    model, architecture = build(size)
    layout, vocabulary = model.layout, model.vocabulary
    # Wider weights than a fresh model's, whose near-ties would let rounding pick the reply.
    for parameter in model.parameters():
        if parameter.ndim == 2:
            parameter.set_value(parameter.numpy() * 5)
    model.eval()
    rows = []
    for dialogue in dialogues:
        context = layout.context(replace(dialogue.background, goals=()))
        rows.append(
            layout.row(context, 0, (*dialogue.turns[:13], Turn("", True)), Window(0, (13,)))
        )
    rows = [row for row in rows if row.source_length == layout.source_tokens][:8]
    banned = [*vocabulary.unwritable, vocabulary.end]
    rules = Rules(start=vocabulary.start, end=vocabulary.end, max_tokens=steps, banned=banned)

    def replies() -> list[list[int]]:
        found = beam_search(Decoder(model, Responder(model).encode(rows)), rules, beams=5)
        return [list(hypotheses[0].tokens) for hypotheses in found]

    ours, own = best_seconds(replies, 2), model.transformer.state_dict()
    stock_names = on_stock("names", architecture=architecture)["names"]
    stock = on_stock(
        "search",
        architecture=architecture,
        weights={name: own[transformer_name(name)].numpy() for name in stock_names},
        repeats=2,
        sources=np.stack([vocabulary.embeddable(row.ids[:-1]) for row in rows]),
        start=vocabulary.start,
        mask=vocabulary.mask,
        banned=banned,
        beams=5,
        steps=steps,
    )
    if stock["replies"] != replies():
        sys.exit("the two searches gave different replies")
    return {"ours": ours, "stock": min(stock["seconds"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--shares", action="store_true", help="only training's share of the matrix-product rate"
    )
    has_torch = importlib.util.find_spec("torch")
    parser.add_argument(
        "--torch-python",
        default=sys.executable if has_torch else None,
        help="a Python that has PyTorch",
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_dialogues(Path(folder, "dialogues.txt"), 16)
        dialogues = list(read_dialogues(Path(folder, "dialogues.txt")))
    cpu = runtime.cpu_info()
    machine = {
        "cpu": f"{cpu.get('model name')} (family {cpu.get('cpu family')})",
        "threads": runtime.thread_count(),
    }
    if given.shares:
        print_result(machine | matrix_shares(dialogues), as_json=given.json)
        return
    say("beam search")
    beam = search(dialogues)
    say("an epoch")
    epoch = train_epoch(dialogues)
    say("a step at 4 x 256")
    small = train_step(SMALL, dialogues, given.torch_python)
    say("a step at 12 x 768")
    large = train_step(LARGE, dialogues, given.torch_python)
    result = {
        "train_step": large["over_stock"],
        "train_step_equal_threads": large["over_equal_threads"],
        "train_epoch": epoch["ours"] / epoch["stock"],
        "beam_search": beam["stock"] / beam["ours"],
        "torch_ratio": large["over_torch"],
        **machine,
        "step_12x768": large,
        "step_4x256": small,
        "epoch_bot_turns_a_second": epoch,
        "beam_search_seconds": beam,
    }
    print_result(result, as_json=given.json)


if __name__ == "__main__":
    main()
