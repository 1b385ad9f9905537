"""A conversation with a run: in the terminal, or for the server."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from dialogue_kit.intents.classifier import encode_on_demand, shipped_classifier
from dialogue_kit.records import Background, Fact, Sample, Turn
from dialogue_kit.serving.service import Job, Opening, Reply, Service, Steps, goal_panel
from dialogue_kit.serving.team import Team
from dialogue_kit.terminal import converse, fact_line, show
from dialogue_kit.text import check_utterance, unsegment
from ernie_gen_rec.planning.planner import PlannedResponder
from ernie_gen_rec.responder import Answer, Responder
from ernie_gen_rec.scenarios import Scenario

_SMALL_TALK = Opening(Background(), first_words="你好")


class Conversation:
    """Whoever opens the scenario opens this. The scenario's own words are not used."""

    def __init__(self, responder: Responder, scenario: Scenario) -> None:
        self.responder, self.scenario = responder, scenario
        self.history: list[Turn] = []
        self.opening = self._speak() if scenario.bot_opens else None

    def answer(self, utterance: str) -> Answer:
        check_utterance(utterance)
        self.history.append(Turn(utterance.strip(), is_bot=False))
        return self._speak()

    def _speak(self) -> Answer:
        answer = self.responder.answer(self.scenario.background, self.history)
        self.history.append(Turn(answer.reply, is_bot=True))
        return answer


def find_intent(
    responder: Responder, background: Background, history: Sequence[Turn]
) -> str | None:
    """Of the user's last turn."""
    if isinstance(responder, PlannedResponder):
        return responder.find_intent(background, history)
    return shipped_classifier(encode_on_demand).find_intent(history)


def chat(conversation: Conversation, *, as_json: bool) -> None:
    opening, example = conversation.opening, conversation.scenario.first_words

    def as_record(answer: Answer) -> dict[str, Any]:
        background, heard = conversation.scenario.background, conversation.history[:-1]
        return {
            "reply": answer.reply,
            "intent": find_intent(conversation.responder, background, heard),
            "opening": opening and opening.reply,
            "goal": answer.goal and {"type": answer.goal.type, "topic": answer.goal.topic},
            "facts": _facts(answer),
            "generated": answer.generated,
        }

    if opening and not as_json:
        show(_described(opening))
    invitation = f"You open, say with {example!r}." if example else "Your turn."
    converse(conversation.answer, _described, as_record, invitation=invitation, as_json=as_json)


def service_of(
    responder: Responder, scenarios: Iterable[Scenario], team: Team | None = None
) -> Service:
    answers = partial(team.call, "answers") if team else responder.answers

    def reply(background: Background, history: Sequence[Turn]) -> Steps[Reply]:
        [answer] = yield Job(answers, [Sample(background, tuple(history))])
        return Reply(answer.reply, _facts(answer), goal_panel(answer.path, answer.position))

    openings = [Opening(one.background, one.bot_opens, one.first_words) for one in scenarios]
    classify = partial(find_intent, responder)
    return Service(
        "ernie-gen-rec", openings or [_SMALL_TALK], team or responder, reply, find_intent=classify
    )


def _described(answer: Answer) -> Iterator[str]:
    yield f"bot: {answer.reply}"
    if answer.position is not None:
        now, *ahead = (goal.label for goal in answer.path[answer.position :])
        yield f"     [goal: {now}{'; then ' if ahead else ''}{' > '.join(ahead)}]"
    yield from map(fact_line, _facts(answer))


def _facts(answer: Answer) -> list[Fact]:
    return [Fact(*map(unsegment, fact)) for fact in answer.facts]
