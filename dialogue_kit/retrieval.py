"""Baselines that learn nothing: the reply to the nearest training utterance, or a constant one."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dialogue_kit import __version__
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.protocols import characters
from dialogue_kit.prediction import replies_to_score
from dialogue_kit.records import Dialogue, Sample, Turn
from dialogue_kit.reports.recording import Recorder
from dialogue_kit.runs import FORMAT_VERSION, Run, fingerprint
from dialogue_kit.search import Candidate, rank_by_vote
from dialogue_kit.text import unsegment

PACKAGE = "retrieval"
_REPLIES_COMPARED = 500


class Retriever:
    """Cosine similarity of TF-IDF over the characters and character pairs of the last utterance.

    Of equally near utterances the first wins.
    """

    def __init__(self, pairs: Iterable[Sequence[str]]) -> None:
        """pairs: from `exchanges`."""
        replies: dict[str, list[str]] = {}
        for utterance, reply in pairs:
            if reply.strip():
                replies.setdefault(utterance, []).append(reply)
        if not replies:
            raise InputError("the training files have no bot turns to retrieve")
        self._replies = list(replies.values())
        self._ids: dict[str, int] = {}
        entries = array("i")
        for owner, utterance in enumerate(replies):
            for term, count in _terms(utterance).items():
                entries.extend((self._ids.setdefault(term, len(self._ids)), owner, count))
        # An inverted index: the entries of term t are those from starts[t] to starts[t + 1].
        table = np.frombuffer(entries, np.intc).reshape(-1, 3)
        terms, self._owners, counts = table[np.argsort(table[:, 0], kind="stable")].T.copy()
        frequencies = np.bincount(terms)
        self._starts = np.concatenate([[0], frequencies.cumsum()])
        self._rarity = np.log((1 + len(replies)) / (1 + frequencies)) + 1
        self._weights = counts * self._rarity[terms]
        self._weights /= np.sqrt(np.bincount(self._owners, self._weights**2))[self._owners]

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        return (next(self.nearest(sample.history))[0] for sample in samples)

    def nearest(self, history: Sequence[Turn]) -> Iterator[list[str]]:
        """The replies to each training utterance, from the nearest on."""
        nearness = np.zeros(len(self._replies))
        for term, count in _terms(_last_utterance(history)).items():
            if (known := self._ids.get(term)) is not None:
                span = slice(self._starts[known], self._starts[known + 1])
                gains = count * self._rarity[known] * self._weights[span]
                np.add.at(nearness, self._owners[span], gains)
        for _ in self._replies:
            best = int(nearness.argmax())
            nearness[best] = -1
            yield self._replies[best]


class ConstantReply:
    """The training reply that agrees most with the others: what F1 gives for saying anything."""

    def __init__(self, pairs: Iterable[Sequence[str]]) -> None:
        replies = [reply for _, reply in pairs if reply.strip()]
        if not replies:
            raise InputError("the training files have no bot turns to retrieve")
        step = -(-len(replies) // _REPLIES_COMPARED)
        self.reply = rank_by_vote([Candidate(reply, 0) for reply in replies[::step]])[0]

    def replies(self, samples: Iterable[Sample]) -> Iterator[str]:
        return (self.reply for _ in samples)


def exchanges(dialogue: Dialogue) -> Iterator[tuple[str, str]]:
    """Each bot turn, after the utterance that it answers."""
    turns = dialogue.known_turns
    for at, turn in enumerate(turns):
        if turn.is_bot:
            yield _last_utterance(turns[:at]), unsegment(turn.text)


def evaluate_retrieval(
    train: Sequence[Path],
    test: Path,
    folder: Path,
    protocol: str = "lin2021",
    *,
    constant: bool = False,
) -> dict[str, Any]:
    """Score the baseline, and record that in `folder`, which `compare` then takes as a run."""
    run, data = Run(folder), fingerprint({"train": train})
    kind = ConstantReply if constant else Retriever
    pairs = (pair for path in train for one in read_dialogues(path) for pair in exchanges(one))
    with run.claimed():
        old = run.read_manifest(PACKAGE) if run.manifest.exists() else None
        if old and old["data"] != data:
            raise InputError(f"{folder} holds a baseline of other data; choose another --out")
        if old and old.get("constant", False) != constant:
            raise InputError(f"{folder} holds another kind of baseline; choose another --out")
        if not old:
            retriever = kind(pairs)
            manifest = {"format_version": FORMAT_VERSION, "package": PACKAGE, "constant": constant}
            write_json(run.manifest, manifest | {"release": __version__, "data": data})
        elif (record := Recorder(folder).find(None, test, protocol)) and record.is_complete:
            return record.scores
        else:
            retriever = kind(pairs)
        replies, samples = replies_to_score(retriever, test, None)
        scores = evaluate_replies(replies, samples, protocol)
        Recorder(folder).keep(
            retriever,
            None,
            test,
            replies=replies,
            samples=samples,
            protocol=protocol,
            scores=scores,
        )
    return scores


def _last_utterance(history: Sequence[Turn]) -> str:
    return "".join(characters(history[-1].text.lower())) if history else ""


def _terms(text: str) -> Counter[str]:
    """Silence is a term too, so that an opening is answered with an opening."""
    return Counter([*text, *map(str.__add__, text, text[1:])] or [""])
