"""How unlike the corpus a user speaks, by the pairs of words that the corpus never had."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from dialogue_kit.records import Dialogue
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.features import hash_features, ngram_features
from ernie_gen_rec.planning.state import recent_novelty

_BUCKETS = 2**19
_LABEL = "user"
_WORDS = re.compile(r"(?:[^\W\d]| )+")
# A turn is judged as if it had this many more pairs, all familiar, since a few say little.
_SHORT_TURN, _MIN_UNHEARD = 2, 0.25
# This share of the corpus's own turns count as familiar, in so many of its dialogues.
_FAMILIAR, _SURVEYED = 0.99, 500
# A tiny corpus is strange even to itself, and a templated one never is.
_MIN_LIMIT, _MAX_LIMIT = 0.7, 1.0


@dataclass(frozen=True)
class Familiarity:
    # [buckets]: whether the corpus has a pair of words with this hash.
    heard: np.ndarray
    # The recent share of unheard pairs past which a user is unfamiliar.
    limit: float = _MAX_LIMIT

    @classmethod
    def fit(cls, read: Callable[[], Iterable[Dialogue]], domain: Domain) -> "Familiarity":
        """read: gives every training dialogue. The limit is set by holding each out in turn."""
        counts = np.zeros(_BUCKETS, "int32")
        for dialogue in read():
            catalogue = Catalogue(dialogue.background, domain)
            said = (_pairs(catalogue, unsegment(turn.text)) for turn in dialogue.known_turns)
            counts[hash_features((pair for some in said for pair in some), _BUCKETS)] += 1

        others, levels = cls(counts > 1), [0.0]
        for dialogue in islice(read(), _SURVEYED):
            catalogue, novelty = Catalogue(dialogue.background, domain), []
            for turn in dialogue.known_turns:
                if not turn.is_bot:
                    novelty.append(others.measure_novelty(catalogue, unsegment(turn.text)))
                    levels.append(recent_novelty(novelty))
        return cls(counts > 0, float(np.quantile(levels, _FAMILIAR).clip(_MIN_LIMIT, _MAX_LIMIT)))

    def measure_novelty(self, catalogue: Catalogue, utterance: str) -> float:
        """The share of its pairs that neither the corpus nor the knowledge has, over the limit."""
        pairs = _pairs(catalogue, utterance)
        own = (one for one in pairs if one.removeprefix(f"{_LABEL} ") not in catalogue.values)
        unheard = np.count_nonzero(~self.heard[hash_features(own, len(self.heard))])
        return unheard / self._unheard_share / (len(pairs) + _SHORT_TURN) / self.limit

    @cached_property
    def _unheard_share(self) -> float:
        """The rest of the new pairs collide with one that was heard."""
        return max(1 - float(self.heard.mean()), _MIN_UNHEARD)


def _pairs(catalogue: Catalogue, text: str) -> list[str]:
    return list(filter(_WORDS.fullmatch, ngram_features(_LABEL, catalogue, text, [2])))
