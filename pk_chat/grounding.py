"""Whether a generated reply says what the graph does, and nothing else."""

import re
from collections.abc import Sequence

from dialogue_kit.metrics import Evidence, stutters
from dialogue_kit.records import Fact
from pk_chat.overlap import all_grams, share_said, spoken_predicate
from pk_chat.wording import is_filler

_JOINING = re.compile("[和有为哟]|就|还|叫")
# Beside a number, any other mark could change it.
_SIGN = re.compile(r"[^\w\s，。！、：,.!:]")
_SHARE_FROM_FACTS = 0.75


def states(reply: str, facts: Sequence[Fact], name: str) -> bool:
    """Whether the reply holds every value, and beside them only names, predicates and filler.

    name: the entity's, as the user wrote it.
    """
    values = [fact.object.rstrip("。.") for fact in facts]
    labels = {name, *(part for f in facts for part in (f.subject, spoken_predicate(f.predicate)))}
    rest, said = reply, {}
    for part in sorted({*values, *labels} - {""}, key=len, reverse=True):
        spelled = r"\s*".join(map(re.escape, part.split()))
        rest, said[part] = re.subn(rf"(?<![\d.]){spelled}", " ", rest, flags=re.IGNORECASE)
    once = all(said.get(value) == 1 for value in values)
    return once and not _SIGN.search(rest) and is_filler(_JOINING.sub("", rest))


def is_supported(reply: str, facts: Sequence[Fact]) -> bool:
    """Whether a remark is drawn from the facts."""
    sources = [part for fact in facts for part in fact]
    known = all_grams(sources)
    invents = Evidence(sources).invented_items(reply) or stutters(reply, sources)
    return not invents and share_said(reply, known) >= _SHARE_FROM_FACTS
