"""BLEU and DIST as the eval.py of Baidu's DuConv and DuRecDial defines them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import sqrt

from dialogue_kit.metrics.ngrams import Tokens, brevity_penalty, clipped_matches, ngrams


def baidu_words(text: str) -> list[str]:
    """Split on single spaces: as in the script, a run of spaces gives empty words."""
    text = text.strip()
    return text.split(" ") if text else []


def baidu_scores(hypotheses: Sequence[Tokens], references: Sequence[Tokens]) -> dict[str, float]:
    """Corpus-level, unsmoothed BLEU-1 and BLEU-2, and DIST-1 and DIST-2."""
    precision, distinct = {}, {}
    for order in (1, 2):
        produced: Counter[str] = Counter()
        matches = 0
        for hypothesis, reference in zip(hypotheses, references, strict=True):
            grams = list(_joined_ngrams(hypothesis, order))
            produced.update(grams)
            matches += clipped_matches(grams, _joined_ngrams(reference, order))
        total = max(produced.total(), 1)
        precision[order], distinct[order] = matches / total, len(produced) / total
    penalty = brevity_penalty(sum(map(len, hypotheses)), sum(map(len, references)))
    return {
        "bleu1": penalty * precision[1],
        "bleu2": penalty * sqrt(precision[1] * precision[2]),
        "dist1": distinct[1],
        "dist2": distinct[2],
    }


def _joined_ngrams(tokens: Tokens, order: int) -> Iterator[str]:
    # The script uses no separator, so "ab c" is the same bigram as "a bc".
    return map("".join, ngrams(tokens, order))
