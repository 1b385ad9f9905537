"""The four ways to find what an utterance is about (Deng et al., section 2.2).

Each gives keywords, best first. Only one that links to the graph is believed.
"""

from collections.abc import Callable

from pk_chat.keywords.extractors import rule_keywords, textrank_keywords, tfidf_keywords

Method = Callable[[str], list[str]]


def keyword_methods(tagger: Method | None = None) -> dict[str, Method]:
    """In the order of trial: those that find whole names come before those that weigh words."""
    trained = {"bilstm_crf": tagger} if tagger else {}
    return {
        "rules": rule_keywords,
        **trained,
        "tfidf": tfidf_keywords,
        "textrank": textrank_keywords,
    }
