"""Training PK-Chat, and then its keyword tagger (2.2) and its topic-switch classifier."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dialogue_kit.pipeline import Datasets, Pipeline
from dialogue_kit.runs import Run
from pk_chat.chat.topic_switch import switch_run, train_switch_classifier
from pk_chat.corpora import Corpora
from pk_chat.dataset import ExampleDataset
from pk_chat.keywords.tagger import tagger_run, train_tagger
from pk_chat.model import PkChat
from pk_chat.settings import Recipe


def train(
    recipe: Recipe,
    corpora: Corpora,
    folder: Path,
    *,
    overwrite: bool = False,
    start_from: Path | None = None,
    model: type[PkChat] = PkChat,
) -> None:
    """Train into `folder`. The same call resumes an unfinished run and leaves a finished one."""
    _Pipeline(model, recipe, corpora, Run(folder), start_from).train(overwrite=overwrite)


class _Pipeline(Pipeline[PkChat, Recipe, Corpora]):
    def fingerprint(self) -> Mapping[str, Any]:
        return self.corpora.fingerprint()

    def training_files(self) -> Sequence[Path]:
        return () if self.corpora.graph else self.corpora.train

    def texts(self, labels: dict[str, list[str]]) -> Iterator[str]:
        return self.corpora.texts(self.recipe)

    def datasets(self, model: PkChat) -> Datasets:
        corpora = self.corpora
        train = ExampleDataset(corpora.training_corpora(self.recipe), model.layout, training=True)
        dev = ExampleDataset(corpora.dev_corpora(), model.layout, training=False)
        notes = [
            f"{path} counts {repeats} times in an epoch"
            for path, repeats in zip(corpora.train, train.repeats, strict=False)
            if repeats > 1
        ]
        return Datasets(train, dev, notes=notes)

    def train_side_models(self, processes: int) -> bool:
        recipe, corpora, folder, due = self.recipe, self.corpora, self.run.folder, False
        if (steps := recipe.keywords.tagger_steps) and not tagger_run(folder).summary.exists():
            train_tagger(corpora.training_corpora(recipe), folder, steps=steps, seed=recipe.seed)
            due = True
        if (steps := recipe.objective.cue_judge_steps) and not switch_run(folder).summary.exists():
            labelled = corpora.switch_corpora(recipe)
            train_switch_classifier(labelled, folder, steps=steps, seed=recipe.seed)
            due = True
        return due
