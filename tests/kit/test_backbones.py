"""Finding backbones, with servers on this machine in place of the Hub and Baidu."""

import contextlib
import hashlib
import io
import json
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import paddle
import pytest
import sentencepiece
from huggingface_hub import constants, file_download
from huggingface_hub.utils import reset_sessions

from dialogue_kit import baidu, hub
from dialogue_kit.backbones import find_backbone
from dialogue_kit.errors import InputError
from dialogue_kit.hub import model_file
from dialogue_kit.nn.checkpoints import load_pretrained
from dialogue_kit.nn.sequence import Segment, lay_out
from dialogue_kit.nn.transformer import Transformer
from dialogue_kit.recipes import Network
from dialogue_kit.vocabulary import SPECIAL_TOKENS

ERNIE, PLATO = "PaddlePaddle/ernie-1.0-base-zh", "PaddlePaddle/plato-mini"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server = self.server
        server.requests.append((self.path, self.headers.get("Authorization")))
        if server.is_silent:
            server.stopped.wait()
            return
        body = server.files.get(self.path)
        status, headers = server.answers.get(self.path, (404 if body is None else 200, {}))
        self.send_response(status)
        headers = {
            "Content-Length": len(body or b""),
            "ETag": hashlib.sha256(body or b"").hexdigest(),
            "X-Repo-Commit": "a" * 40,
        } | headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD() or b""
        pieces = [bytes([byte]) for byte in body] if self.path in self.server.slow else [body]
        # A probe hangs up after the headers.
        with contextlib.suppress(ConnectionError):
            for piece in pieces:
                self.wfile.write(piece)
                time.sleep(0.1 if self.path in self.server.slow else 0)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.answers, server.requests, server.slow = {}, {}, [], set()
        server.is_silent, server.stopped = False, threading.Event()
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.stopped.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """The server that HF_ENDPOINT names, with an empty cache."""
    with serve() as server:
        endpoint = f"http://{server.host}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        reset_sessions()
        yield server
    reset_sessions()


@pytest.fixture(autouse=True)
def bos(tmp_path, monkeypatch):
    """Baidu's server, with an empty cache."""
    with serve() as server:
        server.real_address = baidu.ADDRESS
        monkeypatch.setattr(baidu, "ADDRESS", f"http://{server.host}")
        monkeypatch.setenv("PPNLP_HOME", str(tmp_path))
        yield server


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 0.5)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.5)


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture(scope="module")
def pieces():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["甲乙 丙丁"]), model_writer=model, model_type="char", minloglevel=2
    )
    return model.getvalue()


@pytest.fixture
def publish(mirror, bos, pieces):
    """Puts a backbone on both servers. Its weights say where they came from."""

    def put(name):
        release, tokens = baidu.RELEASES[name], "\n".join([*SPECIAL_TOKENS, "甲"]).encode()
        for file, body in zip(release.files, (tokens, b"from Baidu", pieces), strict=False):
            bos.files[f"/{file}"] = body
        on_hub = {
            "model_config.json": json.dumps({"init_args": [release.config]}).encode(),
            "vocab.txt": tokens,
            "spm.model": pieces,
            "model_state.pdparams": b"from the Hub",
        }
        mirror.files |= {hub_path(release.hub_id, file): body for file, body in on_hub.items()}

    return put


def hub_path(model, file):
    return f"/{model}/resolve/main/{file}"


def find(name):
    return find_backbone(Network(backbone=str(name)))


@pytest.mark.parametrize("name", [ERNIE, PLATO, "ernie-1.0", "plato-mini"])
@pytest.mark.parametrize("source", ["the Hub", "Baidu"])
def test_a_backbone_comes_from_the_server_that_has_it_and_then_from_the_cache(
    publish, mirror, bos, name, source
):
    publish(name)
    (bos if source == "the Hub" else mirror).files.clear()
    first = find(name)
    assert first.weights.read_text() == f"from {source}"
    assert first.architecture.get("continuous_positions", False) == ("plato" in name)
    asked = len(mirror.requests), len(bos.requests)
    assert find(name).weights == first.weights
    assert (len(mirror.requests), len(bos.requests)) == asked


def test_baidu_stands_in_for_a_silent_hub_and_gets_no_token(publish, mirror, bos, impatient):
    publish(ERNIE)
    mirror.is_silent = True
    assert find(ERNIE).weights.read_text() == "from Baidu"
    assert [token for _, token in mirror.requests] == ["Bearer made-up"]
    assert {token for _, token in bos.requests} == {None}


def test_files_of_two_sources_are_never_mixed(publish, mirror, closed_port):
    publish(PLATO)
    mirror.files[hub_path(PLATO, "vocab.txt")] += "\n乙".encode()
    redirect = 302, {"Location": f"http://{closed_port}/weights"}
    mirror.answers[hub_path(PLATO, "model_state.pdparams")] = redirect
    found = find(PLATO)
    assert found.weights.read_text() == "from Baidu"
    assert "乙" not in found.vocabulary.tokens


def test_when_nothing_answers_each_cause_and_the_cure_are_named(
    mirror, closed_port, impatient, monkeypatch
):
    mirror.is_silent = True
    monkeypatch.setattr(baidu, "ADDRESS", f"http://{closed_port}")
    causes = f"{mirror.host} did not answer in 0.5 seconds; {closed_port}: Connection refused"
    with pytest.raises(InputError, match=f"{causes}.*HF_ENDPOINT.*folder"):
        find(ERNIE)
    assert len(mirror.requests) == 1


def test_a_look_up_that_hangs_is_given_up(mirror, impatient, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: mirror.stopped.wait() and [])
    with pytest.raises(InputError, match="did not answer"):
        model_file("some/model", "vocab.txt")


@pytest.mark.parametrize("source", ["the Hub", "Baidu"])
def test_a_slow_download_outlasts_the_wait_for_an_answer(publish, mirror, bos, impatient, source):
    publish(ERNIE)
    (bos if source == "the Hub" else mirror).files.clear()
    for server in (mirror, bos):
        server.slow = {path for path in server.files if path.endswith(".pdparams")}
    assert find(ERNIE).weights.read_text() == f"from {source}"


def test_a_download_that_is_cut_short_is_not_kept(publish, mirror, bos):
    publish(ERNIE)
    mirror.files.clear()
    bos.answers["/ernie/ernie_v1_chn_base.pdparams"] = 200, {"Content-Length": 99}
    with pytest.raises(InputError, match=r"cut short at 10 bytes\. Check"):
        find(ERNIE)
    bos.answers.clear()
    assert not baidu.RELEASES[ERNIE].is_cached()
    assert find(ERNIE).weights.read_text() == "from Baidu"


def test_a_file_in_xet_storage_still_comes_through_the_mirror(mirror, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(file_download, "xet_get", lambda **_: pytest.fail("went past the mirror"))
    path = hub_path("some/model", "model.safetensors")
    mirror.files[path] = b"weights"
    xet = {"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": f"http://{mirror.host}/token"}
    mirror.answers[path] = 200, xet
    assert model_file("some/model", "other.bin", "model.safetensors").read_bytes() == b"weights"
    assert not constants.HF_HUB_DISABLE_XET


def test_offline_mode_asks_no_server(publish, mirror, bos, monkeypatch):
    publish(ERNIE)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    reset_sessions()
    with pytest.raises(InputError, match="downloaded: HF_HUB_OFFLINE is set"):
        find(ERNIE)
    assert not mirror.requests + bos.requests


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "no such model"), (404, "has no vocab.txt"), (503, "answered 503")]
)
def test_a_refusal_is_told_apart_from_silence(mirror, status, cause):
    mirror.answers[hub_path("some/model", "vocab.txt")] = status, {}
    with pytest.raises(InputError, match=cause):
        model_file("some/model", "vocab.txt")


def test_a_folder_is_never_looked_for_on_a_server(tmp_path, mirror, bos, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for missing in ("./plato-mini", "~models/plato-mini"):
        with pytest.raises(InputError, match="no such folder"):
            find(missing)
    (tmp_path / "plato-mini").mkdir()
    with pytest.raises(InputError, match=r"it has no config\.json"):
        find("plato-mini")
    (tmp_path / "plato-mini/config.json").write_text("[]")
    with pytest.raises(InputError, match="not a BERT or ERNIE configuration"):
        find("plato-mini")
    assert not mirror.requests + bos.requests


@pytest.mark.parametrize("size", ["2", 2.0])
def test_a_size_that_is_no_whole_number_is_named(tmp_path, size):
    config = baidu.RELEASES[ERNIE].config | {"type_vocab_size": size}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="type_vocab_size must be a whole number"):
        find(tmp_path)


@pytest.mark.parametrize("name", [name for name in baidu.RELEASES if "/" not in name])
def test_addresses_and_shapes_are_paddlenlps(bos, name):
    from paddlenlp import transformers

    kind = "Ernie" if name.startswith("ernie") else "UnifiedTransformer"
    model, tokenizer = (getattr(transformers, kind + part) for part in ("Model", "Tokenizer"))
    theirs = tokenizer.pretrained_resource_files_map | model.pretrained_resource_files_map
    kinds = [k for k in ("vocab_file", "model_state", "sentencepiece_model_file") if k in theirs]
    release, config = baidu.RELEASES[name], model.pretrained_init_configuration[name]
    ours = [f"{bos.real_address}/{file}" for file in release.files]
    assert ours == [theirs[kind][name] for kind in kinds]
    assert release.config.items() <= config.items()
    assert config.get("intermediate_size", 3072) == 4 * release.config["hidden_size"]


def test_paddlenlps_own_name_is_fetched_from_its_addresses(publish, bos, tmp_path, monkeypatch):
    from paddlenlp.transformers import UnifiedTransformerConfig, UnifiedTransformerLMHeadModel

    name, ids = "unified_transformer-12L-cn", np.array([1, 5, 3, 4, 2])
    release = baidu.RELEASES[name]
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    monkeypatch.setitem(baidu.RELEASES, name, replace(release, config=release.config | shape))
    words = len(SPECIAL_TOKENS) + 1
    stock = UnifiedTransformerLMHeadModel(
        UnifiedTransformerConfig(vocab_size=words, intermediate_size=64, **shape)
    )
    stock.eval()
    random = np.random.default_rng(0)
    for parameter in stock.parameters():
        parameter.set_value(random.normal(0, 0.3, parameter.shape).astype("float32"))
    places = np.arange(len(ids))
    expected = stock(paddle.to_tensor(ids[None]), position_ids=paddle.to_tensor(places[None]))
    paddle.save(stock.state_dict(), str(tmp_path / "served.pdparams"))
    publish(name)
    bos.files[f"/{release.files[1]}"] = (tmp_path / "served.pdparams").read_bytes()

    found = find(name)
    model = Transformer(found.architecture | {"vocab_size": words}, Network(backbone=name), {})
    model.eval()
    assert load_pretrained(model, found.weights, words).fresh == []
    segment = Segment([found.vocabulary.tokens[i] for i in ids], [0] * len(ids), {"types": 0})
    row = lay_out([segment], np.ones((1, 1), bool), [], found.vocabulary)
    logits = model.logits(model.encode([row], [places]).output)
    np.testing.assert_allclose(logits.numpy(), expected.numpy()[0], atol=1e-4)
