"""The dialogue state, tracked from the conversation's words alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.records import Fact, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning import intents
from ernie_gen_rec.planning.catalogue import (
    ASK_NEWS,
    ASK_SONG,
    PLAY,
    RECOMMENDS,
    STAR_CHAT,
    TOPIC_KINDS,
    Catalogue,
    Kind,
    goal_for,
    kind_in,
    name_of,
)

_REJECTED_KIND = "拒绝"
_REJECTED_ITEMS = (_REJECTED_KIND, "没有接受", "不喜欢")


@dataclass
class DialogueState:
    catalogue: Catalogue
    # Each bot turn's goal, and its words.
    steps: list[Goal] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    # What the user said since the bot last spoke.
    utterance: str = ""
    # The entities that have come up, the latest last, and the facts that the bot has said.
    named: dict[str, None] = field(default_factory=dict)
    said: set[Fact] = field(default_factory=set)
    offered: dict[Goal, None] = field(default_factory=dict)
    # What the profile or the user has turned down.
    refused: set[Goal] = field(default_factory=set)
    refused_kinds: set[Kind] = field(default_factory=set)
    # Whether the user has just turned down the goal in hand, and an item just asked for.
    just_declined: bool = False
    requested: Goal | None = None

    def __post_init__(self) -> None:
        for key, value in self.catalogue.profile:
            if key == _REJECTED_KIND and (kind := kind_in(value)):
                self.refused_kinds.add(kind)
            elif key.startswith(_REJECTED_ITEMS) and (kind := self.catalogue.kinds.get(value)):
                self.refused.add(goal_for(kind, value))

    @property
    def current(self) -> Goal:
        return self.steps[-1] if self.steps else Goal("")

    @property
    def words(self) -> str:
        """The utterance, as `intents` takes it."""
        return self.catalogue.mask(self.utterance)

    @property
    def wants_playing(self) -> bool:
        last_reply = "".join(self.replies[-1:])
        return intents.wants_playing(self.words) or intents.agrees_to_playing(
            self.words, last_reply
        )

    @property
    def stay(self) -> int:
        """How many bot turns in a row have had the current goal's type."""
        others = (
            at for at, one in enumerate(reversed(self.steps)) if one.type != self.current.type
        )
        return next(others, len(self.steps))

    def is_refused(self, goal: Goal) -> bool:
        """Whether the bot may not bring this up. The user may still ask for it."""
        kind = TOPIC_KINDS.get(goal.type)
        if kind is None or goal.type in (ASK_SONG, ASK_NEWS):
            return False
        plain = goal_about(goal.type, [name_of(goal)])
        turned_down = self.refused.intersection([plain, goal_for(kind, name_of(goal))])
        return kind in self.refused_kinds or bool(turned_down)

    def offers_in(self, reply: str, goal_type: str) -> list[Goal]:
        """The recommendations that a reply makes, given its goal's type."""
        catalogue, kind = self.catalogue, TOPIC_KINDS.get(goal_type)
        if kind is None or (goal_type not in RECOMMENDS and goal_type != PLAY):
            return []
        if kind == Kind.NEWS:
            fresh = (fact for fact in catalogue.said(reply) if fact not in self.said)
            return [goal_for(kind, f.subject) for f in fresh if f.predicate == Kind.NEWS]
        return [goal_for(kind, one) for one in catalogue.named(reply) if catalogue.is_a(one, kind)]

    def observe_bot(self, reply: str, goal_type: str) -> None:
        self.offered |= dict.fromkeys(self.offers_in(reply, goal_type))
        self._mention(reply)
        self.said.update(self.catalogue.said(reply))
        self.steps.append(self._goal(reply, goal_type))
        self.replies.append(reply)
        self.utterance, self.just_declined, self.requested = "", False, None

    def observe_user(self, utterance: str) -> None:
        self._mention(utterance)
        self.utterance = f"{self.utterance}。{utterance}" if self.utterance else utterance
        words = self.catalogue.mask(utterance)
        self.refused_kinds |= intents.declined_kinds(words)
        if kind := intents.requested_kind(words):
            self.refused_kinds.discard(kind)
        for goal, said in self._clauses_by_goal(utterance).items():
            feeling, is_item = intents.stance(said), goal.type in RECOMMENDS
            if feeling < 0:
                self.just_declined |= goal == self.current
                if goal.topic:
                    self.refused.add(goal)
            elif is_item and goal.topic and any(map(intents.requests_name, said)):
                self._take_up(goal)
                self.requested = goal
            elif is_item and feeling > 0 and goal in self.offered:
                self._take_up(goal)

    def _clauses_by_goal(self, utterance: str) -> dict[Goal, list[str]]:
        """The clauses about each goal: one that they name, or else the one in hand."""
        catalogue = self.catalogue
        in_hand = self.current if self.current.type in (*RECOMMENDS, PLAY, STAR_CHAT) else None
        remarks: dict[Goal, list[str]] = {}
        about = in_hand
        for clause in intents.clauses(utterance):
            kinds = [(catalogue.kinds.get(name), name) for name in catalogue.named(clause)]
            works = [goal_for(kind, name) for kind, name in kinds if kind and kind != Kind.STAR]
            if works:
                about = in_hand if in_hand and works[0].topic == in_hand.topic else works[0]
            elif clause.startswith("这"):
                about = in_hand
            if about:
                remarks.setdefault(about, []).append(catalogue.mask(clause))
        return remarks

    def _take_up(self, goal: Goal) -> None:
        """The user wants this, whatever was said before."""
        self.refused.discard(goal)
        self.refused_kinds.discard(RECOMMENDS[goal.type])
        if goal in self.offered:
            self.offered[goal] = self.offered.pop(goal)

    def _mention(self, text: str) -> None:
        for name in self.catalogue.named(text):
            self.named.pop(name, None)
            self.named[name] = None

    def _goal(self, reply: str, goal_type: str) -> Goal:
        """The topic is the latest entity of the type's kind that belongs to this goal."""
        catalogue, kind = self.catalogue, TOPIC_KINDS.get(goal_type)
        same = self.current.type == goal_type
        names = [*catalogue.named(reply), *(fact.subject for fact in catalogue.said(reply))]
        if kind is None:
            names = [] if same else [*catalogue.named(self.utterance)]
        elif same:
            names.append(name_of(self.current))
        elif goal_type not in RECOMMENDS or kind == Kind.NEWS:
            names += reversed(self.named)
        fitting = [name for name in names if kind is None or catalogue.is_a(name, kind)]
        return self.current if same and not fitting else goal_about(goal_type, fitting[:1])


def track_states(
    catalogue: Catalogue, turns: Sequence[Turn], goal_type: Callable[[DialogueState, Turn], str]
) -> Iterator[DialogueState]:
    """One state, updated in place, as it stands before each turn and after the last."""
    state = DialogueState(catalogue)
    for turn in turns:
        yield state
        if turn.is_bot:
            state.observe_bot(unsegment(turn.text), goal_type(state, turn))
        else:
            state.observe_user(unsegment(turn.text))
    yield state
