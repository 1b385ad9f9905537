"""What a conversation asks of the model: replies to write, and utterances to judge."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.text import unsegment
from pk_chat.knowledge import Knowledge, folded, in_rounds, tidy


class Ask(NamedTuple):
    """The bot's turn `at`. `rival` is another conversation's reply, for response selection."""

    at: int
    knowledge: Knowledge
    rival: str | None = None


class Check(NamedTuple):
    """Whether `text`, said as turn `at`, leaves the knowledge that was current before it."""

    at: int
    knowledge: Knowledge
    text: str
    switches: bool = False


class Scene(NamedTuple):
    turns: tuple[Turn, ...]
    asks: tuple[Ask, ...] = ()
    checks: tuple[Check, ...] = ()


class Change(NamedTuple):
    """The user's turn `at`, the entity in use before it, and whether the exchange leaves that."""

    at: int
    entity: str
    switches: bool


def entity_changes(turns: Sequence[Turn]) -> Iterator[Change]:
    """Labels from the facts that turns use, for each user's turn after the first such fact.

    The topic switches where the reply, or else the utterance, uses facts and none is the entity's.
    """
    entity = ""
    for at, turn in enumerate(turns):
        if entity and not turn.is_bot:
            reply = turns[at + 1] if at + 1 < len(turns) and turns[at + 1].is_bot else turn
            subjects = {fact.subject for fact in reply.facts or turn.facts}
            yield Change(at, entity, bool(subjects) and entity not in subjects)
        if turn.facts:
            entity = turn.facts[-1].subject


def scene_of(dialogue: Dialogue, about: Callable[[str], Knowledge], *, training: bool) -> Scene:
    """A dialogue's replies and topic labels. `about` gives further facts about an entity.

    Only `training` uses turns' own facts, and the history of a request that has no reply.
    """
    turns = tuple(
        Turn(unsegment(turn.text), turn.is_bot, facts=tuple(map(tidy, turn.facts)))
        for turn in dialogue.known_turns
    )
    knowledge = folded(dialogue.background)
    unfinished = training and dialogue.reference is None
    first = len(dialogue.turns) if dialogue.is_request and not unfinished else 0
    replies = [at for at in range(first, len(turns)) if turns[at].is_bot]
    if training and any(fact.subject for turn in turns for fact in turn.facts):
        return _tracked(turns, replies, knowledge, about)

    # Without labels, an utterance is known to stay if it names a subject, or there is only one.
    subjects = {unsegment(fact.subject) for fact in dialogue.background.knowledge} - {""}
    checks = [
        Check(at, knowledge, turn.text)
        for at, turn in enumerate(turns)
        if not turn.is_bot and (len(subjects) == 1 or any(name in turn.text for name in subjects))
    ]
    last = max(len(dialogue.turns) - 1, 0)
    checks += [Check(last, knowledge, *probe) for probe in dialogue.probes]
    return Scene(turns, tuple(Ask(at, knowledge) for at in replies), tuple(checks))


def _tracked(
    turns: tuple[Turn, ...],
    replies: Sequence[int],
    knowledge: Knowledge,
    about: Callable[[str], Knowledge],
) -> Scene:
    """As in a chat over a graph, each turn is given the facts of one entity."""

    def facts_of(entity: str, used: Knowledge = ()) -> Knowledge:
        own = [fact for fact in knowledge if fact.subject in (entity, "") or fact in used]
        predicates = {fact.predicate for fact in own}
        others = [fact for fact in about(entity) if fact.predicate not in predicates]
        # Sorted, so that their order does not tell which of them the dialogue will use.
        return in_rounds(sorted(own + others))

    asks = []
    for at in replies:
        labelled = (turn for turn in (*turns[at::-1], *turns[at:]) if turn.facts)
        asks.append(Ask(at, facts_of(next(labelled).facts[0].subject, turns[at].facts)))
    checks = [
        Check(at, facts_of(entity), turns[at].text, switches)
        for at, entity, switches in entity_changes(turns)
    ]
    return Scene(turns, tuple(asks), tuple(checks))
