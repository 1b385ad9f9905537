"""How often the graph chat answers public questions rightly, and how often it gives a wrong fact.

    python benchmarks/answers.py RUN QUESTIONS --graph G --part dev|test --out FILE [key=value...]

Each line of QUESTIONS has a set, a question, its entity, and the gold predicates and answers, which
only score. Each question opens a conversation, through the function behind `pk-chat chat --json`.
A reply is right if it holds a gold answer and shows only gold predicates; where the graph has no
answer, if it shows no fact.
"""

import argparse
import contextlib
import io
import json
import zlib
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

from dialogue_kit import runtime
from dialogue_kit.console import print_result, say
from dialogue_kit.files import read_lines, write_json
from pk_chat.graph import open_graph


def part_of(question):
    """Half of the entities are for development, and the other half for the test."""
    return "test" if zlib.crc32(question["entity"].encode()) % 2 else "dev"


def is_right(question, answer):
    if not question["answers"]:
        return not answer["triples"]
    shown = {predicate for _, predicate, _ in answer["triples"]}
    has_answer = any(gold in answer["reply"] for gold in question["answers"])
    return has_answer and shown <= set(question["predicates"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--graph", required=True)
    parser.add_argument("--part", choices=("dev", "test"), required=True)
    parser.add_argument("--mistakes", action="store_true", help="also show each wrong reply")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_intermixed_args()
    runtime.start()
    from dialogue_kit.nn.sentence_encoder import find_encoder
    from pk_chat.chat.frontends import chat_in_terminal
    from pk_chat.conversation import Conversation, Memory

    questions = [json.loads(line) for _, line in read_lines(given.questions)]
    marks = defaultdict(list)
    with open_graph(given.graph) as store:
        blank = Conversation.load(given.run, store, given.settings)
        for question in (one for one in questions if part_of(one) == given.part):
            typed, printed = io.StringIO(question["question"]), io.StringIO()
            with patch("sys.stdin", typed), contextlib.redirect_stdout(printed):
                chat_in_terminal(blank.resume([], Memory()), as_json=True)
            answer = json.loads(printed.getvalue())
            right = is_right(question, answer)
            marks[question["set"] if question["answers"] else "absent_declined"].append(right)
            marks["wrong_fact"].append(bool(answer["triples"]) and not right)
            marks["generated"].append(answer["generated"])
            if given.mistakes and not right:
                say(f"{question['question']} {question['predicates']} -> {answer['reply']}")
    result = {"questions": given.questions.name, "part": given.part}
    result["encoder"] = find_encoder() is not None
    for name, own in sorted(marks.items()):
        result[name] = {"share": sum(own) / len(own), "of": len(own)}
    write_json(given.out, result)
    print_result(result, as_json=True)


if __name__ == "__main__":
    main()
