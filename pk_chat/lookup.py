"""Linking a text to its entity and fetching that entity's facts, with no model."""

from pk_chat.finding import Finder, asked_about
from pk_chat.graph import Store
from pk_chat.keywords import keyword_methods
from pk_chat.knowledge import Knowledge
from pk_chat.ranking import ranked_facts


def look_up(text: str, store: Store) -> tuple[str | None, Knowledge]:
    """The entity's name, and its facts ranked against the text."""
    finder = Finder(store, keyword_methods())
    names = finder.names(text)
    named = asked_about(text, names) or (names[0] if names else finder.by_keywords(text))
    if not (named and named.nodes):
        return None, ()
    node = finder.choose(named, text)
    facts = finder.facts(node, [other.name for one in names for other in one.nodes])
    return node.name, ranked_facts(text.replace(named.words, " "), facts, text)
