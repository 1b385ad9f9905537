"""The n-gram counting that both families of BLEU and DIST share."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from math import exp

Tokens = Sequence[str]


def ngrams(tokens: Tokens, order: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[offset:] for offset in range(order)), strict=False)


def clipped_matches(hypothesis: Iterable[Hashable], reference: Iterable[Hashable]) -> int:
    return (Counter(hypothesis) & Counter(reference)).total()


def brevity_penalty(hypothesis_length: int, reference_length: int) -> float:
    if not hypothesis_length:
        return 0.0
    return exp(min(0.0, 1 - reference_length / hypothesis_length))
