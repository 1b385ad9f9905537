"""The one check of a reply: it makes each move that the plan requires, and none that it forbids."""

from typing import NamedTuple

from dialogue_kit.corpora.goals import name_of
from dialogue_kit.intents.examples import Act
from dialogue_kit.records import Fact
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.language import Role
from ernie_gen_rec.planning.moves import Do, Move, read_moves
from ernie_gen_rec.planning.plan import Plan


class Verdict(NamedTuple):
    # Each is there twice: as it is, and about nothing.
    moves: set[Move]
    missing: list[Move]
    # A reply that has any of these is never given, even where the model has no other.
    forbidden: list[Move]

    @property
    def passes(self) -> bool:
        return not self.missing and not self.forbidden


def check(reply: str, plan: Plan) -> Verdict:
    moves = read_moves(unsegment(reply), plan)
    made = moves | {Move(move.do) for move in moves}
    comfort = [Move(Do.COMFORT)] if plan.state.act == Act.LOW and not plan.facts else []
    missing = [move for move in (*required_moves(plan), *comfort) if move not in made]
    return Verdict(made, missing, [move for move in moves if not allows(plan, move)])


def required_moves(plan: Plan) -> list[Move]:
    """One that is about nothing may be about anything."""
    goal, name, domain = plan.goal, name_of(plan.goal), plan.state.domain
    if plan.facts:
        return [Move(Do.TELL, fact) for fact in plan.facts]
    if plan.may_play:
        return [Move(Do.PLAY)]
    match plan.role:
        case Role.GOODBYE:
            return [Move(Do.PART)]
        case Role.PLAY if plan.opens:
            return [Move(Do.PROPOSE)]
        # News may be announced first.
        case Role.RECOMMEND if plan.insists or (plan.opens and domain.offers_item(goal)):
            offer = Move(Do.OFFER, name if plan.insists else "")
            return [offer, Move(Do.TELL)] if plan.wants_reason and plan.is_strict else [offer]
        case Role.ORDER if plan.opens and plan.state.catalogue.news(name):
            return [Move(Do.TELL)]
        # Praise of a person is a fact or it is made up.
        case Role.CHAT:
            return [Move(Do.TELL), *([Move(Do.MENTION, name)] if plan.insists else [])]
    return [Move(Do.MENTION, name)] if plan.insists and name else []


def allows(plan: Plan, move: Move) -> bool:
    state, catalogue = plan.state, plan.state.catalogue
    # Once an item is on the table, the bot offers no other, and names it again only when asked.
    has_offered = plan.goal in state.offered and state.domain.offers_item(plan.goal)
    may_repeat = bool(plan.facts) or plan.may_play or plan.role == Role.GOODBYE
    match move:
        case (Do.MENTION, str(name)):
            return not catalogue.is_item(name) or _may_mention(plan, name)
        case (Do.OFFER, name):
            return not has_offered or (name == plan.goal.topic and state.act == Act.QUESTION)
        case (Do.URGE, str(name)):
            return not state.is_refused(catalogue.goal_for(name))
        case (Do.PROMISE, kind):
            is_open = plan.has_more and kind not in state.refused_kinds
            return is_open and not has_offered
        case (Do.PLAY, name):
            return plan.may_play and plan.goal.topic in (name, "")
        case (Do.BOOK, name):
            return any(goal.topic == name for goal in state.accepted)
        case (Do.PROPOSE, str(name)):
            goals = [state.domain.goal(Role.PLAY, name), *catalogue.items_among([name])]
            is_settled = state.just_declined or plan.may_play
            return not is_settled and not any(map(state.is_refused, goals))
        case (Do.TELL, Fact() as fact):
            return may_repeat or fact not in state.said
        case (Do.REPEAT, _):
            return may_repeat
        case (Do.PART, _):
            # A user who talks on after the bot's goodbye does not get another.
            return plan.role == Role.GOODBYE and (plan.opens or state.leaves)
        case (Do.CHEER, _):
            return state.act == Act.HIGH if state.has_been_unfamiliar else state.act != Act.LOW
        case (Do.COMFORT, _):
            return state.act != Act.HIGH or plan.role != Role.GREET
        case (Do.ADDRESS, gender):
            return catalogue.user_gender in (None, gender)
    # No plan allows any other move.
    return False


def _may_mention(plan: Plan, item: str) -> bool:
    """Whether the user has just brought it up, or it is neither refused nor before its time."""
    state, catalogue, goal = plan.state, plan.state.catalogue, plan.goal
    is_asked = item in catalogue.named(state.utterance) or any(item in one for one in plan.facts)
    if state.is_refused(catalogue.goal_for(item)):
        return (is_asked or (plan.may_play and item == goal.topic)) and not state.just_declined
    if is_asked or item == goal.topic:
        return True
    is_alike = catalogue.kinds[item] == state.domain.kind(goal)
    if plan.role == Role.PLAY and is_alike:
        return False
    is_near = is_alike or item in catalogue.links.get(goal.topic, ())
    is_quoted = any(item in fact.object for fact in catalogue.attributes(name_of(goal)))
    is_in_news = any(item in fact.object for fact in catalogue.news(name_of(goal)))
    is_due = plan.role == Role.RECOMMEND and is_near
    return item in state.named or is_due or is_quoted or is_in_news
