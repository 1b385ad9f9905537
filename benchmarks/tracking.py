"""Topic switches and the tracked entity, on KdConv's labelled dialogues.

    python benchmarks/tracking.py RUN DIALOGUES --graph G --out FILE

The dialogues are replayed with their own bot turns. Labels only score, with one exception: the
topic-switch judges are told the entity that was in use before each utterance.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.files import write_json
from dialogue_kit.metrics.bootstrap import interval
from dialogue_kit.metrics.protocols import pooled_f1
from dialogue_kit.questions.language import SLOT
from pk_chat.chat.templates import SHORT_VALUE
from pk_chat.dataset import entity_changes
from pk_chat.graph import open_graph


def switch_scores(dialogues, tracker, transformer):
    finder, judge = tracker.finder, tracker.judge
    names = "chat", "judge", "transformer_alone", "names_in_utterance", "names_in_last_two_turns"
    counts = {name: [] for name in names}
    for dialogue in dialogues:
        rows = {name: np.zeros(3, int) for name in counts}
        for at, entity, switches in entity_changes(dialogue.turns):
            history, text = dialogue.turns[:at], dialogue.turns[at].text
            node = finder.linker.exact(entity)[0]
            facts = tracker.query(history, node, text)
            named = [
                any(one.nodes[0].name != entity for one in finder.linker.mentions(turn.text))
                for turn in dialogue.turns[at - 1 : at + 1]
            ]
            judged = [one(history, facts, text) >= 0.5 for one in (judge, transformer)]
            guesses = (
                tracker.follow(history, node, text).node != node,
                *judged,
                named[-1],
                any(named),
            )
            for name, guess in zip(counts, guesses, strict=True):
                rows[name] += guess and switches, guess, switches
        for name, row in rows.items():
            counts[name].append(row)
    scores = {"utterances": sum(len(list(entity_changes(one.turns))) for one in dialogues)}
    for name, rows in counts.items():
        right, guessed, real = np.array(rows).T
        pairs = np.column_stack([2 * right, guessed + real])
        scores["switches"] = int(real.sum())
        scores[name] = {
            "precision": right.sum() / max(guessed.sum(), 1),
            "recall": right.sum() / real.sum(),
            "f1": pooled_f1(pairs),
            "f1_interval": interval(pairs),
        }
    return scores


def predicate_scores(dialogues, finder, scorer):
    """People's own questions, answered by one short fact: is its predicate the one picked?"""
    marks = []
    for dialogue in dialogues:
        for question, reply in itertools.pairwise(dialogue.turns):
            asked = question.text.endswith(("?", "？")) and len(reply.facts) == 1
            if asked and len(reply.facts[0].object) <= SHORT_VALUE:
                entity, predicate, _ = reply.facts[0]
                known = {fact.predicate for fact in finder.facts(finder.linker.exact(entity)[0])}
                picked = scorer.choose(question.text.replace(entity, SLOT), sorted(known))
                marks.append((picked == [predicate], predicate in picked))
    alone, among = np.mean(marks, axis=0)
    return {"alone": alone, "among_those_picked": among, "questions": len(marks)}


def tracked_share(dialogues, entities_of):
    """Of the bot's turns that use knowledge, the share that use the entity tracked until then."""
    pairs = np.zeros((len(dialogues), 2), int)
    for row, dialogue in zip(pairs, dialogues, strict=True):
        for turn, entity in zip(dialogue.turns, entities_of(dialogue.turns), strict=True):
            if turn.is_bot and turn.facts:
                row += any(fact.subject == entity for fact in turn.facts), 1
    return {
        "share": pooled_f1(pairs),
        "interval": interval(pairs),
        "turns": int(pairs[:, 1].sum()),
    }


def with_tracker(tracker):
    def entities(turns):
        node = None
        for at, turn in enumerate(turns):
            yield node and node.name
            if not turn.is_bot:
                node = tracker.follow(turns[:at], node, turn.text).node

    return entities


def with_last(find):
    """Keep the last entity that `find` gave for any turn, the bot's too."""

    def entities(turns):
        entity = None
        for turn in turns:
            yield entity
            entity = find(turn.text) or entity

    return entities


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("dialogues", type=Path)
    parser.add_argument("--graph", required=True)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    runtime.start()
    from pk_chat.chat.tracking import EntityTracker
    from pk_chat.conversation import Conversation
    from pk_chat.responder import Responder

    dialogues = list(read_dialogues(given.dialogues))
    with open_graph(given.graph) as store:
        conversation = Conversation.load(given.run, store)
        tracker, transformer = conversation.tracker, Responder(conversation.responder.model)
        finder = tracker.finder

        def last_name(text):
            return next((one.nodes[0].name for one in finder.linker.mentions(text)[::-1]), None)

        def by_method(name):
            def find(text):
                linked = filter(None, map(finder.linker.link, finder.methods[name](text)))
                return next((nodes[0].name for nodes in linked), None)

            return find

        followers = {"chat": with_tracker(tracker), "last_name": with_last(last_name)}
        followers["chat_without_judge"] = with_tracker(
            EntityTracker(finder, tracker.paths, lambda *_: 0)
        )
        followers |= {name: with_last(by_method(name)) for name in finder.methods}
        result = {
            "dialogues": given.dialogues.name,
            "topic_switch": switch_scores(dialogues, tracker, transformer.switch_probability),
            "asked_predicate": predicate_scores(dialogues, finder, tracker.paths.scorer),
            "tracked_entity": {
                name: tracked_share(dialogues, one) for name, one in followers.items()
            },
        }
    write_json(given.out, result)
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
