"""What the routes read, and what they refuse."""

import json
import random
import shutil

import openai
import pytest
from serving_tools import EXAMPLES, Echo, encoded, head, messages_of, rest_of, serving

from dialogue_kit.prediction import read_samples
from dialogue_kit.records import Background, Fact
from dialogue_kit.serving import payloads
from dialogue_kit.serving.payloads import Nesting, parse_samples
from dialogue_kit.serving.service import Opening, fingerprint_run

SAMPLE = {
    "goal": [["[1] 寒暄 ( Bot 主动 ) --> ...... --> [3] 电影 推荐 ( 『 纸鸢 』 ) --> [4] 再见"]],
    "user_profile": {"姓名": "林小满"},
    "knowledge": [["纸鸢", "评分", "8.10"]],
    "history": ["[1] 你好", "你好 啊"],
}
HELLO = messages_of(["hello"])


@pytest.fixture(scope="module")
def client():
    facts = [Fact(f"Film {number}", "rating", "8") for number in range(1, 3001)]
    with serving(Echo().service(*(Opening(Background(knowledge=(f,))) for f in facts))) as client:
        yield client


@pytest.mark.parametrize(
    "name", ["requests.jsonl", "dialogues.jsonl", "durecdial.txt", "duconv.txt"]
)
def test_a_body_gives_the_parse_samples_a_file(name):
    text = (EXAMPLES / name).read_text()
    as_list = json.dumps([json.loads(line) for line in text.splitlines()], indent=1)
    for body in (text, as_list, "\ufeff\r\n" + text.replace("\n", "\r\n")):
        assert parse_samples(body.encode()) == list(read_samples(EXAMPLES / name))


def test_live_clients_quirks_change_nothing():
    quirky = {
        "subtrack": "recommend",
        "goal": json.dumps(SAMPLE["goal"]),
        "profile": json.dumps(SAMPLE["user_profile"]),
        "knowlege": SAMPLE["knowledge"],
        "knowledge": [],
        "situation": "",
        "history": SAMPLE["history"],
    }
    [expected] = parse_samples(encoded(SAMPLE))
    assert expected.background.goals[1].topic == "纸鸢"
    assert parse_samples(encoded(quirky)) == [expected]
    assert parse_samples(encoded(SAMPLE | {"goal": SAMPLE["goal"][0][0]})) == [expected]
    for empty in ("", [], {}, None, "[]", "{}", [[]]):
        unused = dict.fromkeys(("goal", "profile", "knowlege"), empty) | {"situation": ""}
        [chat] = parse_samples(encoded({"subtrack": "chitchat", "history": ["你好"], **unused}))
        assert chat.background == Background() and chat.history[0].text == "你好"
    [known] = parse_samples(encoded({"history": [], "user_profile": SAMPLE["user_profile"]}))
    assert known.background.profile == (("姓名", "林小满"),)


def test_a_request_ends_where_its_json_does_however_it_is_cut():
    generator = random.Random(0)
    for _ in range(300):
        texts = ["".join(generator.choices('{}[]"\\好', k=5)) for _ in range(3)]
        body, nesting, at = encoded({texts[0]: [texts[1], {"a": texts[2]}]}), Nesting(), 0
        while at < len(body):
            assert not nesting.has_closed
            nesting.read(body[at : (at := at + generator.randint(1, 4))])
        assert nesting.has_closed


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "no sample"),
        (b'{"history": ["a"]}\n{"history": [', 400, "request:2: not valid JSON"),
        ('{"history": ["你好"]}'.encode("gbk"), 400, "UTF-8"),
        (b'{"history": ["\\ud83d"]}', 400, "half of a character"),
        (b'{"history": ["a"], "\\ud83d": 1}', 400, "unknown key"),
        (b"[" * 100_000, 400, "nested"),
        (encoded({"history": [], "goal": "[" * 100_000}), 400, "nested"),
        (encoded({"history": [], "profile": "{'a': 1}"}), 400, "'profile'"),
        (encoded(SAMPLE | {"knowlege": ["lost"]}), 400, "knowlege"),
        (encoded({"history": ["a" * 2001]}), 400, "2,000 characters"),
        (encoded({"history": ["a"] * 1001}), 400, "1,000 messages"),
        (encoded({"history": ["a" * 2000] * 51}), 400, "100,000 characters"),
        (encoded({"history": [], "knowledge": list(map(str, range(1001)))}), 400, "1,000 items"),
        (encoded({"history": [], "profile": ["a"] * 1001}), 400, "1,000 items"),
        (encoded({"history": [], "knowledge": ["a" * 50_001]}), 400, "50,000 characters"),
        (encoded({"history": [], "goals": ["a" * 50_001]}), 400, "50,000 characters"),
        (encoded([{"history": ["a"]}] * 257), 413, "256 samples"),
        (b" " * (payloads.MAX_BYTES + 1), 413, "4,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_samples_are_refused_with_the_cause(client, body, status, cause):
    response = client.post("/replies", content=body)
    assert response.status_code == status and cause in response.json()["error"]["message"]
    assert client.replies({"history": ["still here"]}) == ["still here"]


def test_size_is_refused_before_the_body_and_in_a_chunked_one(client):
    connection = client.connect()
    connection.sendall(head("Content-Length: 99999999999"))
    assert rest_of(connection).startswith("HTTP/1.1 413")
    assert client.post("/replies", content=iter([b" " * 100_000] * 41)).status_code == 413


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"messages": "hello"}, "must be a list"),
        ({"messages": [{"role": "tool", "content": "a"}]}, "'role' of message 1"),
        ({"messages": [{"role": "user", "content": " "}]}, "blank"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "'text'"),
        ({"messages": [{"role": "assistant", "content": "a"}]}, "the user's"),
        ({"n": 2}, "'n'"),
        ({"response_format": {"type": "json_object"}}, "'response_format'"),
        ({"tool_choice": "required"}, "no tools"),
        ({"extra_body": {"stream": "yes"}}, "true or false"),
        ({"extra_body": {"scenario": {"knowledge": 3}}}, "'knowledge'"),
        ({"extra_body": {"scenario": {"situation": "a" * 50_001}}}, "50,000 characters"),
        ({"messages": messages_of(["a" * 2000] * 51)}, "100,000 characters"),
    ],
)
def test_the_openai_client_understands_refusals(client, options, cause):
    api = openai.OpenAI(base_url=f"{client.url}/v1", api_key="none", http_client=client)
    with pytest.raises(openai.BadRequestError) as refusal:
        api.chat.completions.create(**{"model": "echo", "messages": HELLO, **options})
    assert cause in refusal.value.body["message"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"messages": None}, "'messages' is null or missing"),
        ({"messages": [3]}, "message 1 must be an object, but is a number"),
        ({"messages": HELLO * 1001}, "'messages' has 1,001 items; the limit is 1,000"),
        (
            {"messages": [*HELLO, {"role": "user"}]},
            "'content' of message 2 must be text, but is null or missing",
        ),
        (
            {"messages": messages_of([[{"type": "text", "text": 1}]])},
            "'text' of part 1 of message 1 must be text, but is a number",
        ),
        ({"messages": messages_of(["\ud83d"])}, "'content' of message 1 holds half of a character"),
        ({"messages": messages_of(["\x1c\u3000"])}, "message 1 is blank"),
        ({"stream_options": {"include_usage": 1}}, "'include_usage' of 'stream_options' must be"),
    ],
)
def test_a_refusal_names_the_field(client, options, message):
    body = json.dumps({"messages": HELLO, **options})
    response = client.post("/v1/chat/completions", content=body)
    assert response.status_code == 400 and response.json()["error"]["message"].startswith(message)


def test_case_nulls_and_system_messages_change_nothing(client):
    messages = [{"role": "system", "content": 1}, {"Role": " USER", "content": " a ", "name": None}]
    body = {"Messages": messages, "scenario": None, "stream": None, "n": 1, "\ud83d": 1}
    response = client.post("/v1/chat/completions", content=json.dumps(body))
    assert response.json()["choices"][0]["message"]["content"] == "a"


def test_a_stream_keeps_every_character(client):
    api = openai.OpenAI(base_url=f"{client.url}/v1", api_key="none", http_client=client)
    text = "a_b  c\n\ndata: [DONE]\u2028𠮷😀 8.1分"
    chunks = api.chat.completions.create(model="echo", messages=messages_of([text]), stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text


def test_scenarios_are_found_by_words_or_number_and_chosen_or_sent(client):
    def facts(scenario):
        return client.post("/chat", json={"messages": HELLO, "scenario": scenario}).json()["facts"]

    everything = client.get("/scenarios").json()
    assert everything["found"] == 3000 and len(everything["scenarios"]) == 50
    assert client.get("/scenarios?q=2999+FILM").json()["found"] == 1
    assert client.get("/scenarios?q=29").json()["scenarios"][0]["number"] == 29
    assert facts(7) == [["Film 7", "rating", "8"]]
    assert facts(SAMPLE) == facts({"knowledge": SAMPLE["knowledge"]}) == SAMPLE["knowledge"]
    for number in ("0", "3001", "-1", "9" * 5000):
        assert client.get(f"/scenarios/{number}").status_code == 404


def test_the_search_ignores_width_and_case(client):
    def numbers(query):
        found = client.get("/scenarios", params={"q": query}).json()["scenarios"]
        return [one["number"] for one in found]

    assert numbers("ＦＩＬＭ　２９９９") == [2999] and numbers("２９")[0] == 29
    wide = Opening(Background(knowledge=(Fact("Ｋ２", "height", "8611"),)))
    with serving(Echo().service(wide)) as other:
        assert other.get("/scenarios?q=k2").json()["found"] == 1


def test_a_fingerprint_holds_a_conversation_to_its_scenario(client):
    body = {"messages": HELLO, "fingerprint": client.get("/scenarios/7").json()["fingerprint"]}
    for path in ("/chat", "/v1/chat/completions"):
        answers = [client.post(path, json=body | {"scenario": one}) for one in (7, 8, SAMPLE)]
        assert [answer.status_code for answer in answers] == [200, 409, 409]


def test_a_runs_fingerprint_follows_what_decides_its_replies(tmp_path):
    run, deciding = tmp_path / "run", ["recipe.yaml", "model.safetensors", "planner/a.safetensors"]
    (run / "planner").mkdir(parents=True)
    for name in deciding:
        (run / name).write_text(name)
    seen = [fingerprint_run(run), fingerprint_run(run, "decoding.beams=1")]
    moved = shutil.copytree(run, tmp_path / "moved")
    for name in ("state.safetensors", "log.jsonl"):
        (moved / name).write_text("more")
    assert fingerprint_run(moved) == seen[0]
    for name in deciding:
        (run / name).write_text("changed")
        seen.append(fingerprint_run(run))
    assert len(set(seen)) == 5


def test_other_sites_are_kept_out(client):
    def status(**headers):
        return client.post("/replies", json={"history": ["a"]}, headers=headers).status_code

    for host in ("site.example", "localhost.site.example:80", "127.0.0.1.site.example"):
        assert status(host=host, origin=f"http://{host}") == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert status(origin=origin) == 403
    assert status(origin=client.url) == status(host="localhost:1") == status(host="[::1]:1") == 200
    for path, expected in {"/": 200, "/docs": 404, "/redoc": 404, "/replies": 405}.items():
        response = client.get(path)
        assert response.status_code == expected
        assert "default-src 'none'" in response.headers["content-security-policy"]


def test_nothing_that_a_user_sent_is_logged(client, capfd):
    response = client.post("/replies?secret", json={"history": ["crash secret"]})
    assert response.status_code == 500 and "secret" not in response.text
    for sample in ({"history": ["crash secret"]}, {"history": [], "secret": 1}):
        assert client.over_tcp(encoded(sample)) == ""
    log = "".join(capfd.readouterr())
    assert log.count("with ValueError") == log.count("TCP: no reply") == 2
    assert "secret" not in log
