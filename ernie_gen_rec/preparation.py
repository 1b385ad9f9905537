"""Reading the corpora to settle a run's vocabulary, labels and shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from dialogue_kit.overlap import warn_of_leaks
from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Dialogue, Goal
from dialogue_kit.runs import Run
from ernie_gen_rec.backbones import find_backbone
from ernie_gen_rec.goals import GoalLabels
from ernie_gen_rec.layout import Layout
from ernie_gen_rec.settings import Recipe


@dataclass(frozen=True)
class Corpora:
    train: Sequence[Path]
    dev: Path | Sequence[Path]
    # The first stage's corpora.
    external: Sequence[Path] = ()

    @property
    def dev_files(self) -> Sequence[Path]:
        return [self.dev] if isinstance(self.dev, Path) else self.dev


class Preparation:
    """Whatever is wrong with the corpora is found here, before a run is touched."""

    def __init__(self, recipe: Recipe, corpora: Corpora) -> None:
        for path in corpora.dev_files:
            if not sum(sample.reference is not None for sample in read_samples(path)):
                raise InputError(f"{path}: no reference replies to choose a checkpoint by")
        backbone = find_backbone(recipe.model)
        goals: set[Goal] = set()

        def texts() -> Iterator[str]:
            for path in (*corpora.external, *corpora.train):
                replies = 0
                for dialogue in read_dialogues(path):
                    turns = [turn for turn in dialogue.known_turns if turn.is_bot]
                    replies += len(turns)
                    goals.update(turn.goal for turn in turns if turn.goal)
                    yield from _texts(dialogue)
                if not replies:
                    raise InputError(f"{path}: no bot turns to train on")

        expansion = recipe.vocabulary
        self.vocabulary = backbone.vocabulary.expanded(
            texts(), min_count=expansion.min_count, limit=expansion.new_tokens
        )
        self.labels = GoalLabels.of(goals)
        self.architecture = backbone.architecture | {"vocab_size": len(self.vocabulary)}
        # Raises if the recipe's lengths do not fit the backbone.
        Layout(self.vocabulary, recipe.input, self.architecture["max_position_embeddings"])
        warn_of_leaks([*corpora.train, *corpora.external], corpora.dev_files)

    def save(self, run: Run) -> None:
        self.vocabulary.save(run.vocabulary)
        self.labels.save(run.labels)
        write_json(run.architecture, self.architecture)


def _texts(dialogue: Dialogue) -> Iterator[str]:
    background = dialogue.background
    yield background.situation
    for goal in background.goals:
        yield from (goal.type, goal.topic)
    for entry in (*background.profile, *background.knowledge):
        yield from entry
    for turn in dialogue.known_turns:
        yield turn.text
