"""What each recurrent generator reads for one reply, and a corpus as such examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from dialogue_kit.records import Dialogue
from dialogue_kit.training.dataset import Dataset, DiskDataset
from ernie_gen_rec.baselines.words import Context, Splitter, Words, join, join_history
from ernie_gen_rec.settings import Recipe

# Stands for a part that a dialogue lacks, since an encoder needs a word.
_NOTHING = ("[PAD]",)
_TURNS_IN_A_ROW = 8


class Example(NamedTuple):
    source: Words
    goals: Words
    facts: tuple[Words, ...]
    # With its end token, unless it was cut short. Empty at prediction.
    reply: Words = ()


@dataclass
class Row:
    """Examples of one dialogue, whose facts and goals are encoded once."""

    examples: list[Example]
    # In the first stage, only the bag-of-words loss is trained.
    selects_only: bool = False
    # For perplexity, the choice of knowledge does not see the reply.
    by_prior: bool = False

    def __len__(self) -> int:
        """In words, which is how passes are filled."""
        return sum(len(example.source) + len(example.reply) for example in self.examples)


def make_example(context: Context, history: Sequence[Words], recipe: Recipe) -> Example:
    said, facts = join_history(history, recipe.input.history_tokens), context.facts
    knowledge = join((*fact, "[SEP]") for fact in facts)
    match recipe.model.network:
        case "seq2seq":
            source = (*context.goals, *context.situation, *context.profile, *knowledge, *said)
        case "mgcg_g":
            source = (*context.user, *context.situation, *said)
        case "gokc" if context.situation or context.profile:
            source, facts = said, (*facts, *filter(None, [context.situation]))
        case _:
            source = (*context.goals, *knowledge, *said)
    return Example(source, context.goals or _NOTHING, facts or (_NOTHING,))


class ExampleDataset(DiskDataset[tuple[Context, list[Words], list[int]]]):
    """A row for each bot turn, or in the packed layout for several of one dialogue."""

    def __init__(self, dialogues: Iterable[Dialogue], recipe: Recipe, *, training: bool) -> None:
        super().__init__(part_size=2)
        self.recipe = recipe
        for dialogue in dialogues:
            split, turns = Splitter(dialogue.background, recipe), dialogue.known_turns
            said, targets = [split(turn.text) for turn in turns], find_targets(dialogue, training)
            place = self.store((split.context, said, targets))
            step = 1 if recipe.input.layout == "turn" else _TURNS_IN_A_ROW
            for first in range(0, len(targets), step):
                # Decoding takes a step for each word of a batch's longest reply.
                longest = max(len(said[at]) for at in targets[first : first + step])
                self.add_row(place, longest + 1, first, first + step)

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        (context, said, targets), (first, end) = self.read(index)
        limit = self.recipe.input.reply_tokens
        examples = []
        for at in targets[first:end]:
            example = make_example(context, said[:at], self.recipe)
            examples.append(example._replace(reply=(*said[at], "[SEP]")[:limit]))
        return Row(examples)


class MarkedDataset(NamedTuple):
    """The same rows, with one of their flags set."""

    examples: Dataset
    flag: Literal["selects_only", "by_prior"]

    @property
    def lengths(self) -> np.ndarray:
        return self.examples.lengths

    def row(self, index: int, generator: np.random.Generator | None) -> Row:
        return replace(self.examples.row(index, generator), **{self.flag: True})


def find_targets(dialogue: Dialogue, training: bool) -> list[int]:
    """The bot's turns. A request is scored on its reference alone."""
    targets = [at for at, turn in enumerate(dialogue.known_turns) if turn.is_bot]
    if dialogue.is_request and not training:
        return targets[-1:] if dialogue.reference else []
    return targets
