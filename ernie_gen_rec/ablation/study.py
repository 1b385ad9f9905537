"""Training and evaluating each corpus's variants, unless a folder shows that to be done."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from dialogue_kit import runtime
from dialogue_kit.cli.toolkit import SAMPLES
from dialogue_kit.console import printable, say
from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpus_files import find_corpus
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, write_text
from dialogue_kit.prediction import read_samples
from dialogue_kit.reports import tables
from dialogue_kit.reports.comparison import Comparison, View, as_json, build_sections
from dialogue_kit.reports.latex import render_latex
from dialogue_kit.reports.page import render_page
from dialogue_kit.reports.recording import Evaluation, Recorder
from dialogue_kit.reports.rows import PAPER_SPLITS, Entry, Training
from dialogue_kit.retrieval import evaluate_retrieval
from dialogue_kit.runs import Run
from dialogue_kit.synthetic import write_corpus
from ernie_gen_rec.ablation.variants import GOALS, NAMES, SWITCHES, Variant, plan_variants

_PROTOCOL = "lin2021"
# Not the recipe's, so that runs with different seeds have the same dev set.
_SPLIT_SEED = 0
_MARKER = ".ablation"
_DEMO_DIALOGUES = 150
# The synthetic facts are few, so it takes small buckets for them to overflow.
_DEMO = (
    "training.minutes=null",
    "training.steps=40",
    "model.width=64",
    "input.bucket_capacity=48",
)


@dataclass(frozen=True)
class Splits:
    train: list[Path]
    dev: Path
    test: Path
    training_dialogues: int
    notes: list[str]
    # The folder's files that these come from.
    sources: list[Path]


def find_splits(corpus: str, folder: Path, work: Path, *, as_in_paper: bool) -> Splits:
    """The folder's own splits, or the paper's, whose new files are written in `work`."""
    files = find_corpus(folder, corpus)
    train, (dev,), test = files.train, files.dev, files.test
    total = sum(_count_dialogues(corpus, path) for path in train)
    dev_dialogues = _count_dialogues(corpus, dev)
    if not as_in_paper and test and all(one.reference for one in read_samples(test)):
        _count_dialogues(corpus, test)
        return Splits(train, dev, test, total, [], [*train, dev, test])

    if not all(sample.reference for sample in read_samples(dev)):
        raise InputError(f"{dev}: some samples have no reference reply to score against")
    paper_train, paper_dev, paper_test = PAPER_SPLITS[corpus]
    official = paper_train + paper_dev
    size = min(paper_dev, max(1, total * paper_dev // official))
    notes = [f"{corpus}: {dev.name} is the test set, and dev is {size:,} dialogues of train."]
    if (total, dev_dialogues) != (official, paper_test):
        notes.append(
            f"{corpus}: these are not the official files. Train has {total:,} dialogues and dev"
            f" {dev_dialogues:,}, where the official ones have {official:,} and {paper_test:,}."
        )
    return Splits(*_cut_dev(train, size, work), dev, total - size, notes, [*train, dev])


def _count_dialogues(corpus: str, path: Path) -> int:
    found = describe(path)
    if found["format"] != corpus:
        raise InputError(f"{path}: its format is {found['format']}, not {corpus}")
    return found["dialogues"]


def _cut_dev(train: Sequence[Path], size: int, work: Path) -> tuple[list[Path], Path]:
    """Move `size` whole dialogues to dev. An unfinished one may have no reply to measure."""
    lines: list[str] = []
    whole: list[int] = []
    for path in train:
        filled = [line for _, line in read_lines(path) if line.replace("\ufeff", "").strip()]
        requests = [dialogue.is_request for dialogue in read_dialogues(path)]
        if len(filled) != len(requests) or any(line.lstrip()[:1] == "[" for line in filled):
            raise InputError(f"{path}: to cut dev from it, put each dialogue on one line")
        whole += [len(lines) + at for at, is_request in enumerate(requests) if not is_request]
        lines += filled
    if len(whole) <= size:
        raise InputError(f"{train[0]}: too few whole dialogues to cut {size:,} for dev")
    chosen = set(Random(_SPLIT_SEED).sample(whole, size))
    for name, is_dev in (("train.txt", False), ("dev.txt", True)):
        kept = (line for at, line in enumerate(lines) if (at in chosen) == is_dev)
        write_text(work / name, "".join(f"{line}\n" for line in kept))
    return [work / "train.txt"], work / "dev.txt"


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
        from dialogue_kit.pipeline import evaluate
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


def run_ablation(
    recipe: str,
    settings: Sequence[str],
    folders: dict[str, Path],
    out: Path,
    *,
    external: Sequence[Path] = (),
    only: Sequence[str] = (),
    overwrite: bool = False,
) -> None:
    """Study each corpus in `folders`, or a synthetic one if there is none, and write a report."""
    if is_demo := not folders:
        if recipe == "paper":
            raise InputError("the paper's recipe needs a corpus: give --durecdial or --duconv")
        settings = [*_DEMO, *settings]
    # Whatever is wrong with the settings or the external files is found before any training.
    plan_variants(recipe, settings, external=False)
    for path in external:
        describe(path)

    if any(out.glob("*")) and not (out / _MARKER).exists():
        raise InputError(f"{out}: holds files and is not an ablation; choose another --out")
    write_text(out / _MARKER, "")
    if is_demo:
        say("No corpus was given: this is a demo on synthetic dialogues, and shows nothing real.")
        for corpus in ("durecdial", "duconv"):
            write_corpus(corpus, out / "synthetic" / corpus, dialogues=_DEMO_DIALOGUES)
        folders = {"durecdial": out / "synthetic" / "durecdial"}
        external = external or [out / "synthetic" / "duconv" / "train.txt"]

    studies = _plan_studies(folders, external, recipe, settings, only, out)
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
    method = (
        f"The recipe is {' '.join([recipe, *settings])}. A variant is tested against its parent."
    )
    _write_report(Comparison(sections, [method, *notes]), out)


def _plan_studies(
    folders: dict[str, Path],
    external: Sequence[Path],
    recipe: str,
    settings: Sequence[str],
    only: Sequence[str],
    out: Path,
) -> list[Study]:
    splits = {
        corpus: find_splits(corpus, folder, out / corpus / "data", as_in_paper=recipe == "paper")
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
        variants = plan_variants(recipe, settings, external=bool(files))
        if corpus != "durecdial":
            variants = {name: one for name, one in variants.items() if name not in GOALS}
        # The switches are in neither of the paper's tables, so one corpus is enough for them.
        wanted = only or [name for name in NAMES if not (studies and name in SWITCHES)]
        studies.append(Study(corpus, own, files, variants, wanted, out / corpus))
    return studies


def _write_report(comparison: Comparison, out: Path) -> None:
    # The record is of what was measured, and is small enough to publish.
    measured = [replace(section, parts=[]) for section in comparison.sections]
    record = as_json(Comparison(measured, comparison.notes))
    write_text(out / "ablation.json", json.dumps(record, ensure_ascii=False) + "\n")
    write_text(out / "ablation.md", tables.render_markdown(comparison))
    write_text(out / "ablation.tex", render_latex(comparison))
    write_text(out / "ablation.html", render_page(comparison, SAMPLES))
    print(tables.render_terminal(comparison), end="")
    say(f"The report is in {out}, as ablation.html, .md, .tex and .json")
