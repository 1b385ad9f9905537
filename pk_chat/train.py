"""Training a run, from its start or from where it stopped."""

from functools import partial
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.runs import Run
from dialogue_kit.training.group import Group
from dialogue_kit.training.launch import launch, process_count
from dialogue_kit.training.schedule import plan_stages
from dialogue_kit.training.starting import start_or_reopen
from dialogue_kit.training.trainer import Trainer
from pk_chat import PACKAGE
from pk_chat.backbones import find_backbone, load_pretrained
from pk_chat.bundle import Bundle
from pk_chat.corpora import Corpora
from pk_chat.cue_judge import judge_run, train_judge
from pk_chat.examples import SceneExamples
from pk_chat.keywords.tagger import tagger_run
from pk_chat.keywords.tagger_training import train_tagger
from pk_chat.objective import PkChatTask
from pk_chat.preparation import Preparation
from pk_chat.settings import Recipe


def train(recipe: Recipe, corpora: Corpora, folder: Path, *, overwrite: bool = False) -> None:
    """Train into `folder`. The same call resumes an unfinished run and leaves a finished one."""
    runtime.start()
    run, data = Run(folder), corpora.fingerprint()
    processes = process_count(recipe.training.processes, recipe.training.batch_size)
    with run.claimed():
        prepare = partial(Preparation, recipe, corpora)
        start_or_reopen(run, PACKAGE, recipe, data, prepare, overwrite=overwrite)
        finished = run.summary.exists()
        if not finished:
            launch(partial(_train_process, recipe, corpora, run), processes)
        for side, steps, train_side in (
            (tagger_run(folder), recipe.keywords.tagger_steps, train_tagger),
            (judge_run(folder), recipe.objective.cue_judge_steps, train_judge),
        ):
            if steps and not side.summary.exists():
                finished = False
                train_side(corpora.training_material(recipe), folder, steps=steps, seed=recipe.seed)
    say(f"{folder} is already trained" if finished else f"trained {folder}")


def _train_process(recipe: Recipe, corpora: Corpora, run: Run) -> None:
    group = Group()
    _, layout, model = Bundle.untrained(run, recipe)
    notes = []
    if not run.state.exists() and (backbone := find_backbone(recipe.model)).weights:
        account = load_pretrained(model.plato, backbone.weights, len(backbone.vocabulary))
        notes.append(f"{recipe.model.backbone}: {account}")
    examples = SceneExamples(corpora.training_material(recipe), layout, training=True)
    dev = SceneExamples(corpora.dev_material(), layout, training=False)
    notes += [
        f"{path} counts {repeats:.0f} times in an epoch"
        for path, repeats in zip(corpora.train, examples.repeats, strict=False)
        if repeats > 1
    ]
    notes.append(
        f"{len(examples.lengths):,} rows, {len(layout.vocabulary):,} tokens in the vocabulary"
    )
    if group.rank == 0:
        say("\n".join(notes))
    task, stages = PkChatTask(model, recipe.objective), plan_stages(recipe.training, examples, None)
    Trainer(task, stages, dev, run, recipe.training, group, seed=recipe.seed).train()
