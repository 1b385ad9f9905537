"""Both packages' toy models behind the server."""

import io
import json
import os
import random
import shutil
import signal
import socket
import threading
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import openai
import pytest
from run_formats import with_tensors
from serving_tools import EXAMPLES, PATIENCE, encoded, messages_of, rest_of, serving

import ernie_gen_rec.chat
import ernie_gen_rec.cli
import pk_chat.chat.frontends
import pk_chat.cli
from dialogue_kit.records import Background, Turn
from dialogue_kit.serving.server import Server
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.scenarios import read_scenarios
from pk_chat.conversation import Conversation, Memory
from pk_chat.graph import open_graph
from pk_chat.graph.importing import import_file

SCENARIO = EXAMPLES / "scenario.yaml"
QUESTIONS = [
    "How much is a ticket for  Heron Point\tLighthouse?",
    "And Saltmere Maritime Museum?",
    "What is its address?",
    "Thanks!",
    "What about Tidewater Aquarium?",
    "Where is the Eiffel Tower?",
    "And its phone number?",
    "Heron Point Lighthouse",
    "I like towers.",
]


def toy_run(package, factory):
    folder = factory.mktemp(package) / "run"
    shutil.copytree(Path(__file__).parents[1] / package / "format_1", folder)
    for described in folder.rglob("tensors.json"):
        with_tensors(described.parent)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {name: toy_run(name, tmp_path_factory) for name in ("recommender", "chat")}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    hub = "".join(f"Grand Bazaar,shop,Stall {number}\n" for number in range(500))
    (folder / "graph.csv").write_text((EXAMPLES / "landmarks.csv").read_text() + hub)
    import_file(folder / "graph.csv", str(folder / "graph.db"), language="en")
    return str(folder / "graph.db")


@pytest.fixture(scope="module")
def blank(runs, graph):
    with open_graph(graph) as store:
        yield Conversation.load(runs["chat"], store)


@pytest.fixture(scope="module")
def clients(runs, blank):
    responder = Responder.load(runs["recommender"])
    with (
        serving(ernie_gen_rec.chat.service_of(responder, read_scenarios(SCENARIO))) as first,
        serving(pk_chat.chat.frontends.service_of(blank.responder, blank)) as second,
    ):
        yield {"recommender": first, "chat": second}


def run(package, *arguments):
    module = pk_chat.cli if package == "chat" else ernie_gen_rec.cli
    module.main([str(argument) for argument in arguments])


def finished(steps):
    """The result, and how many steps it took."""
    count, results = 1, None
    while True:
        try:
            job = steps.send(results)
        except StopIteration as end:
            return end.value, count
        results = job and list(job.run(job.items))
        count += not job


@pytest.mark.parametrize("package", ["recommender", "chat"])
def test_the_openai_client_has_the_terminals_conversation(
    package, runs, graph, clients, monkeypatch, capsys
):
    lines = QUESTIONS if package == "chat" else ["想看电影", "谁拍的？", "好的"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    source = ["--graph", graph] if package == "chat" else [SCENARIO]
    run(package, "chat", runs[package], *source, "--json")
    terminal = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len({answer["reply"] for answer in terminal}) > 1

    api = openai.OpenAI(base_url=f"{clients[package].url}/v1", api_key="none", max_retries=0)
    [model] = api.models.list()
    messages = [{"role": "system", "content": "Be brief."}]
    asked = {"model": api.models.retrieve(model.id).id, "messages": messages, "temperature": 0.7}
    if opening := terminal[0].get("opening"):
        messages.append(api.chat.completions.create(**asked).choices[0].message)
        assert messages[-1].content == opening
    for line, expected in zip(lines, terminal, strict=True):
        messages.append({"role": "user", "content": [{"type": "text", "text": line}]})
        whole = api.chat.completions.create(**asked)
        with api.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
            streamed = stream.get_final_completion()
        for completion in (whole, streamed):
            assert completion.choices[0].message.content == expected["reply"]
            assert completion.choices[0].finish_reason == "stop"
        assert streamed.usage == whole.usage and whole.usage.prompt_tokens > 0
        messages.append(whole.choices[0].message)


@pytest.mark.parametrize("package", ["recommender", "chat"])
def test_samples_get_the_replies_of_predict(package, runs, clients, tmp_path):
    corpus = runs[package] / "dialogues.jsonl"
    run(package, "predict", runs[package], corpus, "--out", tmp_path / "replies")
    found = clients[package].post("/replies", content=corpus.read_bytes()).json()["replies"]
    assert found == (tmp_path / "replies").read_text().splitlines()


def test_sixteen_clients_get_what_they_get_alone_beside_bad_ones(clients):
    generator, barrier = random.Random(0), threading.Barrier(20)
    client = clients["recommender"]
    words = ["".join(generator.choices("阳台养什么青石馆晚上纸船渡", k=6)) for _ in range(16)]

    def talk(number):
        texts = [QUESTIONS[number // 4], QUESTIONS[6]] if number % 4 == 3 else [words[number]] * 2
        history = []
        for text in texts:
            history.append(text)
            if number % 4 == 0:
                history += client.replies({"history": history})
            elif number % 4 == 1:
                history.append(client.over_tcp(encoded({"history": history})))
            else:
                asked = clients["chat"] if number % 4 == 3 else client
                answer = asked.post("/chat", json={"messages": messages_of(history)})
                history.append(answer.json()["reply"])
        return history

    nuisances = [
        lambda: client.post("/replies", content=b"{nonsense").status_code,
        lambda: client.post("/replies", content=b" " * 4_000_001).status_code,
        lambda: client.begin(*words).close(),
        lambda: rest_of(client.begin("a" * 9999, tcp=True)),
    ]

    def together(number):
        barrier.wait()
        return talk(number) if number < 16 else nuisances[number - 16]()

    with client.connect() as stalled, ThreadPoolExecutor(20) as threads:
        stalled.sendall(b"POST /rep")
        crowded = list(threads.map(together, range(20)))
    alone = list(map(talk, range(16)))
    assert crowded == [*alone, 400, 413, None, ""]
    assert len({history[1] for history in alone}) > 8


@pytest.mark.parametrize("mode", ["checked", "paper"])
def test_graph_chats_are_written_together_as_they_are_alone(mode, runs, blank, monkeypatch):
    # Every candidate is compared, since a toy model's seldom pass the checks.
    blank = Conversation.load(runs["chat"], blank.store, [f"chat.mode={mode}"])
    rank, batches, hold = blank.responder._rank, [], threading.Event()

    def recording(prompts):
        assert hold.wait(PATIENCE)
        ranked = rank(prompts)
        batches.append({one.history: texts for one, texts in zip(prompts, ranked, strict=True)})
        return ranked

    monkeypatch.setattr(blank.responder, "_rank", recording)
    names = ["Heron Point Lighthouse", "Saltmere Maritime Museum", "Tidewater Aquarium"]
    questions = [f"What is the {one} of {name}?" for name in names for one in ("address", "ticket")]
    with serving(pk_chat.chat.frontends.service_of(blank.responder, blank)) as client:

        def ask(question):
            return client.post("/chat", json={"messages": messages_of([question])}).json()["reply"]

        with ThreadPoolExecutor(len(questions)) as threads:
            replies = threads.map(ask, questions)
            client.wait_for_queue(len(questions))
            hold.set()
            together = list(replies)
        crowded, largest = ChainMap(*batches), max(map(len, batches))
        batches.clear()
        assert together == [blank.resume([], Memory()).answer(one).reply for one in questions]
    assert largest > 1 and crowded == ChainMap(*batches)


def test_a_rebuilt_conversation_is_the_one_that_was_held(blank, monkeypatch):
    monkeypatch.setattr(pk_chat.chat.frontends, "_REMEMBERED_HISTORIES", 3)
    generator, warm = random.Random(0), pk_chat.chat.frontends.GraphChats(blank)
    held, history = blank.resume([], Memory()), []
    for number, line in enumerate([*QUESTIONS, *generator.choices(QUESTIONS, k=10)], 1):
        history.append(Turn(line, is_bot=False))
        expected = held.answer(line)
        reply, steps = finished(warm.converse(history))
        assert (reply.text, reply.facts, steps) == (expected.reply, expected.triples, 1)
        if number in (2, 5, 7, 19):
            assert finished(pk_chat.chat.frontends.GraphChats(blank).converse(history)) == (
                reply,
                number,
            )
        history.append(Turn(expected.reply, is_bot=True))
    assert len(warm._memories) == 3

    # Thanks get a set phrase, so any call would be for an earlier reply.
    monkeypatch.setattr(blank.responder, "candidates_of", None)
    finished(
        pk_chat.chat.frontends.GraphChats(blank).converse([*history[:6], Turn("Thanks!", False)])
    )


def test_the_graph_answers_its_own_example_questions(clients):
    overview = clients["chat"].get("/scenarios/1").json()["overview"]
    assert overview["facts"] > 500 > overview["entities"] > 1 and not overview["is_partial"]
    assert "address" in overview["predicates"] and len(overview["questions"]) == 3
    for question in overview["questions"]:
        answer = clients["chat"].post("/chat", json={"messages": messages_of([question])}).json()
        assert answer["facts"] and answer["graph"]["entity"] in question


@pytest.mark.parametrize(("text", "intent"), [("who built it?", "question"), ("bye", "leave")])
def test_every_model_gives_the_intent_of_the_last_turn(clients, text, intent):
    for client in clients.values():
        answer = client.post("/chat", json={"messages": messages_of([text])}).json()
        assert answer["intent"] == intent


def test_a_hubs_neighbourhood_is_bounded(clients):
    answer = clients["chat"].post("/chat", json={"messages": messages_of(["Grand Bazaar"])}).json()
    graph = answer["graph"]
    assert (graph["entity"], len(graph["edges"]), graph["more"]) == ("Grand Bazaar", 8, 492)
    assert all(answer["facts"][edge["fact"]][2] == edge["object"] for edge in graph["edges"])


@pytest.mark.parametrize(
    ("package", "options", "stop"),
    [
        ("recommender", ["decoding.beams=1", "--tcp-port", 0], signal.SIGINT),
        ("recommender", ["--host", "localhost", SCENARIO], signal.SIGTERM),
        ("chat", [], signal.SIGINT),
        ("chat", ["--graph"], signal.SIGINT),
    ],
)
def test_the_command_serves_until_a_signal(
    package, options, stop, runs, graph, monkeypatch, capsys
):
    announce, answers = Server._announce, []

    def visit(url):
        try:
            body = {"messages": messages_of(["Heron Point Lighthouse"])}
            answers.append(httpx.post(f"{url}/chat", json=body, timeout=60, trust_env=False).json())
        finally:
            os.kill(os.getpid(), stop)

    def announce_and_visit(server):
        announce(server)
        assert f"chat page:   {server.url}/\n" in capsys.readouterr().err
        threading.Thread(target=visit, args=[server.url]).start()

    monkeypatch.setattr(Server, "_announce", announce_and_visit)
    # A job that a script starts in the background inherits an ignored Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    source = [graph] * ("--graph" in options)
    run(package, "serve", runs[package], *options, *source, "--port", 0)
    signal.signal(signal.SIGINT, before)
    [answer] = answers
    assert "reply" in answer and capsys.readouterr() == ("", "")
    assert bool(answer.get("graph")) == bool(source)
    assert ("雾港来信" in str(answer.get("goals"))) == (SCENARIO in options)


def test_a_busy_port_is_one_error(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        port = taken.getsockname()[1]
        run("recommender", "serve", "no-run-is-opened", "--port", 0, "--tcp-port", port)
    error = capsys.readouterr().err
    assert error == f"error: port {port} is in use; choose another with --tcp-port\n"


def test_a_scenario_in_the_request_takes_the_graphs_place(blank, clients):
    body = {"messages": messages_of(["云塔门票"]), "scenario": {"situation": "河边"}}
    answer = clients["chat"].post("/chat", json=body).json()
    expected = blank.responder.reply(Background(situation="河边"), [Turn("云塔门票", False)])
    assert answer["reply"] == expected and "graph" not in answer


def test_the_papers_mode_is_served_with_the_models_own_words(runs, blank):
    paper = Conversation.load(runs["chat"], blank.store, ["chat.mode=paper"])
    assert type(paper) is Conversation and paper.responder.classifier is None
    history = [Turn("Heron Point Lighthouse", False), Turn("Yes.", True), Turn("Thanks!", False)]
    reply, _ = finished(pk_chat.chat.frontends.GraphChats(paper).converse(history))
    for turn in history[:2]:
        paper.recall(turn)
    answer = paper.answer("Thanks!")
    assert answer.generated and reply.text == answer.reply != "You're welcome."
