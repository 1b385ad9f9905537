"""The dialogue state, tracked from the conversation's words alone."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

from dialogue_kit.corpora.goals import goal_about, name_of
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.intents.examples import Act, Intent
from dialogue_kit.records import Fact, Goal
from ernie_gen_rec.planning import intents
from ernie_gen_rec.planning.catalogue import TITLE, Catalogue
from ernie_gen_rec.planning.language import Role

_RECENT_ENTITIES = 5
# A user is unfamiliar past a recent novelty of 1, and stays suspect after one such turn.
_LATELY, _STARTLING = 3, 0.6


def recent_novelty(novelty: Sequence[float]) -> float:
    """Of the last few turns, in which the latest counts twice."""
    return sum(novelty[-_LATELY:]) + sum(novelty[-1:])


@dataclass
class DialogueState:
    catalogue: Catalogue
    classifier: Classifier = field(default_factory=shipped_classifier)
    # Each bot turn's goal and its words, and each of the user's turns.
    steps: list[Goal] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    utterances: list[str] = field(default_factory=list)
    # What the user said since the bot last spoke.
    utterance: str = ""
    # The entities that have come up, the latest last, and the facts that the bot has said.
    named: dict[str, None] = field(default_factory=dict)
    said: set[Fact] = field(default_factory=set)
    offered: dict[Goal, None] = field(default_factory=dict)
    accepted: set[Goal] = field(default_factory=set)
    # What the profile or the user has turned down.
    refused: set[Goal] = field(default_factory=set)
    refused_kinds: set[str] = field(default_factory=set)
    # The items that the user has asked for, whatever was said of their kinds.
    excepted: set[str] = field(default_factory=set)
    # Whether the user has just turned down the goal in hand, and all that was just turned down.
    just_declined: bool = False
    just_refused: set[str] = field(default_factory=set)
    # An item or a kind that was just asked for.
    requested: Goal | None = None
    requested_kind: str | None = None
    # For each of the user's turns, from `Familiarity`.
    novelty: list[float] = field(default_factory=list)
    # The entities that the user has named.
    _heard: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        catalogue, self.domain = self.catalogue, self.catalogue.domain
        for key, value in catalogue.profile:
            if not catalogue.language.says("rejected", key):
                continue
            if value in catalogue.kinds:
                self.refused.add(catalogue.goal_for(value))
            elif not self.domain.kind_in(key) and (kind := self.domain.kind_in(value)):
                self.refused_kinds.add(kind)

    def copy(self) -> "DialogueState":
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(other, name, value.copy())
        return other

    @property
    def current(self) -> Goal:
        return self.steps[-1] if self.steps else Goal("")

    @property
    def last_reply(self) -> str:
        return self.replies[-1] if self.replies else ""

    @property
    def recent(self) -> tuple[str, ...]:
        """The latest entities, the latest first."""
        return tuple(self.named)[: -_RECENT_ENTITIES - 1 : -1]

    @property
    def latest_item(self) -> list[str]:
        """What words that name no item are about, if any has come up."""
        return list(filter(self.catalogue.is_item, self.named))[-1:]

    @property
    def act(self) -> Act:
        """What the user's turn does. An earlier one is classified only where it matters."""
        act = self._classify(self.utterances[-1]) if self.utterance else Act.OTHER
        # To ask about an offer, and for no other, is not to refuse it.
        if act == Act.REFUSE and not self.catalogue.language.says("more", self.utterance):
            said = intents.clauses(self.utterance)
            if len(said) == 1 and (question := self.question) and question.facts:
                return Act.QUESTION
            words = intents.hide_names(self.utterance, self.catalogue)
            is_doubtful = not self.classifier.is_sure(words, Intent.REFUSE)
            if is_doubtful and intents.is_plain_question(words) and not self._balks(said):
                return Act.OPINION
        return act

    @property
    def question(self) -> intents.Question | None:
        asked = intents.read_question(self.utterance, self.catalogue, self.recent, self.classifier)
        # What does not look like a question, of a fact that was told, is a remark on it.
        is_remark = asked and not asked.has_form and self.said.issuperset(asked.facts)
        return None if is_remark else asked

    @property
    def is_unfamiliar(self) -> bool:
        """Whether the user has lately spoken so unlike the corpus that the model is at a loss."""
        return recent_novelty(self.novelty) > 1

    @property
    def has_been_unfamiliar(self) -> bool:
        return self.is_unfamiliar or max(self.novelty, default=0) > _STARTLING

    @property
    def is_answering(self) -> bool:
        """Whether the bot has asked something, and the user does not ask back."""
        is_asked = intents.ends_in_question(self.last_reply)
        return is_asked and not intents.is_plain_question(self.utterance)

    @property
    def asks(self) -> bool:
        return self.act.intent == Intent.QUESTION

    @property
    def leaves(self) -> bool:
        return self.act == Act.LEAVE

    @property
    def wants_playing(self) -> bool:
        """Whether the user has just asked for a song, or said yes to hearing one."""
        words = self.catalogue.mask(self.utterance)
        says_play = self.was_asked("playing") or self.catalogue.language.says("playing", words)
        return self.act == Act.PLAY or (self.act == Act.ACCEPT and says_play)

    @property
    def in_hand(self) -> Goal | None:
        """What a bare yes or no is about."""
        role = self.domain.role(self.current)
        if (role == Role.RECOMMEND or self.domain.plays_item(self.current)) and self.current.topic:
            return self.current
        if self.was_asked("booking") or self.was_asked("playing"):
            return next(iter(self.catalogue.items_among(self.latest_item)), None)
        # The bot's goal is only inferred, so an item that it has just named counts under any goal.
        items = self.catalogue.items_among(self.catalogue.named(self.last_reply))
        new = [one for one in items if one.topic not in self._heard]
        if new:
            return new[0]
        # An offer stays open through a question about something else, until it has an answer.
        if role == Role.ANSWER and (offer := next(reversed(self.offered), None)):
            return None if offer in self.accepted or self.is_refused(offer) else offer
        return self.current if role in (Role.RECOMMEND, Role.PLAY, Role.CHAT) else None

    @property
    def stay(self) -> int:
        """How many bot turns in a row have had the current goal's type."""
        others = (
            at for at, one in enumerate(reversed(self.steps)) if one.type != self.current.type
        )
        return next(others, len(self.steps))

    def asks_to_hear(self, song: str) -> bool:
        """Whether the user's turn orders this song: by its name, or by asking for any."""
        catalogue, named = self.catalogue, self.catalogue.named(self.utterance)
        if self.act.intent == Intent.REFUSE or song in self.just_refused:
            return False
        if song in named or catalogue.fold(song) in catalogue.fold(self.utterance):
            return not (self.question and self.question.facts)
        if any(map(catalogue.is_item, named)) or TITLE.search(self.utterance):
            return False
        is_unwanted = any(one.topic == song for one in self.refused)
        return (self.act == Act.PLAY or bool(self.requested_kind)) and not is_unwanted

    def was_asked(self, cue: str) -> bool:
        """Whether the bot has just asked if it should do this."""
        reply = self.catalogue.mask(self.last_reply)
        return self.catalogue.language.says(cue, reply) and intents.ends_in_question(reply)

    def is_refused(self, goal: Goal) -> bool:
        """Whether the bot may not bring this up. The user may still ask for it."""
        kind, name = self.domain.kind(goal), name_of(goal)
        if not kind or self.domain.role(goal) == Role.ORDER:
            return False
        forms = goal_about(goal.type, [name]), self.domain.raise_goal(kind, name)
        is_banned = kind in self.refused_kinds and name not in self.excepted
        return is_banned or not self.refused.isdisjoint(forms)

    def offers_in(self, reply: str, goal: Goal) -> list[Goal]:
        """The recommendations that a reply makes, given its goal's type."""
        catalogue, kind = self.catalogue, self.domain.kind(goal)
        if self.domain.role(goal) not in (Role.RECOMMEND, Role.PLAY):
            return []
        if self.domain.is_news(goal):
            news = filter(catalogue.is_news, catalogue.said(reply))
            names = [fact.subject for fact in news if fact not in self.said]
        else:
            names = [name for name in catalogue.named(reply) if catalogue.is_a(name, kind)]
        return [self.domain.raise_goal(kind, name) for name in names]

    def observe_bot(self, reply: str, goal_type: str) -> None:
        self.offered |= dict.fromkeys(self.offers_in(reply, Goal(goal_type)))
        self._mention(reply)
        self.said.update(self.catalogue.said(reply))
        self.steps.append(self._goal(reply, goal_type))
        self.replies.append(reply)
        self.utterance, self.just_declined, self.just_refused = "", False, set()
        self.requested = self.requested_kind = None

    def observe_user(self, utterance: str) -> None:
        self._mention(utterance)
        self.utterances.append(utterance)
        self.utterance = f"{self.utterance}。{utterance}" if self.utterance else utterance
        in_hand = self.in_hand
        self._heard.update(self.catalogue.named(utterance))
        self._observe_kinds(utterance, in_hand)
        remarks = self._clauses_by_goal(utterance, in_hand)
        for goal, said in remarks.items():
            words = "，".join(said)
            act = self.act if len(remarks) == 1 else self._classify(words)
            if act.intent == Intent.REFUSE or (act.intent == Intent.QUESTION and self._balks(said)):
                self.just_declined |= goal in (self.current, in_hand)
                self._turn_down(goal)
            elif self.domain.role(goal) != Role.RECOMMEND or not goal.topic:
                continue
            elif act in (Act.REQUEST, Act.PLAY, Act.OPINION):
                if name_of(goal) in self.catalogue.named(words):
                    self._request(goal, act, words)
                elif act == Act.REQUEST and goal in self.offered and self._is_order(words):
                    self._accept(goal, words)
            elif act == Act.ACCEPT and (goal in self.offered or goal == in_hand):
                self._accept(goal, words)

    def _balks(self, clauses: list[str]) -> bool:
        """Whether a turn that asks something also refuses, as in 不想去，人均多少."""
        told = [one for one in clauses if not intents.is_plain_question(one)]
        return 0 < len(told) < len(clauses) and all(
            self._classify(one).intent == Intent.REFUSE for one in told
        )

    def _is_order(self, words: str) -> bool:
        """Whether a request is for nothing new, and so for the offer in hand: 订三个人的位子."""
        return not self.requested_kind and not self.catalogue.language.says("more", words)

    def _request(self, goal: Goal, act: Act, words: str) -> None:
        """To ask about a refused item, or for more beside it, is not to want it after all."""
        is_beside = act == Act.REQUEST and self.catalogue.language.says("more", words)
        if goal in self.refused and (act == Act.OPINION or (is_beside and goal in self.offered)):
            return
        self._take_up(goal, accepts=act != Act.OPINION)
        self.requested = goal

    def _accept(self, goal: Goal, words: str) -> None:
        """A bare 好的 takes no refusal back. Words that point at the item and accept it do."""
        says, hidden = self.catalogue.language.says, intents.hide_names(words, self.catalogue)
        points = hidden != words or any(says(cue, words) for cue in ("this", "pointing", "playing"))
        if not self.is_refused(goal) or (points and self.classifier.classify(hidden) == Act.ACCEPT):
            self._take_up(goal, accepts=True)

    def _classify(self, text: str) -> Act:
        turn, line = (intents.hide_names(one, self.catalogue) for one in (text, self.last_reply))
        return self.classifier.classify(turn, line)

    def _observe_kinds(self, utterance: str, in_hand: Goal | None) -> None:
        """Note the kinds that are asked for, or refused as a whole: 电影, but not 这部电影."""
        language, hidden = self.catalogue.language, intents.hide_names(utterance, self.catalogue)
        named = list(intents.split_by_kind(hidden, self.catalogue))
        # Of a kind that a corpus brought, few words are known: people say 书 for 图书.
        if not named and in_hand and self.domain.kind(in_hand) in self.domain.slots:
            named = [(self.domain.kind(in_hand), hidden)] if self.act == Act.REFUSE_KIND else []
        if not named or self.act.intent not in (Intent.REFUSE, Intent.REQUEST, Intent.QUESTION):
            return
        for kind, words in named:
            if language.says("pointing", words):
                continue
            act = self._classify(words)
            if act == Act.REFUSE_KIND:
                self.refused_kinds |= {kind, self.domain.traits(kind).leads_to or kind}
                self.excepted = {one for one in self.excepted if not self.catalogue.is_a(one, kind)}
            elif act.intent == Intent.REQUEST and self.domain.is_item(kind):
                self.requested_kind = self.requested_kind or kind
                self.refused_kinds.discard(self.requested_kind)

    def _clauses_by_goal(self, utterance: str, in_hand: Goal | None) -> dict[Goal, list[str]]:
        """The clauses about each goal: those that they name, or else the one in hand."""
        remarks: dict[Goal, list[str]] = {}
        catalogue, language = self.catalogue, self.catalogue.language
        held, topic = ([in_hand], in_hand.topic) if in_hand else ([], "")
        about = held
        for clause in intents.clauses(utterance):
            if items := catalogue.items_among(catalogue.named(clause)):
                if not intents.lists_names(clause, catalogue):
                    items = items[:1]
                about = [in_hand if in_hand and one.topic == topic else one for one in items]
            elif language.says("pointing", clause) and not catalogue.is_item(topic):
                # 这首歌 is a song, though the talk has gone on to its singer.
                about = [*held, *catalogue.items_among(self.latest_item)]
            elif any(one.start() == 0 for one in language.find(language.cues["this"], clause)):
                about = held
            for goal in about:
                remarks.setdefault(goal, []).append(clause)
        return remarks

    def _turn_down(self, goal: Goal) -> None:
        # No to "shall I book it?" leaves an item that was taken as it is.
        declines_booking = goal in self.accepted and self.was_asked("booking")
        self.accepted.discard(goal)
        if goal.topic and not declines_booking:
            self.refused.add(goal)
            self.just_refused.add(goal.topic)
            self.excepted.discard(name_of(goal))
        # A bare no to "shall I play it?" means not now. Any other no to playing is to the song.
        points = self.catalogue.language.says("pointing", self.utterance)
        if self.domain.plays_item(goal) and (points or not self.was_asked("playing")):
            for item in self.catalogue.items_among([goal.topic]):
                self._turn_down(item)

    def _take_up(self, goal: Goal, *, accepts: bool) -> None:
        """The user wants this, whatever was said before."""
        self.refused.discard(goal)
        self.excepted.add(name_of(goal))
        if goal in self.offered:
            self.offered[goal] = self.offered.pop(goal)
        if accepts:
            self.accepted.add(goal)

    def _mention(self, text: str) -> None:
        for name in self.catalogue.named(text):
            self.named.pop(name, None)
            self.named[name] = None

    def _goal(self, reply: str, goal_type: str) -> Goal:
        """The topic is the latest entity of the type's kind that belongs to this goal."""
        catalogue, kind = self.catalogue, self.domain.kind(Goal(goal_type))
        same = self.current.type == goal_type
        names = [*catalogue.named(reply), *(fact.subject for fact in catalogue.said(reply))]
        if not kind:
            names = [] if same else [*catalogue.named(self.utterance)]
        elif same:
            names.append(name_of(self.current))
        elif not self.domain.offers_item(Goal(goal_type)):
            names += reversed(self.named)
        fitting = [name for name in names if not kind or catalogue.is_a(name, kind)]
        return self.current if same and not fitting else goal_about(goal_type, fitting[:1])
