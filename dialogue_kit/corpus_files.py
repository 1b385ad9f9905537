"""Which files of a folder are a corpus's train, dev and test sets. docs/install.md has the rule."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from dialogue_kit.errors import InputError

# KdConv's graph and DailyDialog's labels.
_NOT_DIALOGUES = re.compile("(kb|dialogues_(act|emotion|topic))_")


@dataclass(frozen=True)
class CorpusFiles:
    train: list[Path]
    # The corpus's own comes first, then any that were mixed in.
    dev: list[Path]
    test: Path | None

    def mix(self, path: Path) -> "CorpusFiles":
        """With one more training file, or with a folder's train and dev files."""
        found = _list_splits(path, None) if path.is_dir() else {"train": [path], "dev": []}
        # A file that is used twice would count double, or leak what is held out into training.
        used = [*self.train, *self.dev, *filter(None, [self.test])]
        for file in (*found["train"], *found["dev"]):
            if any(map(file.samefile, used)):
                raise InputError(f"--mix: {file} is already in use")
            used.append(file)
        if not found["train"]:
            raise InputError(f"--mix: {path} has no training file, such as train.txt")
        return replace(self, train=self.train + found["train"], dev=self.dev + found["dev"])


def list_visible(folder: Path) -> list[Path]:
    """What a folder holds, in order and without hidden files; nothing if it is absent."""
    return sorted(folder.glob("[!.]*"))


def find_corpus(folder: Path, corpus: str | None = None) -> CorpusFiles:
    """With `corpus`, a file's name may have only that prefix; without, any corpus's names do."""
    if not folder.is_dir():
        raise InputError(f"no such folder: {folder}")
    found = _list_splits(folder, corpus)
    tests = found["test"] or found["test_1"]
    for split, paths in (("dev", found["dev"]), ("test", tests)):
        if len(paths) > 1:
            raise InputError(f"two {split} files: {paths[0]} and {paths[1]}; keep one")
    if not (found["train"] and found["dev"]):
        other = f" (or {corpus}_train.txt and {corpus}_dev.txt)" if corpus else ""
        raise InputError(f"{folder} needs train*.txt and dev.txt{other}")
    return CorpusFiles(found["train"], found["dev"], tests[0] if tests else None)


def _list_splits(folder: Path, corpus: str | None) -> dict[str, list[Path]]:
    if corpus:
        # The contest keeps several corpora in one folder, so no other prefix will do.
        prefix, dev, suffix = corpus, "dev", "txt|jsonl?"
    else:
        prefix, dev, suffix = ".+", "dev|valid|validation", "txt|jsonl?|[ct]sv"
    splits = f"(?P<train>train.*)|(?P<dev>{dev})|(?P<test>test)|(?P<test_1>test_1)"
    pattern = re.compile(rf"(?:{prefix}_)?(?:{splits})\.(?:{suffix})")
    found: dict[str, list[Path]] = defaultdict(list)
    for path in filter(Path.is_file, list_visible(folder)):
        name = path.name.lower()
        if (match := pattern.fullmatch(name)) and not _NOT_DIALOGUES.match(name):
            found[str(match.lastgroup)].append(path)
    return found


class ContestFiles:
    """LIC 2021's files, in a folder or its Dialog_* folders, by split: train, dev, testa, testb."""

    def __init__(self, folder: Path, subtasks: tuple[str, ...]) -> None:
        self.folder, self._subtasks = folder, subtasks
        self._found: dict[tuple[str, str], list[Path]] = defaultdict(list)
        pattern = re.compile(rf"({'|'.join(subtasks)})_(train|dev|test[ab]?)\.(?:txt|jsonl?)")
        inner = [path for path in list_visible(folder) if path.name.lower().startswith("dialog_")]
        for place in (folder, *inner):
            for path in filter(Path.is_file, list_visible(place)):
                if match := pattern.fullmatch(path.name.lower()):
                    subtask, split = match.groups()
                    # Some copies call either test set just `test`.
                    if split == "test":
                        is_second = place.absolute().name.lower().endswith("_testb")
                        split = "testb" if is_second else "testa"
                    self._found[subtask, split].append(path)

    def has(self, split: str) -> bool:
        return any((subtask, split) in self._found for subtask in self._subtasks)

    def pick(self, split: str) -> dict[str, Path]:
        """Each sub-task's one file."""
        picked = {}
        for subtask in self._subtasks:
            paths = self._found.get((subtask, split))
            if not paths:
                raise InputError(f"{self.folder} has no {subtask}_{split} file, in any letter case")
            if len(paths) > 1:
                raise InputError(f"two files for {subtask}: {paths[0]} and {paths[1]}; keep one")
            picked[subtask] = paths[0]
        return picked
