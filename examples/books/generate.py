"""Write dialogues that recommend books, in the plain form, with a goal on each turn that opens one.

    python examples/books/generate.py FOLDER

The phrases in phrases.yaml are model-written, and every book and person is invented.
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import yaml

from dialogue_kit.files import write_text

PHRASES = yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_text(encoding="utf-8"))
SPLITS = {"train": 50, "dev": 5}
PREDICATES = ("author", "genre", "summary", "rating", "price")


def invent_books(random: Random) -> Iterator[dict[str, str]]:
    """No title comes twice, so that a model must read it from the knowledge."""
    titles = list(itertools.product(*PHRASES["titles"]))
    random.shuffle(titles)
    for words in titles:
        values = {name: " ".join(map(random.choice, PHRASES[name])) for name in PREDICATES[:3]}
        numbers = {
            "rating": f"{random.uniform(3.8, 4.9):.1f}",
            "price": f"${random.randint(8, 30)}",
        }
        yield {"title": " ".join(words)} | values | numbers


def write_dialogue(books: list[dict[str, str]], random: Random) -> dict[str, Any]:
    """The bot greets and offers a book. In some, the user wants another, or asks about it."""
    offered = books[: random.choice([1, 1, 2])]
    name, turns = random.choice(PHRASES["author"][0]), []

    def exchange(bot: str, user: str, book: dict[str, str], **label: int) -> None:
        for role, act, extra in (("bot", bot, label), ("user", user, {})):
            text = random.choice(PHRASES["turns"][act]).format(name=name, **book)
            turns.append({"role": role, "text": text, **extra})

    exchange("greeting", "greeted", {}, goal=1)
    for book in offered:
        asked = random.sample(PREDICATES, random.randint(0, 2))
        offer = "offer" if book is offered[0] else "another"
        if book is offered[-1]:
            said = [offer, *(f"tell {one}" for one in asked)]
            heard = [*(f"ask {one}" for one in asked), "accept"]
        else:
            said, heard = [offer], ["refuse"]
        for bot, user in zip(said, heard, strict=True):
            exchange(bot, user, book, **({"goal": 2} if bot == "offer" else {}))
    exchange("wish", "leave", {})
    turns[-1]["goal"] = 3
    turns.append({"role": "bot", "text": random.choice(PHRASES["turns"]["goodbye"])})
    titles = [book["title"] for book in offered]
    goal = {"type": "book recommendation", "topic": titles[-1], "entities": titles}
    facts = [[book["title"], one, book[one]] for book in books for one in PREDICATES]
    random.shuffle(facts)
    return {
        "goals": ["greeting", goal, "goodbye"],
        "profile": {"name": name},
        "knowledge": facts,
        "turns": turns,
    }


def main(folder: Path) -> None:
    random = Random(0)
    books = invent_books(random)
    for split, count in SPLITS.items():
        path = folder / f"{split}.jsonl"
        records = (write_dialogue(list(itertools.islice(books, 3)), random) for _ in range(count))
        text = "".join(json.dumps(record) + "\n" for record in records)
        if path.exists() and path.read_text(encoding="utf-8") != text:
            raise SystemExit(f"{path} holds something else; choose another folder")
        write_text(path, text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
