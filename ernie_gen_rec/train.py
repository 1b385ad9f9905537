"""Training a run, from its start or from where it stopped."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.records import Dialogue
from dialogue_kit.runs import Run, fingerprint
from dialogue_kit.training.group import Group
from dialogue_kit.training.launch import launch, process_count
from dialogue_kit.training.schedule import plan_stages
from dialogue_kit.training.starting import start_or_reopen
from dialogue_kit.training.trainer import Trainer
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.backbones import find_backbone
from ernie_gen_rec.bundle import Bundle
from ernie_gen_rec.examples import RowExamples
from ernie_gen_rec.objective import RecommenderTask
from ernie_gen_rec.planning.training import PlannerTraining
from ernie_gen_rec.preparation import Corpora, Preparation
from ernie_gen_rec.pretrained import load_pretrained
from ernie_gen_rec.settings import Recipe
from ernie_gen_rec.spans import Span, frequent_spans


def train(recipe: Recipe, corpora: Corpora, folder: Path, *, overwrite: bool = False) -> None:
    """Train into `folder`. The same call resumes an unfinished run and leaves a finished one."""
    runtime.start()
    run = Run(folder)
    data = fingerprint(
        {"train": corpora.train, "external": corpora.external, "dev": corpora.dev_files}
    )
    processes = process_count(recipe.training.processes, recipe.training.batch_size)
    with run.claimed():
        planner = PlannerTraining(recipe, corpora, run)
        if not overwrite:
            planner.check_settings()
        prepare = partial(Preparation, recipe, corpora)
        start_or_reopen(run, PACKAGE, recipe, data, prepare, overwrite=overwrite)
        planner.forget_if_stale()
        if run.summary.exists() and not planner.is_due():
            say(f"{folder} is already trained")
            return
        if not run.summary.exists():
            launch(partial(_train_process, recipe, corpora, run), processes)
        if planner.is_due():
            planner.train(processes)
    say(f"trained {folder}")


def _train_process(recipe: Recipe, corpora: Corpora, run: Run) -> None:
    group = Group()
    bundle = Bundle.untrained(run, recipe)
    if not run.state.exists() and (backbone := find_backbone(recipe.model)).weights:
        account = load_pretrained(bundle.model.ernie, backbone.weights, len(backbone.vocabulary))
        if group.rank == 0:
            say(f"{recipe.model.backbone}: {account}")

    spans = _spans(bundle, corpora)
    examples = partial(RowExamples, layout=bundle.layout, recipe=recipe, spans=spans)
    target = examples(_dialogues(corpora.train), training=True)
    external = (
        examples(_external(corpora.external, recipe), training=True) if corpora.external else None
    )
    dev = examples(_dialogues(corpora.dev_files), training=False)
    if group.rank == 0:
        say(
            f"{len(target.lengths):,} training rows,"
            f" {len(bundle.layout.vocabulary):,} tokens in the vocabulary"
        )
        if target.overflowing:
            say(
                f"{target.overflowing:,} training dialogues have more facts than"
                " input.max_buckets buckets hold; their rows leave the last ones out"
            )
    task = RecommenderTask(bundle.model, recipe.objective, bundle.labels)
    stages = plan_stages(recipe.training, target, external)
    Trainer(task, stages, dev, run, recipe.training, group, seed=recipe.seed).train()


def _dialogues(paths: Sequence[Path]) -> Iterator[Dialogue]:
    for path in paths:
        yield from read_dialogues(path)


def _external(paths: Sequence[Path], recipe: Recipe) -> Iterator[Dialogue]:
    """A random `external_dialogues` of each file."""
    generator = np.random.default_rng(recipe.seed)
    for path in paths:
        ranks = generator.permutation(sum(1 for _ in read_dialogues(path)))
        for rank, dialogue in zip(ranks, read_dialogues(path), strict=True):
            if rank < recipe.training.external_dialogues:
                yield dialogue


def _spans(bundle: Bundle, corpora: Corpora) -> set[Span]:
    objective, vocabulary = bundle.recipe.objective, bundle.layout.vocabulary
    if objective.word_weight == 1:
        return set()
    texts = (
        [vocabulary.ids.get(token, vocabulary.unknown) for token in vocabulary.tokenize(turn.text)]
        for dialogue in _dialogues([*corpora.train, *corpora.external])
        for turn in dialogue.known_turns
    )
    return frequent_spans(texts, bigrams=objective.span_bigrams, trigrams=objective.span_trigrams)
