"""How often a chat links the right entity and gives the exact value, and how fast.

    python benchmarks/answers.py RUN --graph G --language zh|en --strangers OTHER_GRAPH \\
        [--trained-on FILE...] --out FILE

One long conversation visits each entity: a question that names it, a follow-up, a question about a
fact that it lacks, a remark, and a question about an entity of the other graph. The phrasings are
questions.json's. --trained-on names the run's corpora, to score entities outside them apart.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np

from dialogue_kit import runtime
from dialogue_kit.console import print_result
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.files import read_json, write_json
from dialogue_kit.records import Turn
from dialogue_kit.text import has_han
from pk_chat.chat.questions import SHORT_VALUE
from pk_chat.graph import Linker, open_graph
from pk_chat.postprocessing import squeeze

REMARKS = (["Thanks!", "That is interesting."], ["谢谢！", "听着挺有意思的。"])


def holds(reply, values):
    """Letter for letter, but for a full stop that ends the value."""
    return any(value.rstrip("。.") in reply for value in values)


class Interview:
    def __init__(self, conversation, phrasings, strangers):
        self.conversation, self.phrasings, self.strangers = conversation, phrasings, strangers
        self.random = Random(0)
        self.marks, self.seconds, self.mistakes = defaultdict(list), [], []

    def visit(self, name, facts, is_new):
        values = defaultdict(list)
        for fact in facts:
            values[fact.predicate].append(" ".join(fact.object.split()))
        short = [p for p in values if p in self.phrasings and len(values[p][0]) <= SHORT_VALUE]
        if not short:
            return
        self.random.shuffle(short)
        for kind, predicate in zip(("named", "follow_up"), short, strict=False):
            question, answer = self.ask(kind, predicate, name)
            right = {
                "entity": answer.entity == name,
                "value": holds(answer.reply, values[predicate]),
            }
            self.note(question, answer, {f"{kind}_{what}": mark for what, mark in right.items()})
            if kind == "named":
                self.marks["named_reply_is_the_models"].append(answer.generated)
                self.marks["named_triples"].append(len(answer.triples))
                history = [Turn(question, is_bot=False)]
                (alone, *_) = self.conversation.responder.candidates(
                    history, tuple(facts), 100, samples=8
                )
                squeezed_values = map(squeeze, values[predicate])
                self.marks["model_alone_value"].append(holds(squeeze(alone), squeezed_values))
                for what, mark in right.items() if is_new else ():
                    self.marks[f"named_{what}_of_entities_not_trained_on"].append(mark)
        if lacking := [predicate for predicate in self.phrasings if predicate not in values]:
            question, answer = self.ask("named", self.random.choice(lacking), name)
            refused = answer.entity == name and not answer.triples
            self.note(question, answer, {"missing_fact_refused": refused})
        self.answer(self.random.choice(REMARKS[has_han(question)]))
        if self.random.random() < 0.5:
            question, answer = self.ask("named", short[0], self.random.choice(self.strangers))
            self.note(question, answer, {"missing_entity_refused": answer.entity is None})

    def ask(self, kind, predicate, name):
        question = self.random.choice(self.phrasings[predicate][kind]).replace("{name}", name)
        return question, self.answer(question)

    def answer(self, utterance):
        start = time.perf_counter()
        answer = self.conversation.answer(utterance)
        self.seconds.append(time.perf_counter() - start)
        return answer

    def note(self, question, answer, marks):
        for name, mark in marks.items():
            self.marks[name].append(mark)
        if not all(marks.values()):
            self.mistakes.append(f"{'+'.join(marks)}: {question} -> {answer.reply}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--graph", required=True)
    parser.add_argument("--language", choices=("zh", "en"), required=True)
    parser.add_argument("--strangers", required=True)
    parser.add_argument("--trained-on", type=Path, nargs="*", default=[])
    parser.add_argument(
        "--questions", type=Path, default=Path(__file__).with_name("questions.json")
    )
    parser.add_argument("--entities", type=int, default=300)
    parser.add_argument("--mistakes", action="store_true", help="also print each wrong answer")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    runtime.start()
    from pk_chat.conversation import Conversation

    dialogues = (one for path in given.trained_on for one in read_dialogues(path))
    trained = {squeeze(fact.subject) for one in dialogues for fact in one.background.knowledge}
    with open_graph(given.graph) as store, open_graph(given.strangers) as other:
        linker = Linker(store)
        strangers = [node.name for node in other.entities(1000) if not linker.exact(node.name)]
        phrasings = read_json(given.questions)[given.language]
        interview = Interview(Conversation.load(given.run, store), phrasings, strangers)
        for node in list(store.entities(given.entities)):
            # A name that several nodes share has no one right answer.
            if len(linker.exact(node.name)) == 1:
                is_new = bool(trained) and squeeze(node.name) not in trained
                interview.visit(node.name, store.facts(node, per_predicate=3), is_new)
    result = {
        name: {"mean": float(np.mean(marks)), "of": len(marks)}
        for name, marks in sorted(interview.marks.items())
    }
    quantiles = np.quantile(interview.seconds, [0.5, 0.95, 1]).round(3).tolist()
    result["seconds"] = dict(zip(("median", "p95", "longest"), quantiles, strict=True))
    result["cpu"], result["threads"] = runtime.cpu_info().get("model name"), runtime.thread_count()
    write_json(given.out, result)
    if given.mistakes:
        print(*interview.mistakes, sep="\n")
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
