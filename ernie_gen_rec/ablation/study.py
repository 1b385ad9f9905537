"""One corpus's variants, each trained and evaluated unless its folder shows that to be done."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.reports.comparison import Comparison, sections_of
from dialogue_kit.reports.entries import Entry, Training
from dialogue_kit.reports.evaluations import Evaluation
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.retrieval import evaluate_retrieval
from dialogue_kit.runs import Run
from ernie_gen_rec.ablation.splits import Splits
from ernie_gen_rec.ablation.variants import Variant

_PROTOCOL = "lin2021"


@dataclass(frozen=True)
class Study:
    corpus: str
    splits: Splits
    external: Sequence[Path]
    variants: dict[str, Variant]
    wanted: Collection[str]
    folder: Path

    def clear(self) -> None:
        """Give up the wanted variants' training."""
        names = {
            self._trainer(one).name for one in self.variants.values() if one.name in self.wanted
        }
        for name in names | ({"retrieval"} & set(self.wanted)):
            run = Run(self.folder / name)
            if run.manifest.exists():
                with run.claimed():
                    run.clear()

    def complete(self) -> Comparison:
        """Do what is wanted. The result also has any other variant that was finished earlier."""
        notes = list(self.splits.notes)
        entries: list[Entry] = []
        with self._optional_unless_wanted("retrieval", notes):
            entries += self._retrieval()
        if "external" in self.wanted and not self.external:
            notes.append(
                f"{self.corpus}: external is skipped: give --external FILE, or the other corpus."
            )
        elif self.external:
            names = ", ".join(f"{path.resolve().parent.name}/{path.name}" for path in self.external)
            notes.append(f"{self.corpus}: the external data is {names}.")
        pairs = []
        for variant in self.variants.values():
            parent = self.variants.get(variant.parent or "")
            if parent and variant.external == parent.external and not variant.changes_from(parent):
                notes.append(
                    f"{self.corpus}: {variant.name} is skipped: these settings make it the same"
                    f" as {parent.name}."
                )
                continue
            with self._optional_unless_wanted(variant.name, notes):
                if record := self._evaluation(variant):
                    training = Training.read(self.folder / self._trainer(variant).name)
                    entries.append(Entry(variant.title, training, record.scores, record))
                    pairs.append((variant.title, parent.title if parent else "retrieval"))
        return Comparison(sections_of(entries, pairs), notes)

    @contextmanager
    def _optional_unless_wanted(self, name: str, notes: list[str]) -> Iterator[None]:
        """An earlier run that was not asked for must not cost the report of those that were."""
        try:
            yield
        except InputError:
            if name in self.wanted:
                raise
            notes.append(
                f"{self.corpus}: {name} is left out: its run does not fit these settings and data."
                f" --only {name} says why."
            )

    def _trainer(self, variant: Variant) -> Variant:
        """The first variant that trains alike, whose run this one shares."""
        return next(other for other in self.variants.values() if variant.trains_like(other))

    def _retrieval(self) -> list[Entry]:
        folder, test = self.folder / "retrieval", self.splits.test
        if "retrieval" not in self.wanted and not Run(folder).manifest.exists():
            return []
        say(f"\n== {self.corpus}: retrieval")
        scores = evaluate_retrieval(self.splits.train, test, folder, _PROTOCOL)
        record = Recorder(folder).find(None, test, _PROTOCOL)
        return [Entry("retrieval", Training.read(folder), scores, record)]

    def _evaluation(self, variant: Variant) -> Evaluation | None:
        trainer, splits = self._trainer(variant), self.splits
        folder = self.folder / trainer.name
        if variant.name not in self.wanted and not (
            Run(folder).summary.exists()
            and Recorder(folder).find(variant.recipe, splits.test, _PROTOCOL)
        ):
            return None
        say(f"\n== {self.corpus}: {variant.title}")
        runtime.start()
        from ernie_gen_rec.evaluation import evaluate
        from ernie_gen_rec.preparation import Corpora
        from ernie_gen_rec.responder import Responder
        from ernie_gen_rec.train import train

        # Of a finished run, this only checks that its settings and data are still these.
        external = self.external if variant.external else ()
        train(trainer.recipe, Corpora(splits.train, splits.dev, external), folder)
        recorder = Recorder(folder, training_dialogues=splits.training_dialogues)
        record = recorder.find(variant.recipe, splits.test, _PROTOCOL)
        # One that `evaluate` left does not know the size of the training data.
        if not (record and record.training_dialogues):
            decoding = [f"{key}={value}" for key, value in variant.changes_from(trainer).items()]
            responder = Responder.load(folder, decoding)
            evaluate(responder, splits.test, protocol=_PROTOCOL, recorder=recorder)
            record = recorder.find(variant.recipe, splits.test, _PROTOCOL)
        if record is None:
            raise InputError(f"{folder}: its evaluation could not be recorded")
        say(f"F1 {100 * record.scores['f1']:.2f}")
        return record
