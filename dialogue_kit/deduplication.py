"""Removing what a decoder says twice in a row (Lin et al., section 4.4)."""

from collections.abc import Iterable

from dialogue_kit.metrics.repeats import Sources, find_repeats


def deduplicate(reply: str, sources: Iterable[str]) -> str:
    """Collapse immediate repeats, sparing 谢谢, numbers and repeats copied from `sources`."""
    copied = Sources(sources)
    # Collapsing one repeat can bring two copies of another together.
    while repeats := sorted(find_repeats(reply, copied)):
        pieces = []
        resume = last_end = 0
        for repeat in repeats:
            if repeat.start >= last_end:
                pieces.append(reply[resume : repeat.surplus_start])
                resume, last_end = repeat.surplus_end, repeat.end
        reply = "".join(pieces) + reply[resume:]
    return reply
