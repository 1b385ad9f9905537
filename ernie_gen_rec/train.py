"""Training the recommender: on external corpora, on the target corpus (4.4), then its planner."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from dialogue_kit.errors import InputError
from dialogue_kit.nn.model import RunModel
from dialogue_kit.pipeline import Datasets, Pipeline
from dialogue_kit.records import Dialogue
from dialogue_kit.runs import Run, fingerprint
from ernie_gen_rec.baselines.base import Baseline
from ernie_gen_rec.baselines.examples import MarkedDataset
from ernie_gen_rec.baselines.networks import NETWORKS
from ernie_gen_rec.dataset import DialogueDataset
from ernie_gen_rec.flows import Span, frequent_spans
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.planning.training import PlannerTraining
from ernie_gen_rec.preparation import Corpora, read_files
from ernie_gen_rec.settings import SELECTORS, Recipe

M = TypeVar("M", bound=RunModel)


def train(
    recipe: Recipe,
    corpora: Corpora,
    folder: Path,
    *,
    overwrite: bool = False,
    start_from: Path | None = None,
    model: type[Recommender] = Recommender,
) -> None:
    """Train into `folder`. The same call resumes an unfinished run and leaves a finished one."""
    kind: Any = model
    if model is Recommender and recipe.model.network in NETWORKS:
        kind, _ = NETWORKS[recipe.model.network]
    pipeline = _BaselinePipeline if issubclass(kind, Baseline) else _RecommenderPipeline
    pipeline(kind, recipe, corpora, Run(folder), start_from).train(overwrite=overwrite)


class _Pipeline(Pipeline[M, Recipe, Corpora]):
    def fingerprint(self) -> Mapping[str, Any]:
        files = self.corpora
        return fingerprint(
            {"train": files.train, "external": files.external, "dev": files.dev_files}
        )

    def training_files(self) -> Sequence[Path]:
        return [*self.corpora.train, *self.corpora.external]

    def external_dialogues(self) -> Iterator[Dialogue]:
        count = self.recipe.training.external_dialogues
        return self.corpora.external_sample(count, self.recipe.seed)


class _BaselinePipeline(_Pipeline[Baseline]):
    def texts(self, labels: dict[str, list[str]]) -> Iterator[str]:
        if self.corpora.external and self.recipe.baseline.selection_stage:
            raise InputError("--external is a first stage: give baseline.selection_stage=false too")
        # Reading them through finds bad data.
        deque(self.corpora.texts({}), maxlen=0)
        return self.model_class.texts(read_files(self.training_files()), self.recipe, labels)

    def datasets(self, model: Baseline) -> Datasets:
        target = model.dataset(read_files(self.corpora.train), training=True)
        dev = model.dataset(read_files(self.corpora.dev_files), training=False)
        if self.corpora.external:
            return Datasets(target, dev, model.dataset(self.external_dialogues(), training=True))
        if self.recipe.baseline.selection_stage and self.recipe.model.network in SELECTORS:
            first = MarkedDataset(target, "selects_only")
            return Datasets(target, dev, first, first_stage="selection")
        return Datasets(target, dev)

    def train_side_models(self, processes: int) -> bool:
        return False


class _RecommenderPipeline(_Pipeline[Recommender]):
    def texts(self, labels: dict[str, list[str]]) -> Iterator[str]:
        return self.corpora.texts(labels)

    def datasets(self, model: Recommender) -> Datasets:
        corpora, config, spans = self.corpora, model.config, self._spans(model)
        target = DialogueDataset(read_files(corpora.train), config, spans, training=True)
        dev = DialogueDataset(read_files(corpora.dev_files), config, training=False)
        cuts = ", ".join(f"{name} {share:.0%}" for name, share in target.cut_shares().items())
        external, notes = None, [f"tokens cut to fit a row: {cuts}"]
        if corpora.external:
            external = DialogueDataset(self.external_dialogues(), config, spans, training=True)
        if target.overflowing:
            notes.append(
                f"{target.overflowing:,} training dialogues have more facts than"
                " input.max_buckets buckets hold; their rows leave the last ones out"
            )
        return Datasets(target, dev, external, notes)

    def check_side_models(self) -> None:
        self._planner.check_settings()

    def train_side_models(self, processes: int) -> bool:
        return self._planner.train(processes)

    @property
    def _planner(self) -> PlannerTraining:
        return PlannerTraining(self.model_class, self.recipe, self.corpora, self.run)

    def _spans(self, model: Recommender) -> set[Span]:
        objective, vocabulary = self.recipe.objective, model.vocabulary
        if objective.word_weight == 1:
            return set()
        texts = (
            [vocabulary.ids.get(one, vocabulary.unknown) for one in vocabulary.tokenize(turn.text)]
            for dialogue in read_files([*self.corpora.train, *self.corpora.external])
            for turn in dialogue.known_turns
        )
        return frequent_spans(
            texts, bigrams=objective.span_bigrams, trigrams=objective.span_trigrams
        )
