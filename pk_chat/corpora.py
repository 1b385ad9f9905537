"""What a run learns from: corpus files, a graph, and dialogues generated from either's triples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.runs import fingerprint
from pk_chat.examples import Material
from pk_chat.generation import generated_scenes, is_held_out
from pk_chat.graph import open_graph
from pk_chat.knowledge import Knowledge, tidy
from pk_chat.scenes import Scene, scene_of
from pk_chat.settings import Recipe
from pk_chat.topics import Topics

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

    def training_material(self, recipe: Recipe) -> list[Material]:
        materials = [corpus_material(path, training=True) for path in self.train]
        known = [one.topics.about(name) for one in materials for name in one.topics.facts]
        for entities, count in (
            (known, recipe.mixing.corpus_dialogues),
            (self._entities(), recipe.mixing.graph_dialogues),
        ):
            if entities and count:
                materials.append(_generated(entities, count, recipe.seed, held_out=False))
        return materials

    def dev_material(self) -> list[Material]:
        if self.dev:
            return [corpus_material(path, training=False) for path in self.dev]
        return [_generated(self._entities(), _DEV_DIALOGUES, 0, held_out=True)]

    def _entities(self) -> list[Knowledge]:
        if not self.graph:
            return []
        with open_graph(self.graph, name_property=self.name_property) as store:
            nodes = list(store.entities(_GRAPH_ENTITIES))
            facts = (map(tidy, store.facts(node, per_predicate=_VALUES)) for node in nodes)
            entities = [whole for some in facts if (whole := tuple(filter(all, some)))]
        if not entities:
            raise InputError(f"{self.graph}: no entity has a fact to ask about")
        return entities


def corpus_material(path: Path, *, training: bool) -> Material:
    topics = Topics(read_dialogues(path))
    scenes = (scene_of(one, topics.about, training=training) for one in read_dialogues(path))
    return Material(scenes, topics)


def _generated(entities: list[Knowledge], count: int, seed: int, *, held_out: bool) -> Material:
    """A graph too small to have entities on both sides is used whole."""
    chosen = [one for one in entities if is_held_out(one[0].subject) == held_out] or entities
    topics = Topics()

    def scenes() -> Iterator[Scene]:
        for scene in generated_scenes(chosen, count, seed):
            topics.hear(scene.turns[0].text, scene.asks[0].knowledge)
            yield scene

    return Material(scenes(), topics, generated=True)
