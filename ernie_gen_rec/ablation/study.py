"""Training and evaluating each corpus's variants, unless a folder shows that to be done."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.cli.toolkit import SAMPLES
from dialogue_kit.console import printable, say
from dialogue_kit.corpora import describe
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.prediction import Loader
from dialogue_kit.reports import tables
from dialogue_kit.reports.comparison import Comparison, View, as_json, build_sections
from dialogue_kit.reports.latex import render_latex
from dialogue_kit.reports.page import render_page
from dialogue_kit.reports.recording import Evaluation, Recorder
from dialogue_kit.reports.rows import Entry, Training
from dialogue_kit.retrieval import evaluate_retrieval
from dialogue_kit.runs import Run
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec.ablation.splits import Splits, find_splits
from ernie_gen_rec.ablation.variants import FLOORS, GOALS, Design, Variant
from ernie_gen_rec.loading import load_responder

_PROTOCOL = "lin2021"
_MARKER = ".ablation"
_DEMO_DIALOGUES = 150


@dataclass(frozen=True)
class Study:
    design: Design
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
        for name in names | (FLOORS.keys() & set(self.wanted)):
            run = Run(self.folder / name)
            if run.manifest.exists():
                with run.claimed():
                    run.clear()

    def complete(self) -> Comparison:
        """Do what is wanted. The result also has any other variant that was finished earlier."""
        notes = list(self.splits.notes)
        entries: list[Entry] = []
        for name in filter(FLOORS.__contains__, self.design.names):
            with self._optional_unless_wanted(name, notes):
                entries += self._floor(name)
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
                    pairs.append((variant.title, parent.title if parent else self.design.floor))
                    if variant.name in GOALS and not variant.external:
                        notes.append(
                            f"{self.corpus}: {variant.name} lacks the paper's first stage:"
                            " give --external FILE, or the other corpus."
                        )
        return Comparison(build_sections(entries, View(), pairs), notes)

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

    def _floor(self, name: str) -> list[Entry]:
        folder, test = self.folder / name, self.splits.test
        if name not in self.wanted and not Run(folder).manifest.exists():
            return []
        say(f"\n== {self.corpus}: {FLOORS[name]}")
        is_constant = name == "constant"
        scores = evaluate_retrieval(
            self.splits.train, test, folder, _PROTOCOL, constant=is_constant
        )
        record = Recorder(folder).find(None, test, _PROTOCOL)
        return [Entry(FLOORS[name], Training.read(folder), scores, record)]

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
        from dialogue_kit.pipeline import evaluate
        from ernie_gen_rec.preparation import Corpora
        from ernie_gen_rec.train import train

        # Of a finished run, this only checks that its settings and data are still these.
        external = self.external if variant.external else ()
        train(trainer.recipe, Corpora(splits.train, splits.dev, external), folder)
        recorder = Recorder(folder, training_dialogues=splits.training_dialogues)
        record = recorder.find(variant.recipe, splits.test, _PROTOCOL)
        # One that `evaluate` left does not know the size of the training data.
        if not (record and record.training_dialogues):
            decoding = [f"{key}={value}" for key, value in variant.changes_from(trainer).items()]
            responder = load_responder(folder, decoding)
            loader = Loader(load_responder, folder, tuple(decoding))
            evaluate(responder, splits.test, protocol=_PROTOCOL, recorder=recorder, loader=loader)
            record = recorder.find(variant.recipe, splits.test, _PROTOCOL)
        if record is None:
            raise InputError(f"{folder}: its evaluation could not be recorded")
        say(f"F1 {100 * record.scores['f1']:.2f}")
        return record


def run_studies(
    design: Design,
    folders: dict[str, Path],
    out: Path,
    *,
    external: Sequence[Path] = (),
    only: Sequence[str] = (),
    overwrite: bool = False,
) -> None:
    """Study each corpus in `folders`, or a synthetic one if there is none, and write a report."""
    if is_demo := not folders:
        if design.recipe == "paper":
            raise InputError("the paper's recipe needs a corpus: give --durecdial or --duconv")
        design = replace(design, settings=[*design.demo, *design.settings])
    # Whatever is wrong with the settings or the external files is found before any training.
    design.variants("durecdial", external=False)
    for path in external:
        describe(path)

    if any(out.glob("*")) and not (out / _MARKER).exists():
        raise InputError(f"{out}: holds files and is not a study's folder; choose another --out")
    write_text(out / _MARKER, "")
    if is_demo:
        say("No corpus was given: this is a demo on synthetic dialogues, and shows nothing real.")
        for corpus in ("durecdial", "duconv"):
            write_corpus(corpus, out / "synthetic" / corpus, dialogues=_DEMO_DIALOGUES)
        folders = {"durecdial": out / "synthetic" / "durecdial"}
        external = external or [out / "synthetic" / "duconv" / "train.txt"]

    studies = _plan_studies(design, folders, external, only, out)
    for study in studies:
        for note in study.splits.notes:
            say(printable(note))
        if overwrite:
            study.clear()
    results = [study.complete() for study in studies]
    sections = [section for result in results for section in result.sections]
    notes = [note for result in results for note in result.notes]
    if not sections:
        raise InputError(" ".join(["no variant applies to this data.", *notes]))
    _write_report(Comparison(sections, [design.method, *notes]), out, design.report)


def _plan_studies(
    design: Design,
    folders: dict[str, Path],
    external: Sequence[Path],
    only: Sequence[str],
    out: Path,
) -> list[Study]:
    as_in_paper = design.recipe == "paper"
    splits = {
        corpus: find_splits(corpus, folder, out / corpus / "data", as_in_paper=as_in_paper)
        for corpus, folder in folders.items()
    }
    studies: list[Study] = []
    for corpus, own in splits.items():
        for path in external:
            if any(path.samefile(used) for used in own.sources):
                raise InputError(f"--external: {path} is already in use")
        files = external or [
            path for one in splits.values() if one is not own for path in one.train
        ]
        variants = design.variants(corpus, external=bool(files))
        wanted = only or [name for name in design.names if not (studies and name in design.once)]
        studies.append(Study(design, corpus, own, files, variants, wanted, out / corpus))
    return studies


def _write_report(comparison: Comparison, out: Path, stem: str) -> None:
    # The record is of what was measured, and is small enough to publish.
    measured = [replace(section, parts=[]) for section in comparison.sections]
    record = as_json(Comparison(measured, comparison.notes))
    write_text(out / f"{stem}.json", json.dumps(record, ensure_ascii=False) + "\n")
    write_text(out / f"{stem}.md", tables.render_markdown(comparison))
    write_text(out / f"{stem}.tex", render_latex(comparison))
    write_text(out / f"{stem}.html", render_page(comparison, SAMPLES))
    print(tables.render_terminal(comparison), end="")
    say(f"The report is in {out}, as {stem}.html, .md, .tex and .json")
