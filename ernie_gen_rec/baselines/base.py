"""What the recurrent generators and the matchers share: their vocabulary, and own rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dialogue_kit.nn.model import Config, RunModel
from dialogue_kit.records import Dialogue
from dialogue_kit.training.dataset import Dataset
from ernie_gen_rec import PACKAGE
from ernie_gen_rec.baselines.words import Splitter, WordVocabulary, join
from ernie_gen_rec.settings import Recipe


class Baseline(RunModel[Recipe]):
    package, recipe_class, scratch_vocabulary = PACKAGE, Recipe, WordVocabulary

    def dataset(self, dialogues: Iterable[Dialogue], *, training: bool) -> Dataset:
        raise NotImplementedError

    @classmethod
    def texts(
        cls, dialogues: Iterable[Dialogue], recipe: Recipe, labels: dict[str, list[str]]
    ) -> Iterator[str]:
        """For the vocabulary. A subclass fills `labels` with what else its run must keep."""
        for dialogue in dialogues:
            split = Splitter(dialogue.background, recipe)
            context, said = split.context, split(*(turn.text for turn in dialogue.known_turns))
            parts = (context.goals, context.situation, context.profile, *context.facts, said)
            yield "\t".join(join(parts))

    @classmethod
    def fit_config(cls, config: Config[Recipe]) -> Config[Recipe]:
        """The recipe has all the other sizes."""
        return replace(config, architecture={"vocab_size": len(config.vocabulary)})
