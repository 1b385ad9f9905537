"""Reading the corpora to settle a run's vocabulary and shape."""

from collections.abc import Iterator

from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from dialogue_kit.overlap import warn_of_leaks
from dialogue_kit.runs import Run
from pk_chat.backbones import find_backbone
from pk_chat.corpora import Corpora, corpus_material
from pk_chat.cue_judge import judge_run
from pk_chat.keywords.tagger import tagger_run
from pk_chat.layout import Layout
from pk_chat.overlap import spoken_predicate
from pk_chat.settings import Recipe


class Preparation:
    def __init__(self, recipe: Recipe, corpora: Corpora) -> None:
        for path in corpora.dev:
            if not sum(len(scene.asks) for scene in corpus_material(path, training=False).scenes):
                raise InputError(f"{path}: no reference replies to choose a checkpoint by")
        backbone = find_backbone(recipe.model)
        self.vocabulary = backbone.vocabulary.expanded(
            _texts(recipe, corpora),
            min_count=recipe.vocabulary.min_count,
            limit=recipe.vocabulary.new_tokens,
        )
        self.architecture = {**backbone.architecture, "vocab_size": len(self.vocabulary)}
        # Raises if the recipe's lengths do not fit the backbone.
        Layout(self.vocabulary, recipe, self.architecture["max_position_embeddings"])
        warn_of_leaks(corpora.train, corpora.dev)

    def save(self, run: Run) -> None:
        tagger_run(run.folder).clear()
        judge_run(run.folder).clear()
        write_json(run.architecture, self.architecture)
        self.vocabulary.save(run.vocabulary)


def _texts(recipe: Recipe, corpora: Corpora) -> Iterator[str]:
    for number, material in enumerate(corpora.training_material(recipe)):
        replies = 0
        for scene in material.scenes:
            replies += len(scene.asks)
            yield from (turn.text for turn in scene.turns)
            facts = {fact for some in {ask.knowledge for ask in scene.asks} for fact in some}
            yield from {fact.subject for fact in facts}
            for fact in facts:
                yield from (spoken_predicate(fact.predicate), fact.object)
        if not replies:
            raise InputError(f"{corpora.train[number]}: no bot turns to train on")
