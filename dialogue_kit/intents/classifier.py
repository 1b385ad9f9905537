"""The intent classifier: an expert on character n-grams, and one on sentence vectors, averaged.

Each tells what the bot's line does, and what the user's turn does after a line of each kind.
The first needs no download, and can stand alone.
"""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from dialogue_kit.chinese import simplify
from dialogue_kit.intents.examples import Act, Context, Intent
from dialogue_kit.records import Turn
from dialogue_kit.text import HAN, fold

Encode = Callable[[Sequence[str]], np.ndarray]

WEIGHTS = Path(__file__).with_name("weights.safetensors")
ACTS, CONTEXTS, INTENTS = list(Act), list(Context), list(Intent)
BUCKETS = 2**13
# Stands for any title, since a title can read as any intent.
TITLE = "《某某》"

_TITLE = re.compile("[《『][^《》『』]*[》』]")
_SEGMENTING_SPACE = re.compile(f"(?<=[{HAN}》]) | (?=[{HAN}《])")
_TOKEN = re.compile(rf"{TITLE}|[a-z']+|\d+|\S")
_CLAUSE_END = re.compile("[,.!;。~]+")
_READ_CHARACTERS = 200
_REMEMBERED_TURNS = 4096
# The encoder seldom overturns n-grams that are this sure, so it is not run, nor loaded.
_SURE = 0.97
_LIKELY = 0.75
_ENCODER_SHARE = 0.5
_SHARPNESS = 2
_BIAS = 0.5
# A wrong goodbye ends the conversation, so it takes more evidence.
_STAKES = np.array([0.5 if intent == Intent.LEAVE else 1 for intent in INTENTS])
# [intents, acts]
_MEMBERS = np.array([[act.intent == intent for act in ACTS] for intent in INTENTS])


class Expert(NamedTuple):
    """Linear weights, which give logits."""

    # [features, contexts]
    line: np.ndarray
    # [features, contexts, acts]
    turn: np.ndarray


class Kernel(NamedTuple):
    """A sentence vector's features: its RBF similarity to each example, after partial whitening."""

    mean: np.ndarray
    # [width, components]
    projection: np.ndarray
    # [examples, components]
    examples: np.ndarray

    def project(self, vectors: np.ndarray) -> np.ndarray:
        projected = (vectors - self.mean) @ self.projection
        return projected / np.linalg.norm(projected, axis=1, keepdims=True)

    def featurize(self, vectors: np.ndarray) -> np.ndarray:
        return np.exp(_SHARPNESS * (self.project(vectors) @ self.examples.T - 1))


class Classifier:
    def __init__(self, ngrams: Expert | None = None, encode: Encode | None = None) -> None:
        """ngrams: in place of the shipped expert. encode: may give no vectors, if it has none."""
        self.ngrams, self.encode = ngrams or Expert(*_load("ngrams", Expert._fields)), encode
        self.vectors = Expert(*_load("vectors", Expert._fields))
        self.kernel = Kernel(*_load("kernel", Kernel._fields))
        self.classify = lru_cache(_REMEMBERED_TURNS)(self._classify)

    def find_intent(self, history: Sequence[Turn]) -> Intent | None:
        """Of the last turn, if it is the user's."""
        if not history or history[-1].is_bot:
            return None
        last_line = next((turn.text for turn in reversed(history) if turn.is_bot), "")
        return self.classify(history[-1].text, last_line).intent

    def is_sure(self, text: str, intent: Intent) -> bool:
        """Whether n-grams alone make this intent much likelier than all others together."""
        chances = _mix(*score(self.ngrams, hash_ngrams(""), hash_ngrams(normalize(text))), "")
        return bool(_MEMBERS[INTENTS.index(intent)] @ chances >= _LIKELY)

    def _classify(self, turn: str, last_line: str = "") -> Act:
        """The likeliest act of the likeliest intent."""
        turn, last_line = normalize(turn), normalize(last_line)
        if not turn:
            return Act.OTHER
        contexts, acts = score(self.ngrams, hash_ngrams(last_line), hash_ngrams(turn))
        chances = _mix(contexts, acts, last_line)
        is_unsure = (_MEMBERS @ chances).max() < _SURE
        if is_unsure and self.encode and len(vectors := self.encode([last_line, turn])):
            more_contexts, more_acts = score(self.vectors, *self.kernel.featurize(vectors))
            contexts += _ENCODER_SHARE * (more_contexts - contexts)
            acts += _ENCODER_SHARE * (more_acts - acts)
            chances = _mix(contexts, acts, last_line)
        members = _MEMBERS[(_MEMBERS @ chances * _STAKES).argmax()]
        return ACTS[int((chances * members).argmax())]


def encode_on_demand(texts: Sequence[str]) -> np.ndarray:
    """By the process's sentence encoder, which is loaded when a turn first needs it."""
    from dialogue_kit.nn.sentence_encoder import find_encoder

    encoder = find_encoder()
    return encoder.encode(texts) if encoder else np.empty(0)


@cache
def shipped_classifier(encode: Encode | None = None) -> Classifier:
    return Classifier(encode=encode)


@cache
def _load(name: str, parts: tuple[str, ...]) -> list[np.ndarray]:
    with safe_open(WEIGHTS, "numpy") as file:
        return [file.get_tensor(f"{name}.{part}").astype("float32") for part in parts]


def normalize(text: str) -> str:
    """Folded and Simplified, with `TITLE` for each title. Of a long text, both ends."""
    text = " ".join(simplify(fold(_TITLE.sub(TITLE, text))).replace("’", "'").split())
    text, half = _SEGMENTING_SPACE.sub("", text), _READ_CHARACTERS // 2
    return text if len(text) <= _READ_CHARACTERS else text[:half] + text[-half:]


def hash_ngrams(text: str) -> np.ndarray:
    """[BUCKETS + 1], with a bias. They are hashed, so that weights keep no text of a corpus."""
    clauses = [_TOKEN.findall(clause) for clause in _CLAUSE_END.split(text) if clause.strip()]
    names = set()
    for tokens in clauses:
        marked = ["^", *tokens, "$"]
        names.update(tokens)
        for size in (2, 3):
            names.update(" ".join(marked[at : at + size]) for at in range(len(marked) - size + 1))
        # Pairs with a gap carry negation, as in 不太想. Pieces of words survive typos.
        names.update(f"{one} _ {other}" for one, other in zip(tokens, tokens[2:], strict=False))
        names.update(f"#{word[at : at + 4]}" for word in tokens for at in range(len(word) - 3))
    # A later clause can undo an earlier one.
    names.update(f"last {token}" for tokens in clauses[-1:] for token in tokens)
    counts = Counter(zlib.crc32(name.encode()) % BUCKETS for name in names)
    features = np.zeros(BUCKETS, "float32")
    features[list(counts)] = list(counts.values())
    return np.append(features / max(1.0, float(np.linalg.norm(features))), np.float32(_BIAS))


def score(expert: Expert, line: np.ndarray, turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logits: [contexts] for the line, and [contexts, acts] for the turn."""
    used = np.flatnonzero(turn)
    return line @ expert.line, np.tensordot(turn[used], expert.turn[used], 1)


def _mix(contexts: np.ndarray, acts: np.ndarray, last_line: str) -> np.ndarray:
    """Each act's probability, summed over what the line may do. No line asks and offers nothing."""
    if not last_line:
        return _softmax(acts[CONTEXTS.index(Context.STATEMENT)])
    return _softmax(contexts) @ _softmax(acts)


def _softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
