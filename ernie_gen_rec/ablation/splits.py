"""A study's train, dev and test files: a folder's own, or cut as Lin et al. cut theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.corpus_files import find_corpus
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, write_text
from dialogue_kit.prediction import read_samples
from dialogue_kit.reports.rows import PAPER_SPLITS

# Not the recipe's, so that runs with different seeds have the same dev set.
_SPLIT_SEED = 0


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
