"""What commands.py times. A workload gives rows of figures for one checkout."""

import csv
import json
import math
import os
import socket
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import httpx
from checkout import Checkout, Figures, command

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.metrics import score
from dialogue_kit.prediction import read_samples

Rows = dict[str, Figures]
Workload = Callable[[Checkout], Rows]
KIT, REC, PK = "dialogue_kit", "ernie_gen_rec", "pk_chat"
PROGRAMS = {KIT: "dialogue-kit", REC: "ernie-gen-rec", PK: "pk-chat"}
CLIENTS = 16
# A cold call, a warm one and a warm one on ten times as much: each input's start and size, in
# units of the small one. They share nothing, so that no cache of texts serves the next.
PARTS = ((0, 1), (1, 1), (2, 10))

TESTS = {
    "duconv": "lic2021/test/duconv_test.txt",
    "durecdial": "lic2021/test/DuRecDial_test.txt",
    "persona": "lic2021/test/Persona_test.json",
}
DIALOGUES, CHATS = "durecdial/train.txt", "ga_dialogue/train.txt"
TRIPLES, MORE_TRIPLES = "kdconv/kb_travel.json", "gakg/GA16K_test.txt"
SAID = {
    REC: ["你好", "最近有点累，没什么心情"],
    PK: ["故宫的门票多少钱？", "那它几点开门？"],
}
# With this model, the figures show the handling of data.
TINY = ["model.layers=1", "model.width=16", "model.heads=1", "training.processes=1"]
TINY += ["decoding.method=beam", "decoding.beams=1", "input.reply_tokens=8"]
ALONE = {
    REC: ["planning.enabled=false"],
    PK: ["keywords.tagger_steps=0", "objective.cue_judge_steps=0", "mixing.corpus_dialogues=0"],
}


class Inputs:
    """Files cut from the corpora. Every checkout gets the same ones."""

    def __init__(self, corpora: Path, folder: Path, scale: float) -> None:
        self.corpora, self.folder, self.scale = corpora, folder, scale

    def size(self, usual: int) -> int:
        return math.ceil(usual * self.scale)

    def cut(self, name: str, usual: int, part: tuple[int, int] = (0, 1)) -> Path:
        """Some lines of a corpus, which starts again if it is too short."""
        start, count = (self.size(usual) * times for times in part)
        lines = cycle((self.corpora / name).read_text(encoding="utf-8").splitlines())
        return self.write(f"{Path(name).stem}-{start}-{count}", islice(lines, start, start + count))

    def write(self, name: str, lines: Iterator[str] | Sequence[str]) -> Path:
        path = self.folder / f"{name}.txt"
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def replies(self, *tests: Path, shift: int = 1) -> Path:
        """Real text that is no run's own: each sample gets another's reference."""
        texts = references(*tests)
        return self.write(f"replies{shift}-{tests[0].stem}", texts[shift:] + texts[:shift])

    def contest(self, sizes: Sequence[int], part: tuple[int, int] = (0, 1)) -> dict[str, Path]:
        pairs = zip(TESTS.items(), sizes, strict=True)
        return {subtask: self.cut(name, size, part) for (subtask, name), size in pairs}

    def many_facts(self, usual: int, part: tuple[int, int]) -> Path:
        """One of DuRecDial's samples, with the facts of many dialogues."""
        sample = json.loads(self.cut(TESTS["durecdial"], 1).read_text().splitlines()[0])
        dialogues = read_dialogues(self.corpora / DIALOGUES)
        known = dict.fromkeys(fact for one in dialogues for fact in one.background.knowledge)
        start, count = (self.size(usual) * times for times in part)
        others = islice(cycle(known), start, start + count)
        sample["knowledge"] = [*sample["knowledge"], *others][:count]
        return self.write(f"facts-{start}", [json.dumps(sample, ensure_ascii=False)])


def references(*tests: Path) -> list[str]:
    return [sample.reference.text for test in tests for sample in read_samples(test)]


def options(files: dict[str, Path]) -> list[object]:
    return [word for subtask, path in files.items() for word in (f"--{subtask}", path)]


def rate_and_f1(seconds: float, replies: Path, *tests: Path) -> Figures:
    texts = replies.read_text(encoding="utf-8").splitlines()
    f1 = score(texts, references(*tests), "lin2021")["f1"]
    return {"samples/s": len(texts) / seconds, "F1": 100 * f1}


def time_growth(checkout: Checkout, step: Callable[[tuple[int, int]], str]) -> Figures:
    (cold, _), (warm, peak), (large, large_peak) = checkout.time_steps(list(map(step, PARTS)))
    return {
        "s at x10": large,
        "s warm": warm,
        "s cold": cold,
        "MiB": peak,
        "MiB at x10": large_peak,
    }


def growth(label: str, step: Callable[[Checkout, tuple[int, int]], str]) -> tuple[str, Workload]:
    return label, lambda checkout: {label: time_growth(checkout, partial(step, checkout))}


def once(label: str, step: Callable[[Checkout], str]) -> tuple[str, Workload]:
    return label, lambda checkout: {label: {"s cold": checkout.time_steps([step(checkout)])[0][0]}}


def prediction(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def predict(checkout: Checkout) -> Rows:
        tests = [inputs.cut(TESTS["durecdial"], 1)]
        tests += [inputs.cut(TESTS["durecdial"], 500), inputs.cut(TESTS["duconv"], 512)]
        outs = [checkout.new_path() for _ in tests]
        (cold, _), *warm = checkout.time_steps(
            [
                command(REC, "predict", checkout.runs[REC], test, "--out", out)
                for test, out in zip(tests, outs, strict=True)
            ]
        )
        rows = {"`predict`, one sample": {"s cold": cold}}
        for name, (seconds, _), out, test in zip(
            ("DuRecDial", "DuConv"), warm, outs[1:], tests[1:], strict=True
        ):
            rows[f"`predict`, {name}"] = rate_and_f1(seconds, out, test)
        return rows

    def submit(checkout: Checkout) -> Rows:
        tests, out = inputs.contest([384, 64, 64]), checkout.new_path()
        step = command(REC, "submit", checkout.runs[REC], *options(tests), "--out", out)
        ((seconds, _),) = checkout.time_steps([step])
        return {"`submit`": rate_and_f1(seconds, out, *tests.values())}

    yield from (("predict", predict), ("submit", submit))


def chat_arguments(inputs: Inputs, checkout: Checkout, package: str) -> list[object]:
    if package == PK:
        return [checkout.runs[PK], "--graph", checkout.graph]
    return [checkout.runs[REC], inputs.cut("durecdial/dev.txt", 10)]


def starts(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def chat(package: str, checkout: Checkout) -> Rows:
        words = chat_arguments(inputs, checkout, package)
        trials = [
            checkout.time_replies(package, words, SAID[package]) for _ in range(inputs.size(3))
        ]
        first, second = map(statistics.median, zip(*trials, strict=True))
        return {f"`{PROGRAMS[package]} chat`": {"s to the first reply": first, "s more": second}}

    def refusals(checkout: Checkout) -> Rows:
        tests, runs, out = inputs.contest([1, 1, 1]), checkout.runs, checkout.new_path()
        test, gone = tests["duconv"], checkout.new_path()
        cases = [
            (REC, "predict", gone, test, "--out", out),
            (REC, "predict", runs[REC], test, "--out", test / "replies"),
            (REC, "evaluate", runs[REC], gone),
            (REC, "chat", runs[REC], test, "decoding.sample=4"),
            (REC, "train", "--recipe", "cpu", "--train", gone, "--dev", test, "--out", out),
            (REC, "submit", gone, *options(tests), "--out", out),
            (PK, "chat", runs[PK], "--graph", gone),
            (PK, "serve", runs[REC], "--port", 0),
            (PK, "train", "--train", test, "--dev", test, "--out", inputs.folder),
            (KIT, "score", gone, test, "--protocol", "lic"),
        ]
        seconds = [checkout.time_refusal(*case) for case in cases]
        figures = {"s at worst": max(seconds), "s median": statistics.median(seconds)}
        return {f"A bad run, corpus, graph, output or setting: {len(cases)} cases": figures}

    yield from ((f"{package} chat", partial(chat, package)) for package in (REC, PK))
    yield "refusals", refusals


def connect(address: str) -> httpx.Client:
    return httpx.Client(base_url=f"http://{address}", timeout=None, trust_env=False)


def clients(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def load(package: str, subtask: str, checkout: Checkout) -> Rows:
        """Each phase has a server of its own, which has seen none of the samples."""
        lines, first = (
            inputs.cut(TESTS[subtask], 3 * CLIENTS, (start, 1)).read_text().splitlines()
            for start in (0, 1)
        )
        rates, replies = [], []
        for count in (1, CLIENTS):
            with (
                checkout.serve(package, checkout.runs[package]) as (address,),
                connect(address) as client,
                ThreadPoolExecutor(count) as threads,
            ):

                def ask(line: str) -> list[str]:
                    return (
                        client.post("/replies", content=line).raise_for_status().json()["replies"]
                    )

                # Until then, a server may be loading its encoder or starting its workers.
                list(threads.map(ask, first[: 3 * count]))
                started = time.monotonic()
                replies.append(list(threads.map(ask, lines)))
                rates.append(len(lines) / (time.monotonic() - started))
        same = 100 * statistics.mean(one == other for one, other in zip(*replies, strict=True))
        figures = {"replies/s": rates[1], "for one client": rates[0], "% the same": same}
        return {f"`{PROGRAMS[package]} serve`, {CLIENTS} clients": figures}

    for package, subtask in ((REC, "durecdial"), (PK, "duconv")):
        yield f"{package} clients", partial(load, package, subtask)


def scaling(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    test, samples = partial(inputs.cut, TESTS["duconv"], 400), f"{inputs.size(400):,} samples"

    def facts(checkout: Checkout, part: tuple[int, int]) -> str:
        sample = inputs.many_facts(500, part)
        return command(REC, "predict", checkout.runs[REC], sample, "--out", checkout.new_path())

    def tiny_model(checkout: Checkout) -> Rows:
        runs = {part: checkout.new_path() for part in PARTS}
        run, dev = runs[PARTS[0]], inputs.cut("duconv/dev.txt", 2)

        def train(part: tuple[int, int]) -> str:
            files = ("--train", inputs.cut(DIALOGUES, 100, part), "--dev", dev, "--out", runs[part])
            settings = (*TINY, *ALONE[REC], "training.steps=1")
            return command(REC, "train", "--recipe", "cpu", *files, *settings)

        def predict(part: tuple[int, int]) -> str:
            few = inputs.cut(TESTS["duconv"], 50, part)
            return command(REC, "predict", run, few, "--out", checkout.new_path())

        def evaluate(part: tuple[int, int]) -> str:
            replies = inputs.replies(test(part))
            return command(REC, "evaluate", run, test(part), "--replies", replies)

        steps = {
            f"`train`, one step, {inputs.size(100):,} dialogues": train,
            f"`predict`, {inputs.size(50):,} samples": predict,
            f"`evaluate`, {samples}": evaluate,
        }
        return {f"{name}, at 1 x 16": time_growth(checkout, step) for name, step in steps.items()}

    def check(_: Checkout, part: tuple[int, int]) -> str:
        tests = inputs.contest([400, 40, 60], part)
        return command(REC, "check", inputs.replies(*tests.values()), *options(tests))

    def score_replies(_: Checkout, part: tuple[int, int]) -> str:
        return command(KIT, "score", inputs.replies(test(part)), test(part), "--protocol", "lic")

    def compare(_: Checkout, part: tuple[int, int]) -> str:
        systems = (inputs.replies(test(part), shift=shift) for shift in (1, 2))
        return command(KIT, "compare", *systems, "--test", test(part))

    yield growth(f"`predict`, a sample with {inputs.size(500):,} facts", facts)
    yield "a tiny model", tiny_model
    yield growth(f"`check`, {inputs.size(500):,} lines", check)
    yield growth(f"`score`, {samples}", score_replies)
    yield growth(f"`compare`, two files of replies to {samples}", compare)
    yield growth(f"`inspect`, {samples}", lambda _, part: command(KIT, "inspect", test(part)))


def other_commands(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def train(package: str, corpus: str, checkout: Checkout, part: tuple[int, int]) -> str:
        files = ("--train", inputs.cut(corpus, 12, part), "--dev", inputs.cut(corpus, 1, (300, 1)))
        budget = (
            f"training.steps={part[1]}",
            "training.batch_size=2",
            "training.evaluations=1",
            *ALONE[package],
        )
        out = checkout.new_path()
        return command(package, "train", "--recipe", "cpu", *files, "--out", out, *budget)

    def demo(package: str, checkout: Checkout) -> str:
        settings = ("training.steps=10", "input.reply_tokens=8", *ALONE[package])
        return command(package, "demo", "--out", checkout.new_path(), *settings)

    def answer(package: str, name: str, checkout: Checkout, part: tuple[int, int]) -> str:
        out = ("--out", checkout.new_path()) if name == "predict" else ()
        return command(package, name, checkout.runs[package], test(2, part), *out)

    def play(checkout: Checkout, part: tuple[int, int]) -> str:
        scenarios = inputs.cut(DIALOGUES, 1, part)
        return command(REC, "selfplay", checkout.runs[REC], scenarios, "decoding.samples=2")

    def retrieve(checkout: Checkout, part: tuple[int, int]) -> str:
        files = ("--train", inputs.cut("duconv/train.txt", 100, part), "--test", test(100, part))
        return command(KIT, "retrieve", *files, "--out", checkout.new_path())

    def export(folder: Path, part: tuple[int, int]) -> str:
        corpus = test(100, part)
        study = ("--criteria", "lin2021", "--samples", inputs.size(100) * part[1], "--raters", 1)
        systems = ("--replies", f"a={inputs.replies(corpus)}")
        return command(KIT, "ratings", "export", corpus, *systems, *study, "--out", folder)

    def ratings(checkout: Checkout) -> Rows:
        folders = {part: checkout.new_path() for part in PARTS}

        def total(part: tuple[int, int]) -> str:
            (sheet,) = folders[part].glob("sheets/*.csv")
            with sheet.open(encoding="utf-8-sig", newline="") as file:
                rows = [[cell or "1" for cell in row] for row in csv.reader(file)]
            with sheet.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
            return command(KIT, "ratings", "total", sheet, "--key", folders[part] / "key.json")

        return {
            "`ratings export`, 100 samples": time_growth(checkout, lambda p: export(folders[p], p)),
            "`ratings total`, 100 samples": time_growth(checkout, total),
        }

    def import_triples(checkout: Checkout, part: tuple[int, int]) -> str:
        triples = inputs.cut(MORE_TRIPLES, 1200, part)
        return command(PK, "graph", "import", triples, "--graph", checkout.new_path())

    def look_up(checkout: Checkout, part: tuple[int, int]) -> str:
        question = SAID[PK][0] * part[1]
        return command(PK, "graph", "lookup", question, "--graph", checkout.graph)

    test = partial(inputs.cut, TESTS["duconv"])
    for package, corpus in ((REC, DIALOGUES), (PK, CHATS)):
        program = PROGRAMS[package]
        yield growth(
            f"`{program} train`, a step of `cpu` on two rows", partial(train, package, corpus)
        )
        yield growth(f"`{program} evaluate`, 2 samples", partial(answer, package, "evaluate"))
        yield once(f"`{program} demo`, ten steps", partial(demo, package))
    yield growth("`pk-chat predict`, 2 samples", partial(answer, PK, "predict"))
    yield growth("`selfplay`, one scenario, with two samples a turn", play)
    yield growth("`graph import`, 1,200 triples", import_triples)
    yield growth("`graph lookup`, a question", look_up)
    yield growth("`retrieve`, 100 dialogues and samples", retrieve)
    yield "ratings", ratings
    yield once("`download`, the list", lambda _: command(KIT, "download"))
    yield once("`doctor`", lambda _: command(KIT, "doctor"))


def time_calls(call: Callable[[int], object], *, grows: bool = True) -> Figures:
    """`call` takes the size of its input."""
    seconds = []
    for size in (1, 1, 10) if grows else (1, 1):
        started = time.monotonic()
        call(size)
        seconds.append(time.monotonic() - started)
    return dict(reversed(list(zip(("s cold", "s warm", "s at x10"), seconds, strict=False))))


def routes(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def visit(package: str, checkout: Checkout) -> Rows:
        words = chat_arguments(inputs, checkout, package)
        if package == REC:
            words += ["--tcp-port", 0]
        samples = cycle(inputs.cut(TESTS["duconv"], 15).read_text().splitlines())
        with checkout.serve(package, *words) as (http, *tcp), connect(http) as client:

            def get(path: str, _: int) -> None:
                client.get(path).raise_for_status()

            def reply(size: int) -> None:
                client.post("/replies", content="\n".join(islice(samples, size))).raise_for_status()

            def chat(path: str, size: int) -> None:
                turns = cycle(zip(("user", "assistant"), SAID[package], strict=True))
                messages = [
                    {"role": who, "content": text} for who, text in islice(turns, 2 * size - 1)
                ]
                client.post(path, json={"messages": messages}).raise_for_status()

            def ask_by_tcp(_: int) -> None:
                with socket.create_connection(tuple(tcp[0].split(":"))) as connection:
                    connection.sendall(next(samples).encode())
                    connection.makefile("rb").read()

            rows = {"POST /replies": time_calls(reply)}
            for path in ("/chat", "/v1/chat/completions"):
                rows[f"POST {path}"] = time_calls(partial(chat, path))
            for path in ("/", "/scenarios?q=a", "/scenarios/1", "/v1/models", "/health"):
                rows[f"GET {path}"] = time_calls(partial(get, path), grows=False)
            if tcp:
                rows["TCP"] = time_calls(ask_by_tcp, grows=False)
        return {f"`{PROGRAMS[package]}`, `{route}`": row for route, row in rows.items()}

    yield from ((f"{package} routes", partial(visit, package)) for package in (REC, PK))


# The manual's examples. `python_calls` sets their variables.
_CALLS = {
    "`read_dialogues`, 40 dialogues": """
from dialogue_kit.corpora import read_dialogues
[sample for dialogue in read_dialogues(file) for sample in dialogue.samples()]
""",
    "`write_corpus`, 60 dialogues": """
from dialogue_kit.synthetic import write_corpus
write_corpus("geoscience", out, dialogues=60 * times, seed=0)
""",
    "`train`, two steps of `demo` on 40 dialogues": """
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.settings import load_recipe
from ernie_gen_rec.train import train
settings = [f"training.steps={2 * times}", "training.evaluations=1", "planning.enabled=false"]
train(load_recipe("demo", settings), Corpora(train=[file], dev=dev), out)
""",
    "`Responder.load` and a `reply`": """
from dialogue_kit.records import Background, Fact, Turn
from ernie_gen_rec.responder import Responder
responder = Responder.load(recommender)
for hour in range(times):
    background = Background(knowledge=(Fact("图书馆", "闭馆时间", f"{12 + hour}:00"),))
    responder.reply(background, [Turn("图书馆开到几点？", is_bot=False)])
""",
    "`Conversation.load` and an `answer`": """
from pk_chat.conversation import Conversation
from pk_chat.graph import open_graph
with open_graph(graph) as store:
    conversation = Conversation.load(chat, store)
    [conversation.answer("故宫的门票多少钱？") for _ in range(times)]
""",
    "`import_file`, 1,200 triples": """
from pk_chat.graph.importing import import_file
import_file(triples, str(out))
""",
    "`Linker.link`, a misspelt name": """
from pk_chat.graph import Linker, open_graph
with open_graph(graph) as store:
    linker = Linker(store)
    [linker.link("故官博物院") for _ in range(times)]
""",
}


def python_calls(inputs: Inputs) -> Iterator[tuple[str, Workload]]:
    def step(source: str, checkout: Checkout, part: tuple[int, int]) -> str:
        paths = {
            "file": inputs.cut(DIALOGUES, 40, part),
            "dev": inputs.cut("durecdial/dev.txt", 1),
            "triples": inputs.cut(MORE_TRIPLES, 1200, part),
            "out": checkout.new_path(),
            "recommender": checkout.runs[REC],
            "chat": checkout.runs[PK],
        }
        lines = [f"{name} = Path({os.fspath(path)!r})" for name, path in paths.items()]
        return "\n".join([*lines, f"graph, times = {str(checkout.graph)!r}, {part[1]}", source])

    yield from (growth(label, partial(step, source)) for label, source in _CALLS.items())


HEADLINE = {"predict": prediction, "start": starts, "clients": clients, "growth": scaling}
REST = {"routes": routes, "commands": other_commands, "python": python_calls}
