"""Closing the brackets of a title once it is whole, where a model would write on past its end."""

from collections.abc import Mapping, Sequence

import numpy as np

from dialogue_kit.search import Decoder
from ernie_gen_rec.rows import Row

# Tokens that end a reply so far, and the one that must follow them.
Endings = Mapping[tuple[int, ...], int]


def title_endings(row: Row, title: str) -> Endings:
    base = row.vocabulary.base
    tokens = base.tokenize(title)
    # Encoding a token that is not in the row would widen the row's vocabulary.
    if not tokens or not set(tokens) <= set(row.vocabulary.decode(row.ids.tolist())):
        return {}
    return {
        (base.ids[opening], *row.vocabulary.encode(tokens)): base.ids[closing]
        for opening, closing in (("《", "》"), ("『", "』"))
        if opening in base.ids and closing in base.ids
    }


class TitleCloser:
    """The search's `Decoder`, around another."""

    def __init__(self, decoder: Decoder, endings: Sequence[Endings]) -> None:
        self.decoder, self.prompt_count = decoder, decoder.prompt_count
        # Of each hypothesis: its prompt's endings, and its tokens.
        self._written: list[tuple[Endings, tuple[int, ...]]] = [(some, ()) for some in endings]

    def step(self, parents: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        probabilities = self.decoder.step(parents, tokens)
        self._written = [
            (self._written[parent][0], (*self._written[parent][1], token))
            for parent, token in zip(parents.tolist(), tokens.tolist(), strict=True)
        ]
        for chances, (endings, written) in zip(probabilities, self._written, strict=True):
            for ending, closing in endings.items():
                if written[-len(ending) :] == ending:
                    chances[:] = 0
                    chances[closing] = 1
        return probabilities
