"""Prepare, train, load and evaluate: once, for any model."""

import itertools
import tempfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import paddle

from dialogue_kit import runtime
from dialogue_kit.backbones import find_backbone
from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, write_json
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.nn import kernels
from dialogue_kit.nn.checkpoints import load_grown, load_pretrained, load_tensors
from dialogue_kit.nn.model import Config, DialogueModel, RunModel
from dialogue_kit.prediction import Loader, predict, replies_to_score, show_replies
from dialogue_kit.recipes import Recipe
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.responder import ModelResponder, input_kinds
from dialogue_kit.runs import Run, fingerprint
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.training.dataset import Dataset
from dialogue_kit.training.distributed import Group, launch, on_first_process, process_count
from dialogue_kit.training.trainer import Trainer, catch_stops, plan_stages

M = TypeVar("M", bound=RunModel)
R = TypeVar("R", bound=Recipe)
C = TypeVar("C")
_DIALOGUES_SURVEYED = 2000


class Datasets(NamedTuple):
    train: Dataset
    dev: Dataset
    # The first stage's.
    external: Dataset | None = None
    # What the user should know of them.
    notes: Sequence[str] = ()
    # What the log calls the first stage.
    first_stage: str = "external"


@dataclass
class Pipeline(ABC, Generic[M, R, C]):
    """Training one run. A package says how its corpora are read, and what it trains afterwards."""

    model_class: type[M]
    recipe: R
    corpora: C
    run: Run
    # A trained run to fine-tune, in place of the recipe's backbone. It is only read.
    start: Path | None = None

    @abstractmethod
    def fingerprint(self) -> Mapping[str, Any]:
        """The data's hashes, by role."""

    @abstractmethod
    def training_files(self) -> Sequence[Path]:
        """Empty if the run learns from more than files."""

    @abstractmethod
    def texts(self, labels: dict[str, list[str]]) -> Iterable[str]:
        """The texts for the vocabulary. Reading them finds bad data, and fills in any `labels`."""

    @abstractmethod
    def datasets(self, model: M) -> Datasets: ...

    def check_side_models(self) -> None:
        """Refuse to reopen a run whose side models do not fit the recipe."""

    @abstractmethod
    def train_side_models(self, processes: int) -> bool:
        """Train what the run keeps beside its main model. Returns whether any was due."""

    @on_first_process
    def train(self, *, overwrite: bool = False) -> None:
        """The same call resumes an unfinished run, and leaves a finished one."""
        runtime.start()
        run, recipe, package = self.run, self.recipe, self.model_class.package
        if type(recipe) is not self.model_class.recipe_class:
            raise InputError(
                f"{self.model_class.__name__}.recipe_class must be {type(recipe).__name__},"
                " or the run could not be opened again"
            )
        data, name = dict(self.fingerprint()), _extension_name(self.model_class)
        if self.start:
            Run(self.start).check_start(run, package, recipe, name)
            data |= fingerprint({"from": [Run(self.start).weights]})
        processes = process_count(recipe.training.processes, recipe.training.batch_size)
        half = kernels.half_precision() if recipe.training.mixed_precision else None
        with catch_stops(at_once=True), run.claimed():
            if run.begun and not overwrite:
                run.check_weights()
                self.check_side_models()
                run.reopen(package, recipe, data, name)
            if due := overwrite or not run.summary.exists():
                plural = f"{processes} processes" if processes > 1 else "one process"
                say(f"training on {paddle.get_device()} in {half or 'float32'}, with {plural}")
            if overwrite or not run.begun:
                # Before anything is cleared, so that bad data costs no run.
                config = self._prepare()
                details = {"model": name, "data": data, "inputs": config.inputs}
                run.set_aside()
                _save_config(config, run)
                run.begin(package, recipe, details)
            if not run.summary.exists():
                launch(self._train_process, processes)
            due |= self.train_side_models(processes)
            run.discard_replaced()
        say(f"trained {run.folder}" if due else f"{run.folder} is already trained")

    def _prepare(self) -> Config:
        say("reading the corpora")
        recipe, expansion = self.recipe, self.recipe.vocabulary
        labels: dict[str, list[str]] = {}
        if self.start:
            base = read_config(self.model_class, Run(self.start), recipe)
        else:
            backbone = find_backbone(recipe.model, self.model_class.scratch_vocabulary)
            base = Config(recipe, backbone.architecture, backbone.vocabulary)
        vocabulary = base.vocabulary.expanded(
            self.texts(labels), min_count=expansion.min_count, limit=expansion.new_tokens
        )
        for kind, known in base.labels.items():
            labels[kind] = list(dict.fromkeys([*known, *labels.get(kind, ())]))
        # What a run of format 1 was trained on is not known.
        inputs = (
            sorted({*base.inputs, *self._input_kinds()}) if base.inputs or not self.start else []
        )
        architecture = {**base.architecture, "vocab_size": len(vocabulary)}
        return self.model_class.fit_config(Config(recipe, architecture, vocabulary, labels, inputs))

    def _input_kinds(self) -> list[str]:
        """The languages and kinds of background that the run learns from."""
        kinds: set[str] = set()
        for path in self.training_files():
            some = list(itertools.islice(read_dialogues(path), _DIALOGUES_SURVEYED))
            counts = Counter(
                kind for one in some for kind in input_kinds(one.background, one.turns)
            )
            kinds.update(kind for kind, count in counts.items() if count >= len(some) / 100)
        return sorted(kinds)

    def _train_process(self) -> None:
        group, recipe, run = Group(), self.recipe, self.run
        model = build_model(self.model_class, run, recipe)
        notes = [] if run.state.exists() else self._load_first_weights(model)
        train, dev, external, remarks, first_stage = self.datasets(model)
        sizes = f"{len(train.lengths):,} rows, {len(model.vocabulary):,} tokens in the vocabulary"
        if group.rank == 0:
            say("\n".join([*notes, sizes, *remarks]))
        stages = plan_stages(recipe.training, train, external)
        if external is not None:
            stages[0] = replace(stages[0], name=first_stage)
        Trainer(model, stages, dev, run, recipe.training, group, seed=recipe.seed).train()

    def _load_first_weights(self, model: M) -> list[str]:
        if self.start:
            load_grown(Run(self.start).weights, dict(model.named_parameters()))
            return [f"starting from the weights of {self.start}"]
        if not (backbone := find_backbone(self.recipe.model)).weights:
            return []
        account = load_pretrained(model.transformer, backbone.weights, len(backbone.vocabulary))
        return [f"{self.recipe.model.backbone}: {account}"]


def read_config(model_class: type[RunModel], run: Run, recipe: Recipe) -> Config:
    return Config(
        recipe,
        read_json(run.architecture),
        model_class.scratch_vocabulary.load(run.vocabulary),
        read_json(run.labels) if model_class.has_labels else {},
        read_json(run.manifest).get("inputs", ()),
    )


def build_model(model_class: type[M], run: Run, recipe: Recipe) -> M:
    """The run's model, with the random weights that its seed gives."""
    runtime.start()
    paddle.seed(recipe.seed)
    return model_class(read_config(model_class, run, recipe))


def load_model(model_class: type[M], folder: Path, overrides: Sequence[str] = ()) -> M:
    """A run's best weights, without dropout. Overrides may change only how it is used."""
    run, name = Run(folder), _extension_name(model_class)
    recipe = run.trained_recipe(model_class.package, model_class.recipe_class, overrides, name)
    if not run.summary.exists():
        say(f"warning: {folder} has not finished training; these are its best weights so far")
    return load_weights(model_class, run, recipe)


def load_weights(model_class: type[M], run: Run, recipe: Recipe) -> M:
    # Our transformers need not draw weights first. Another class may read them as it is built.
    is_lazy = issubclass(model_class, DialogueModel) and not _extension_name(model_class)
    with paddle.LazyGuard() if is_lazy else nullcontext():
        model = build_model(model_class, run, recipe)
    load_tensors(run.weights, dict(model.named_parameters()))
    model.eval()
    return model


def evaluate(
    responder: ModelResponder,
    path: Path,
    *,
    protocol: str | None = None,
    replies: Path | None = None,
    recorder: Recorder | None = None,
    loader: Loader | None = None,
) -> dict[str, Any]:
    """Score the replies in a file, or fresh ones, and measure perplexity on the references.

    With a `recorder`, replies that are not the run's get none of the model's own scores.
    loader: as for `predict`.
    """
    protocol = protocol or responder.protocol
    texts, samples = replies_to_score(responder, path, replies, loader)
    scores = evaluate_replies(texts, samples, protocol)
    if (perplexity := responder.perplexity(path)) is not None:
        scores["perplexity"] = perplexity
    scores |= responder.own_scores(texts, samples, protocol)
    if recorder:
        scores = recorder.keep(
            responder,
            responder.model.recipe,
            path,
            replies=texts,
            samples=samples,
            protocol=protocol,
            scores=scores,
            replies_file=replies,
        )
    return scores


def run_demo(
    corpus: str,
    folder: Path,
    train: Callable[[Path, Path], None],
    load: Callable[[Path], ModelResponder],
) -> dict[str, Any]:
    """Train on a synthetic corpus and score, in `folder`, which also gets the corpus.

    train: is given the training and dev files.
    """
    say(f"This is a demo on synthetic {corpus} dialogues. Its scores say nothing about real data.")
    # The folder must not be written to until training has accepted it as a run.
    with tempfile.TemporaryDirectory() as temporary:
        write_corpus(corpus, Path(temporary))
        train(Path(temporary, "train.txt"), Path(temporary, "dev.txt"))
    write_corpus(corpus, folder / "synthetic")
    test, replies = folder / "synthetic" / "test.txt", folder / "test_replies.txt"
    recorder, responder = Recorder(folder), load(folder)
    origin = recorder.origin(responder.model.recipe, test)
    predict(responder, test, replies, origin=origin, overwrite=True)
    show_replies(test, replies, 5, responder.readable)
    scores = {"data": "synthetic"} | evaluate(responder, test, replies=replies, recorder=recorder)
    write_json(folder / "scores.json", scores)
    return scores


def _save_config(config: Config, run: Run) -> None:
    config.vocabulary.save(run.vocabulary)
    write_json(run.architecture, config.architecture)
    if config.labels:
        write_json(run.labels, config.labels)


def _extension_name(model_class: type[RunModel]) -> str | None:
    """The name of a user's own class. A run records it, and never imports it."""
    is_ours = model_class.__module__.partition(".")[0] == model_class.package
    return None if is_ours else model_class.__name__
