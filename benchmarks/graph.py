"""Import generated triples, then time linking a keyword and fetching its edges in both directions.

The import runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import csv
import os
import platform
import random
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from dialogue_kit.console import print_result, run_command, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import write_json
from pk_chat.graph import Linker, Node, Store, open_graph
from pk_chat.graph.importing import import_file
from pk_chat.graph.store import is_server

HUB, HUB_EDGES = "Grand Central Catalogue", 100_000
# Only ever an object, of about one triple in twenty.
OBJECT_HUB = "Public Domain"
FACTS_PER_ENTITY = 10
BLOCK_ENTITIES = 100_000
QUERIES, WARM_UP_QUERIES = 500, 20

SYLLABLES = [c + v + end for c in "bcdfghklmnprstvz" for v in "aeiou" for end in ("", "n", "r")]
HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 2500)]
PREDICATES = [f"property {number}" for number in range(40)]
RELATIONS = [f"relation {number}" for number in range(20)]


class Names:
    """People, institutions, places and paper titles. A number always gives the same name."""

    def __init__(self) -> None:
        rng = random.Random(0)
        self._words = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(50_000)]
        # A few words are very common, so that many names begin or end alike, as real ones do.
        self._weights = list(accumulate(1 / rank for rank in range(10, 10 + len(self._words))))

    def __call__(self, number: int) -> str:
        rng = random.Random(number)
        words = rng.choices(self._words, cum_weights=self._weights, k=rng.randint(6, 14))
        match number % 5:
            case 0:
                return " ".join(words[:2]).title()
            case 1:
                kind = rng.choice(("University of", "Institute of", "National Museum of"))
                return f"{kind} {' '.join(words[:2]).title()}"
            case 2:
                city = rng.choice(("北京", "上海", "广州", "成都", ""))
                kind = rng.choice(("博物馆", "公园", "大学", "古镇", "寺"))
                return city + "".join(rng.choices(HAN, k=rng.randint(2, 4))) + kind
        return rng.choice(("The ", "On the ", "A study of ", "", "")) + " ".join(words)


def generate(triples: int, entities: int, name_of: Names) -> Iterator[tuple[str, str, str]]:
    """Within a block of entities the rows are shuffled, so a subject's facts lie far apart."""
    rng = random.Random(1)
    hub_edges = triples - entities * FACTS_PER_ENTITY
    for number in range(hub_edges):
        yield HUB, RELATIONS[number % 3], f"{name_of(number % entities)} {number}"
    for first in range(0, entities, BLOCK_ENTITIES):
        names = [name_of(number) for number in range(first, min(first + BLOCK_ENTITIES, entities))]
        subjects = names * FACTS_PER_ENTITY
        rng.shuffle(subjects)
        for subject in subjects:
            kind = rng.random()
            if kind < 0.05:
                yield subject, rng.choice(RELATIONS), OBJECT_HUB
            elif kind < 0.5:
                yield subject, rng.choice(RELATIONS), rng.choice(names)
            else:
                yield subject, rng.choice(PREDICATES), f"{rng.random() * 1e6:.2f}"


def timed_import(path: Path, location: str) -> dict[str, Any]:
    started = time.perf_counter()
    counts = import_file(path, location)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        **counts,
        "seconds": round(seconds, 1),
        "triples_per_second": round(counts["read"] / seconds),
        "peak_mib": peak // (2**20 if platform.system() == "Darwin" else 2**10),
    }


def misspell(name: str, rng: random.Random) -> str:
    place = rng.choice([place for place, letter in enumerate(name) if letter != " "])
    return name[:place] + ("q" if name.isascii() else "鑫") + name[place + 1 :]


def link(linker: Linker, kind: str, keyword: str) -> list[Node]:
    if kind == "sentence":
        return [node for each in linker.mentions(keyword, objects=True) for node in each.nodes]
    return linker.near(keyword) if kind == "near" else linker.link(keyword, objects=True)


def fetch(store: Store, node: Node, objects: list[str], *, hops: int) -> None:
    """The facts, every predicate's count, and the edges of the commonest in each direction."""
    store.facts(node, per_predicate=20, objects=objects)
    predicates = sorted(store.predicates(node), key=lambda each: each.count)
    for direction, name in {each.direction: each.name for each in predicates}.items():
        edges = store.edges(node, predicate=name, direction=direction)
        if hops > 1:
            fetch(store, edges[0].node, objects, hops=hops - 1)


def measure_lookups(location: str, entities: int, name_of: Names) -> dict[str, Any]:
    rng = random.Random(2)

    def case(keyword_of: Callable[[str], str], number: int) -> tuple[str, str]:
        return keyword_of(name_of(number)), name_of(number)

    def any_title() -> int:
        return 5 * rng.randrange(entities // 5) + 4

    # Each gives a keyword and the name that it should link to, or "" for none.
    cases: dict[str, Callable[[], tuple[str, str]]] = {
        "exact": lambda: case(str.upper, rng.randrange(entities)),
        "partial": lambda: case(lambda name: " ".join(name.split()[:5]), any_title()),
        "typo": lambda: case(lambda name: misspell(name, rng), rng.randrange(entities)),
        "absent": lambda: (name_of(entities + rng.randrange(entities)) + " annex", ""),
        "hub": lambda: (HUB, HUB),
        "object_hub": lambda: (OBJECT_HUB, OBJECT_HUB),
        "sentence": lambda: case("你知道{}的地址和开放时间吗？".format, rng.randrange(entities)),
    }
    cases["two_hops"] = cases["exact"]
    cases["near"] = lambda: case(lambda name: name[:-2], rng.randrange(entities))
    result = {}
    with open_graph(location) as store:
        linker = Linker(store)
        for kind, next_case in cases.items():
            times, right = [], []
            for _ in range(WARM_UP_QUERIES + QUERIES):
                keyword, expected = next_case()
                objects = [name_of(rng.randrange(entities))]
                started = time.perf_counter()
                nodes = link(linker, kind, keyword)
                if nodes and kind != "near":
                    fetch(store, nodes[0], objects, hops=2 if kind == "two_hops" else 1)
                times.append(1000 * (time.perf_counter() - started))
                right.append((nodes[0].name if nodes else "") == expected)
            percentiles = statistics.quantiles(times[WARM_UP_QUERIES:], n=100)
            result[kind] = {
                "p50_ms": round(percentiles[49], 2),
                "p95_ms": round(percentiles[94], 2),
                "right": round(statistics.fmean(right[WARM_UP_QUERIES:]), 3),
            }
    return result


def hardware() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": os.cpu_count(),
        "memory_gib": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30),
        "python": platform.python_version(),
    }


def run(triples: int, location: str | None) -> dict[str, Any]:
    entities = (triples - min(HUB_EDGES, triples // 2)) // FACTS_PER_ENTITY
    if entities < 5:
        raise InputError("--triples must be 100 or more")
    name_of = Names()
    with tempfile.TemporaryDirectory() as folder:
        path, location = Path(folder) / "triples.csv", location or f"{folder}/graph.db"
        say(f"Generating {triples:,} triples")
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write("subject,predicate,object\n")
            csv.writer(file).writerows(generate(triples, entities, name_of))
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            imported = pool.submit(timed_import, path, location).result()
        return {
            "store": "neo4j" if is_server(location) else "sqlite",
            "hub_edges": triples - entities * FACTS_PER_ENTITY,
            "import": imported,
            "csv_mib": path.stat().st_size // 2**20,
            "store_mib": None if is_server(location) else Path(location).stat().st_size // 2**20,
            "link_and_fetch": measure_lookups(location, entities, name_of),
            "hardware": hardware(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument(
        "--graph",
        help="a new file, or bolt://HOST:PORT of an empty Neo4j, to leave the triples in "
        "(default: a temporary file)",
    )
    parser.add_argument("--out", type=Path, help="also write the result to this JSON file")
    given = parser.parse_args()
    result = run(given.triples, given.graph)
    if given.out:
        write_json(given.out, result)
    print_result(result, as_json=True)


if __name__ == "__main__":
    run_command(main)
