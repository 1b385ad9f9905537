"""Examples for the intent classifier, from the user turns whose act a corpus's goals give away."""

from collections.abc import Iterable, Iterator

from dialogue_kit.corpora.goals import GOODBYE
from dialogue_kit.intents.examples import Act, Context, Example
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Dialogue, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import (
    ANSWER,
    ASK_DATE,
    ASK_NEWS,
    ASK_SONG,
    ASK_TIME,
    ASK_WEATHER,
    PLAY,
    RECOMMENDS,
    STAR_CHAT,
    Catalogue,
    Kind,
)
from ernie_gen_rec.planning.intents import hide_names

# Of each act. More would outweigh the shipped examples, whose wording is far more varied.
_MAX_EXAMPLES = 100
# What the user does who opens a goal of this type.
_OPENING_ACTS = {
    **dict.fromkeys((ANSWER, ASK_DATE, ASK_TIME, ASK_WEATHER), Act.QUESTION),
    ASK_SONG: Act.PLAY,
    ASK_NEWS: Act.REQUEST,
    GOODBYE.type: Act.LEAVE,
}


def label_turns(dialogues: Iterable[Dialogue]) -> list[Example]:
    by_act: dict[Act, dict[Example, None]] = {}
    for dialogue in dialogues:
        for example in _label_dialogue(dialogue):
            by_act.setdefault(example.act, {})[example] = None
    return [example for some in by_act.values() for example in list(some)[:_MAX_EXAMPLES]]


def _label_dialogue(dialogue: Dialogue) -> Iterator[Example]:
    catalogue, silence = Catalogue(dialogue.background), Turn("", True)
    turns = (silence, *dialogue.turns, silence)
    for before, turn, after in zip(turns, turns[1:], turns[2:], strict=False):
        goal, text = turn.goal, hide_names(unsegment(turn.text), catalogue)
        if turn.is_bot or not goal:
            continue
        if goal != before.goal:
            act = _OPENING_ACTS.get(goal.type)
            # Some open with a greeting, and ask only in their next turn.
            if act and (act != Act.QUESTION or is_question(text)):
                yield Example(text, act)
        elif goal.type == STAR_CHAT and not is_question(text):
            yield Example(text, Act.OTHER, Context.STATEMENT)
        elif (kind := RECOMMENDS.get(goal.type)) and kind != Kind.NEWS:
            offered, next_offered = (
                {
                    name
                    for name in catalogue.named(unsegment(one.text))
                    if catalogue.is_a(name, kind)
                }
                for one in (before, after)
            )
            # A goal that offers several items has for its topic the one that is taken.
            if offered and goal.topic not in offered and goal.topic in next_offered:
                yield Example(text, Act.REFUSE, Context.OFFER)
            elif after.goal and after.goal.type == PLAY and not is_question(text):
                yield Example(text, Act.ACCEPT, Context.OFFER)
