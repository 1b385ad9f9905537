"""What a conversation starts from: a dialogue of a corpus, or a small YAML file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.fields import (
    as_filled_text,
    as_list,
    as_profile,
    as_record,
    as_text,
    check_keys,
    knowledge_of,
    situation_of,
)
from dialogue_kit.corpora.goals import MAX_GOALS, goal_about, name_of
from dialogue_kit.corpora.lines import located
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.records import Background, Dialogue, Goal
from dialogue_kit.runs import Run
from dialogue_kit.text import unsegment
from dialogue_kit.yaml_files import read_texts

# Every command imports this module, so the planner's word lists wait until a YAML file is read.
if TYPE_CHECKING:
    from ernie_gen_rec.planning.catalogue import Catalogue

MAX_SCENARIO_BYTES = 1_000_000
_KEYS = ("goals", "knowledge", "profile", "situation", "opens")


class Scenario(NamedTuple):
    background: Background
    bot_opens: bool
    # What the corpus's user said first, where the user opens. A chat offers it as an example.
    first_words: str = ""
    # The corpus's reply to that, by which self-play judges the bot's. No model reads it.
    first_answer: str = ""


def read_scenarios(path: Path, run: Path | None = None) -> Iterator[Scenario]:
    """With a run, a YAML file may have only the goal types that the run knows."""
    if path.suffix.lower() in (".yaml", ".yml"):
        yield _read_yaml(path, run)
    else:
        yield from map(_from_dialogue, read_dialogues(path))


def read_scenario(path: Path, number: int = 1, run: Path | None = None) -> Scenario:
    """A file's scenario, counted from 1."""
    count = 0
    for count, scenario in enumerate(read_scenarios(path, run), 1):
        if count == number:
            return scenario
    raise InputError(f"{path}: has no dialogue {number}; choose from 1 to {count}")


def _from_dialogue(dialogue: Dialogue) -> Scenario:
    if not dialogue.turns or dialogue.turns[0].is_bot:
        return Scenario(dialogue.background, bot_opens=True)
    return Scenario(dialogue.background, False, *(unsegment(t.text) for t in dialogue.turns[:2]))


def _read_yaml(path: Path, run: Path | None) -> Scenario:
    from ernie_gen_rec.planning.catalogue import Catalogue
    from ernie_gen_rec.planning.language import Role

    values, lines = read_texts(path, MAX_SCENARIO_BYTES)
    with located(path, 1):
        record = as_record(values, "a scenario")
    parts: dict[str, Any] = {}
    readers = {
        "goals": lambda: _goals(record.get("goals")),
        "knowledge": lambda: knowledge_of(record),
        "profile": lambda: as_profile(record.get("profile", {}), "'profile'"),
        "situation": lambda: situation_of(record),
    }
    for key in dict.fromkeys((*record, *readers)):
        with located(path, lines.get(key, 1)):
            check_keys({key: record.get(key, "")}, _KEYS, "a scenario")
            if key in readers:
                parts[key] = readers[key]()
    background = Background(**parts)
    catalogue, known = Catalogue(background), _known_types(run) if run else []
    domain, goals = catalogue.domain, background.goals
    with located(path, lines["goals"]):
        _check_goals(catalogue, known)
    # A goodbye closes every plan.
    if domain.role(goals[-1]) != Role.GOODBYE:
        background = replace(background, goals=(*goals, domain.goal(Role.GOODBYE)))
    with located(path, lines.get("opens", 1)):
        usual = "bot" if domain.role(goals[0]) == Role.GREET else "user"
        opens = as_text(record.get("opens", usual), "'opens'").lower()
        if opens not in ("bot", "user"):
            raise InputError("'opens' must be bot or user")
    return Scenario(background, opens == "bot")


def _known_types(run: Path) -> list[str]:
    """Those of its corpus. A folder that is no run is reported when it is opened."""
    labels = Run(run).labels
    return read_json(labels)["types"] if labels.exists() else []


def _check_goals(catalogue: "Catalogue", known: list[str]) -> None:
    """known: the run's types, if it has any. DuRecDial's need no training."""
    domain = catalogue.domain
    for number, goal in enumerate(catalogue.goals, 1):
        name = f"'goals' item {number}"
        if known and goal.type not in (*known, *domain.language.types):
            raise InputError(f"{name} has the type {goal.type!r}; choose from {', '.join(known)}")
        if domain.kind(goal) and not goal.topic:
            raise InputError(f"{name} needs a topic, as in `{goal.type}: NAME`")
    if target := catalogue.target:
        name = name_of(target)
        if domain.is_news(target) and not catalogue.news(name):
            raise InputError(
                f"the knowledge needs a fact [{name}, {domain.kind(target)}, ...] to tell"
            )
        if not any(name in fact for fact in catalogue.facts):
            raise InputError(f"the target {name!r} is in none of the knowledge's facts")


def _goals(value: Any) -> tuple[Goal, ...]:
    """Each is `type` or `type: topic`."""
    goals = []
    for number, item in enumerate(as_list(value, "'goals'", MAX_GOALS), 1):
        name = f"'goals' item {number}"
        if isinstance(item, dict) and {key.lower() for key in item} <= {"type", "topic"}:
            fields = as_record(item, name)
            kind, topic = fields.get("type"), fields.get("topic", "")
        elif isinstance(item, dict) and len(item) == 1:
            [(kind, topic)] = item.items()
        elif isinstance(item, str):
            # YAML takes a full-width colon, or one with no space after it, for plain text.
            kind, _, topic = item.replace("：", ":", 1).partition(":")
        else:
            raise InputError(f"{name} must read `type` or `type: topic`")
        kind = unsegment(as_filled_text(kind, f"the type of {name}"))
        topic = unsegment(as_text(topic or "", f"the topic of {name}")).strip("《》『』")
        goals.append(goal_about(kind, [topic]))
        if topic and not goals[-1].topic:
            raise InputError(f"{name} takes no topic; put it in 'situation'")
    if not goals:
        raise InputError("'goals' is empty")
    return tuple(goals)
