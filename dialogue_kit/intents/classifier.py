"""The intent classifier: an expert on character n-grams, and one on sentence vectors, averaged.

Each tells what the bot's line does, and what the user's turn does after a line of each kind.
The first needs no download, and can stand alone.
"""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from dialogue_kit.chinese import simplify
from dialogue_kit.intents.examples import Act, Context, Intent, Relation
from dialogue_kit.records import Turn
from dialogue_kit.text import HAN, fold, mark_pauses

Encode = Callable[[Sequence[str]], np.ndarray]

WEIGHTS = Path(__file__).with_name("weights.safetensors")
ACTS, CONTEXTS, INTENTS, RELATIONS = list(Act), list(Context), list(Intent), list(Relation)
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
_SURE, _SURE_OF_LINE = 0.97, 0.8
_LIKELY = 0.75
_SHARPNESS = 2
_BIAS = 0.5
# A wrong goodbye ends the conversation, so it takes more evidence, and a refusal takes less.
_STAKES = np.array([{Intent.LEAVE: 0.5, Intent.REFUSE: 1.5}.get(intent, 1) for intent in INTENTS])
# Offering more of a kind that was refused is worse than offering too little, so that takes less.
_ACT_STAKES = np.array([2 if act == Act.REFUSE_KIND else 1 for act in ACTS])
# No line asks and offers nothing.
_NO_LINE = np.array([0 if context == Context.STATEMENT else -np.inf for context in CONTEXTS])
# [intents, acts]
_MEMBERS = np.array([[act.intent == intent for act in ACTS] for intent in INTENTS])


class Expert(NamedTuple):
    """Linear weights, which give logits."""

    # [features, contexts]
    line: np.ndarray
    # [features, contexts, acts]
    turn: np.ndarray


class RelationExperts(NamedTuple):
    """[features, relations]: on n-grams, and on a projected sentence vector with a bias."""

    ngrams: np.ndarray
    vectors: np.ndarray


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


class Reading(NamedTuple):
    """What the n-grams make of a turn: logits, each act's probability, and texts left in doubt."""

    contexts: np.ndarray
    acts: np.ndarray
    chances: np.ndarray
    doubtful: dict[str, str]


class Classifier:
    def __init__(self, ngrams: Expert | None = None, encode: Encode | None = None) -> None:
        """ngrams: in place of the shipped expert. encode: may give no vectors, if it has none."""
        self.ngrams, self.encode = ngrams or Expert(*_load("ngrams", Expert._fields)), encode
        self.vectors = Expert(*_load("vectors", Expert._fields))
        self.kernel = Kernel(*_load("kernel", Kernel._fields))
        self.relations = RelationExperts(*_load("relations", RelationExperts._fields))
        self.classify = lru_cache(_REMEMBERED_TURNS)(self._classify)
        self._read = lru_cache(_REMEMBERED_TURNS)(self._read_ngrams)

    def find_intent(self, history: Sequence[Turn]) -> Intent | None:
        """Of the last turn, if it is the user's."""
        if not history or history[-1].is_bot:
            return None
        last_line = next((turn.text for turn in reversed(history) if turn.is_bot), "")
        return self.classify(mark_pauses(history[-1].text), last_line).intent

    def prepare(self, exchanges: Iterable[tuple[str, str]]) -> None:
        """Encode in one batch what these turns, each with its last line, will need."""
        if self.encode:
            texts = [text for one in exchanges for text in self._read(*one).doubtful.values()]
            if texts:
                self.encode(texts)

    def is_sure(self, text: str, intent: Intent) -> bool:
        """Whether n-grams alone make this intent much likelier than all others together."""
        return bool(_MEMBERS[INTENTS.index(intent)] @ self._read(text, "").chances >= _LIKELY)

    def weigh_relations(self, turn: str) -> dict[Relation, float]:
        """How likely the turn is to ask for each."""
        turn = normalize(turn)
        logits = score(self.relations.ngrams, hash_ngrams(turn))
        if _softmax(logits).max() < _SURE and self.encode and len(vectors := self.encode([turn])):
            features = np.append(self.kernel.project(vectors), 1)
            logits = (logits + features @ self.relations.vectors) / 2
        return dict(zip(RELATIONS, _softmax(logits).tolist(), strict=True))

    def _lean(self, turn: str, last_line: str) -> Intent:
        """The likeliest intent by n-grams alone."""
        return INTENTS[int((_MEMBERS @ self._read(turn, last_line).chances).argmax())]

    def _read_ngrams(self, turn: str, last_line: str) -> Reading:
        turn, last_line = normalize(turn), normalize(last_line)
        contexts = score(self.ngrams.line, hash_ngrams(last_line)) if last_line else _NO_LINE
        acts = score(self.ngrams.turn, hash_ngrams(turn))
        chances, doubtful = _mix(contexts, acts), {}
        if turn and (_MEMBERS @ chances).max() < _SURE:
            doubtful["turn"] = turn
            # A line is long, and so costs the encoder more than a turn.
            if _softmax(contexts).max() < _SURE_OF_LINE:
                doubtful["line"] = last_line
        return Reading(contexts, acts, chances, doubtful)

    def _classify(self, turn: str, last_line: str = "") -> Act:
        """The likeliest act of the likeliest intent."""
        if not turn.strip():
            return Act.OTHER
        # A farewell or a request at the end outweighs small talk, and a request a farewell.
        *earlier, last = _CLAUSE_END.split(normalize(turn).rstrip(",.!;。~"))
        if earlier and (ending := self._lean(last, last_line)) in (Intent.LEAVE, Intent.REQUEST):
            before, rivals = ",".join(earlier), set(INTENTS) - {Intent.OTHER, ending}
            if ending == Intent.LEAVE and self.is_sure(before, Intent.REQUEST):
                return self.classify(before, last_line)
            is_led_in = not any(self.is_sure(before, one) for one in rivals)
            if is_led_in and self.classify(last, last_line).intent == ending:
                return self.classify(last, last_line)
        contexts, acts, chances, doubtful = self._read(turn, last_line)
        if doubtful and self.encode and len(vectors := self.encode(list(doubtful.values()))):
            features = dict(zip(doubtful, self.kernel.featurize(vectors), strict=True))
            acts = (acts + score(self.vectors.turn, features["turn"])) / 2
            if "line" in features:
                contexts = (contexts + score(self.vectors.line, features["line"])) / 2
            chances = _mix(contexts, acts)
        members = _MEMBERS[(_MEMBERS @ chances * _STAKES).argmax()]
        return ACTS[int((chances * members * _ACT_STAKES).argmax())]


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


def score(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Logits: [contexts] for a line, and [contexts, acts] for a turn."""
    used = np.flatnonzero(features)
    return np.tensordot(features[used], weights[used], 1)


def _mix(contexts: np.ndarray, acts: np.ndarray) -> np.ndarray:
    """Each act's probability, summed over what the line may do."""
    return _softmax(contexts) @ _softmax(acts)


def _softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
