"""Searching for replies and choosing one, as a recipe's `decoding` section says."""

from collections.abc import Iterable, Sequence

from dialogue_kit.deduplication import deduplicate
from dialogue_kit.metrics import Evidence, stutters
from dialogue_kit.model_settings import Search
from dialogue_kit.search import Decoder, Hypothesis, Rules, beam_search, sample
from dialogue_kit.vocabulary import Vocabulary


def search_rules(settings: Search, vocabulary: Vocabulary, max_tokens: int) -> Rules:
    return Rules(
        start=vocabulary.start,
        end=vocabulary.end,
        max_tokens=max_tokens,
        banned=vocabulary.unwritable,
        no_repeat_ngram=settings.no_repeat_ngram,
        length_penalty=settings.length_penalty,
    )


def search(
    decoder: Decoder,
    rules: Rules,
    settings: Search,
    seeds: Sequence[int],
    samples: Sequence[int] | None = None,
) -> list[list[Hypothesis]]:
    """Each prompt's hypotheses. `samples` gives each its own number, in place of the recipe's."""
    if settings.method == "beam":
        return beam_search(decoder, rules, beams=settings.beams)
    return sample(
        decoder,
        rules,
        samples=samples or settings.samples,
        top_k=settings.top_k,
        temperature=settings.temperature,
        seeds=seeds,
    )


def choose(ranked: Iterable[str], sources: Sequence[str], settings: Search) -> str:
    """The first reply that passes the recipe's checks, or else the first that is not empty."""
    evidence = Evidence(sources) if settings.prefer_grounded else None
    fallback = ""
    for text in ranked:
        if settings.deduplicate:
            text = deduplicate(text, sources)
        if text and not (evidence and (evidence.invented_items(text) or stutters(text, sources))):
            return text
        fallback = fallback or text
    return fallback
