"""Examples for the intent classifier, from the user turns whose act a corpus's goals give away."""

from collections.abc import Iterable, Iterator

from dialogue_kit.intents.classifier import shipped_classifier
from dialogue_kit.intents.examples import Act, Context, Example, Intent
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Dialogue, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.domain import Domain
from ernie_gen_rec.planning.intents import hide_names
from ernie_gen_rec.planning.language import Role

# Of each act in a context. More would outweigh the shipped examples, which vary far more.
_MAX_EXAMPLES = 100
# What the user does who opens a goal with this role.
_OPENING_ACTS = {Role.ANSWER: Act.QUESTION, Role.ORDER: Act.PLAY, Role.GOODBYE: Act.LEAVE}


def label_turns(dialogues: Iterable[Dialogue], domain: Domain) -> list[Example]:
    by_act: dict[tuple[Act, Context | None], dict[Example, None]] = {}
    for dialogue in dialogues:
        for example in _label_dialogue(dialogue, Catalogue(dialogue.background, domain)):
            by_act.setdefault((example.act, example.context), {})[example] = None
    return [example for some in by_act.values() for example in list(some)[:_MAX_EXAMPLES]]


def _label_dialogue(dialogue: Dialogue, catalogue: Catalogue) -> Iterator[Example]:
    domain, silence = catalogue.domain, Turn("", True)
    turns = (silence, *dialogue.turns, silence)
    for before, turn, after in zip(turns, turns[1:], turns[2:], strict=False):
        goal, text = turn.goal, hide_names(unsegment(turn.text), catalogue)
        if turn.is_bot or not goal:
            continue
        if goal != before.goal:
            act = _OPENING_ACTS.get(domain.role(goal))
            if act == Act.PLAY and domain.is_news(goal):
                act = Act.REQUEST
            # Some open with a greeting, and ask only in their next turn.
            if act and (act != Act.QUESTION or is_question(text)):
                yield Example(text, act)
        elif _follows_statement(goal, before, catalogue) and not is_question(text):
            yield Example(text, Act.OTHER, Context.STATEMENT)
        elif domain.offers_item(goal):
            offered, next_offered = (
                {
                    name
                    for name in catalogue.named(unsegment(one.text))
                    if catalogue.is_a(name, domain.kind(goal))
                }
                for one in (before, after)
            )
            is_kept = offered == {goal.topic} and after.goal == goal
            # A goal that offers several items has for its topic the one that is taken.
            if offered and goal.topic not in offered and goal.topic in next_offered:
                yield Example(text, Act.REFUSE, Context.OFFER)
            elif after.goal and domain.role(after.goal) == Role.PLAY and not is_question(text):
                yield Example(text, Act.ACCEPT, Context.OFFER)
            elif is_kept and _sounds_like_refusal(text, before, catalogue):
                yield Example(text, Act.OPINION if is_question(text) else Act.OTHER, Context.OFFER)


def _sounds_like_refusal(text: str, before: Turn, catalogue: Catalogue) -> bool:
    line = hide_names(unsegment(before.text), catalogue)
    return shipped_classifier().classify(text, line).intent == Intent.REFUSE


def _follows_statement(goal: Goal, before: Turn, catalogue: Catalogue) -> bool:
    """Whether the bot has just talked of a person, or told some news."""
    said = catalogue.said(unsegment(before.text))
    return catalogue.domain.role(goal) == Role.CHAT or any(map(catalogue.is_news, said))
