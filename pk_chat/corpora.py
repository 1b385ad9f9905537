"""What a run learns from: corpus files, a graph, and dialogues generated from either's triples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.inspection import warn_of_leaks
from dialogue_kit.questions.language import spoken_predicate
from dialogue_kit.runs import fingerprint
from pk_chat.chat.paths import MAX_VALUES
from pk_chat.chat.templates import generate_examples, is_held_out
from pk_chat.dataset import Corpus, Entities, make_example
from pk_chat.graph import Linker, open_graph
from pk_chat.knowledge import Knowledge, interleave, tidy
from pk_chat.rows import Example
from pk_chat.settings import Recipe

_GRAPH_ENTITIES = 20_000
_VALUES = 3
_DEV_DIALOGUES = 100


@dataclass(frozen=True)
class Corpora:
    """Training needs files or a graph. Without `dev`, the graph gives dev dialogues too."""

    train: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    graph: str | None = None
    name_property: str = "name"

    def __post_init__(self) -> None:
        if not (self.graph or (self.train and self.dev)):
            raise InputError("training needs --train and --dev, or --graph")

    def fingerprint(self) -> dict[str, Any]:
        graphs = []
        if self.graph:
            with open_graph(self.graph, name_property=self.name_property) as store:
                graphs.append({"name": "graph", "sha256": store.fingerprint()})
        return fingerprint({"train": self.train, "dev": self.dev}) | {"graph": graphs}

    def training_corpora(self, recipe: Recipe) -> list[Corpus]:
        corpora = [read_corpus(path, training=True) for path in self.train]
        known = [one.entities.about(name) for one in corpora for name in one.entities.facts]
        for entities, count in (
            (known, recipe.mixing.corpus_dialogues),
            (self._entities(), recipe.mixing.graph_dialogues),
        ):
            if entities and count:
                corpora.append(_generated(entities, count, recipe.seed, held_out=False))
        return corpora

    def switch_corpora(self, recipe: Recipe) -> list[Corpus]:
        """The same, with each topic label beside the graph's facts, as it is in a chat.

        A corpus holds only the facts that it uses, so there any neighbour that is known is used.
        """
        return [
            one._replace(examples=self._add_graph_facts(one.examples))
            if self.graph and not one.generated
            else one
            for one in self.training_corpora(recipe)
        ]

    def dev_corpora(self) -> list[Corpus]:
        if self.dev:
            return [read_corpus(path, training=False) for path in self.dev]
        return [_generated(self._entities(), _DEV_DIALOGUES, 0, held_out=True)]

    def texts(self, recipe: Recipe) -> Iterator[str]:
        """Every text to train on."""
        for path in self.dev:
            if not sum(
                len(example.targets) for example in read_corpus(path, training=False).examples
            ):
                raise InputError(f"{path}: no reference replies to choose a checkpoint by")
        for number, corpus in enumerate(self.training_corpora(recipe)):
            replies = 0
            for example in corpus.examples:
                replies += len(example.targets)
                yield from (turn.text for turn in example.turns)
                facts = {
                    fact
                    for some in {target.knowledge for target in example.targets}
                    for fact in some
                }
                yield from {fact.subject for fact in facts}
                for fact in facts:
                    yield from (spoken_predicate(fact.predicate), fact.object)
            if not replies:
                raise InputError(f"{self.train[number]}: no bot turns to train on")
        warn_of_leaks(self.train, self.dev)

    def _add_graph_facts(self, examples: Iterable[Example]) -> Iterator[Example]:
        assert self.graph
        with open_graph(self.graph, name_property=self.name_property) as store:

            @lru_cache(maxsize=1024)
            def widen(knowledge: Knowledge) -> Knowledge:
                names = {fact.subject for fact in knowledge} - {""}
                nodes = Linker(store).exact(names.pop()) if len(names) == 1 else []
                facts = store.facts(nodes[0], per_predicate=MAX_VALUES) if len(nodes) == 1 else []
                return interleave([*knowledge, *map(tidy, facts)])

            for example in examples:
                labels = (one._replace(knowledge=widen(one.knowledge)) for one in example.labels)
                yield example._replace(labels=tuple(labels))

    def _entities(self) -> list[Knowledge]:
        if not self.graph:
            return []
        with open_graph(self.graph, name_property=self.name_property) as store:
            nodes = list(store.entities(_GRAPH_ENTITIES))
            facts = (map(tidy, store.facts(node, per_predicate=_VALUES)) for node in nodes)
            entities = [whole for some in facts if (whole := tuple(filter(all, some)))]
        if not entities:
            raise InputError(f"{self.graph}: no entity has a fact to talk about")
        return entities


def read_corpus(path: Path, *, training: bool) -> Corpus:
    entities = Entities(read_dialogues(path))
    examples = (
        make_example(one, entities.about, training=training) for one in read_dialogues(path)
    )
    return Corpus(examples, entities)


def _generated(known: list[Knowledge], count: int, seed: int, *, held_out: bool) -> Corpus:
    """A graph too small to have entities on both sides is used whole."""
    chosen = [one for one in known if is_held_out(one[0].subject) == held_out] or known
    entities = Entities()

    def examples() -> Iterator[Example]:
        for example in generate_examples(chosen, count, seed):
            entities.hear(example.turns[0].text, example.targets[0].knowledge)
            yield example

    return Corpus(examples(), entities, generated=True)
