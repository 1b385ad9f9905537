"""The turns that the user decides: an opening, a question, a wish or a goodbye."""

from dialogue_kit.corpora.goals import GOODBYE, goal_about
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning import listening
from ernie_gen_rec.planning.kinds import (
    ANSWER,
    GREETING,
    PLAY,
    RECOMMENDS,
    REQUESTS,
    Kind,
    goal_for,
    name_of,
)
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.progress import Progress
from ernie_gen_rec.planning.questions import asked_facts
from ernie_gen_rec.planning.route import alternatives

_RECENT_ENTITIES = 5


def obliging(progress: Progress) -> Plan | None:
    """None where the user leaves the turn to the bot's own plans."""
    catalogue, words = progress.catalogue, progress.words
    recent = list(reversed(progress.named))[:_RECENT_ENTITIES]
    asked = asked_facts(progress.utterance, catalogue, recent)
    opening = Goal(GREETING) if progress.is_refused(catalogue.goals[0]) else catalogue.goals[0]
    if listening.leaves(words) and not asked:
        return Plan(progress, GOODBYE)
    if not progress.steps and opening.type in REQUESTS:
        greets = listening.only_greets(words)
        return Plan(progress, Goal(GREETING) if greets else opening, tuple(asked or ()))
    if wish := _wish(progress):
        return wish
    # "Any of another genre?" is a refusal, and no question about this one's.
    if asked is not None and not progress.just_declined:
        if asked:
            return Plan(progress, _answering(progress, asked[0]), tuple(asked))
        return Plan(progress, progress.current if progress.steps else opening, stumped=True)
    return None if progress.steps else Plan(progress, opening)


def _wish(progress: Progress) -> Plan | None:
    """For a song to be played, an item by name, or a kind of recommendation."""
    catalogue, words = progress.catalogue, progress.words
    current = progress.current if progress.steps else catalogue.goals[0]
    kind = listening.wished_kind(words)
    if progress.wants_playing:
        songs = [
            one for one in catalogue.named(progress.utterance) if catalogue.is_a(one, Kind.SONG)
        ]
        if not songs and not kind and listening.wants_another_song(words):
            return Plan(progress, current, stumped=True)
        if catalogue.is_a(current.topic, Kind.SONG) and not progress.is_refused(current):
            songs.append(current.topic)
        if songs:
            return Plan(progress, goal_about(PLAY, songs[:1]))
    if progress.wished:
        return Plan(progress, progress.wished, insists=progress.wished not in progress.offered)
    if kind is None:
        return None
    offers = [goal for goal in alternatives(progress) if RECOMMENDS[goal.type] == kind]
    if offers:
        return Plan(progress, offers[0], insists=True)
    # A refusal that asks for more of the kind is met by the route, with any other kind.
    return None if progress.just_declined else Plan(progress, current, stumped=True)


def _answering(progress: Progress, fact: Fact) -> Goal:
    """A question about the topic in hand belongs to its goal."""
    current = progress.current
    if fact.subject == name_of(current) or current.type in REQUESTS:
        return current
    kind = progress.catalogue.kinds.get(fact.subject)
    if kind and (goal := goal_for(kind, fact.subject)) in progress.offered:
        return goal
    return goal_about(ANSWER, [fact.subject] if kind else [])
