"""Downloads from a server on the loopback address. The makers' addresses are never used."""

import gzip
import hashlib
import io
import json
import stat
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from script_tools import Checkout, values

from dialogue_kit.cli import main
from dialogue_kit.corpora import describe, read_dialogues
from dialogue_kit.downloads import archives, releases
from dialogue_kit.synthetic import write_corpus

EXAMPLES = Path(__file__).parents[2] / "data/examples"
DURECDIAL, DUCONV, PERSONACHAT = (
    (EXAMPLES / f"{name}.txt").read_bytes() for name in ("durecdial", "duconv", "personachat")
)
KDCONV = b'[{"messages": [{"message": "a"}, {"message": "b"}], "name": "c"}]'
DAILY = b'{"fold": "train", "dialogue": [{"text": "a", "act": "x"}, {"text": "b"}]}\n'
GOOD = {"a/b/DuRecDial_train.txt": DURECDIAL, "a/Dev.txt": DURECDIAL, "__MACOSX/._dev.txt": b"x"}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files, **odd):
    """`odd` are the attributes of one more member."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        if odd:
            member = tarfile.TarInfo("test.txt")
            for attribute, value in odd.items():
                setattr(member, attribute, value)
            archive.addfile(member)
    return packed.getvalue()


def zip_link():
    link = zipfile.ZipInfo("test.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({**GOOD, link: b"../mine.txt"})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.body is None:
            self.rfile.read(1)
            return
        self.send_response(200 if self.path == "/moved" else self.server.status)
        for name, value in {"Content-Length": len(self.server.body), **self.server.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Stands for every address in the catalogue, and its body has every checksum."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.status, server.headers, server.requests = zipped(GOOD), 200, {}, 0
        server.url, server.limits = f"http://127.0.0.1:{server.server_port}/corpus", {}
        known = releases.read_catalogue()

        def local(release):
            kind = (release.checksum or "").partition(":")[0]
            checksum = (
                f"{kind}:{hashlib.new(kind, server.body or b'').hexdigest()}" if kind else None
            )
            url = release.url and server.url
            return replace(release, url=url, checksum=checksum, **server.limits)

        monkeypatch.setattr(
            releases, "read_catalogue", lambda: {n: local(r) for n, r in known.items()}
        )
        monkeypatch.setenv("no_proxy", "*")
        (tmp_path / "work").mkdir()
        monkeypatch.chdir(tmp_path / "work")
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.fixture
def refusal(capsys, tmp_path):
    """The message of a download that must fail and leave every file as it was."""

    def run(*arguments):
        before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
        with pytest.raises(SystemExit, match="1"):
            main(["download", *arguments])
        assert {p: p.is_file() and p.read_bytes() for p in tmp_path.rglob("*")} == before
        return capsys.readouterr().err.splitlines()[-1]

    return run


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*.*"))


@pytest.mark.parametrize(
    ("corpus", "script", "members", "content"),
    [
        ("durecdial", "durecdial", ["x/train.txt", "x/dev.txt", "x/test_1.txt"], DURECDIAL),
        ("duconv", "duconv", [f"DuConv/{n}.txt" for n in ("train", "dev", "test_1")], DUCONV),
        ("dailydialog", "pk_chat", ["train.json", "valid.json", "test.json"], DAILY),
        (
            "personachat",
            "pk_chat",
            [
                f"p/{s}_{v}_original.txt"
                for s in ("train", "valid", "test")
                for v in ("self", "none")
            ],
            PERSONACHAT,
        ),
        ("kdconv", "pk_chat", [f"K/data/film/{n}.json" for n in ("train", "dev", "test")], KDCONV),
    ],
)
def test_the_scripts_take_what_lands(server, tmp_path, corpus, script, members, content):
    server.body = tarred(dict.fromkeys(members, content) | {"README.md": b"hello"})
    main(["download", corpus])
    folder = Path("data", corpus).resolve()
    checkout = Checkout(tmp_path)
    checkout.run(f"train_{script}.sh", "--data", folder)
    train, predict = checkout.calls("train", "predict")
    used = [Path(f) for f in (*values(train, "--train"), *values(train, "--dev"), predict[2])]
    assert sorted(path.name for path in used) == names(folder)
    assert {describe(path)["format"] for path in used} == {corpus}


@pytest.mark.parametrize(
    ("corpus", "members", "expected"),
    [
        ("durecdial2", ["data/zh_train.txt", "data/en_dev.txt"], ["en/dev.txt", "zh/train.txt"]),
        ("gakg", ["dump/Paper.nt", "dump/README"], ["Paper.nt"]),
    ],
)
def test_other_layouts(server, corpus, members, expected):
    server.body = zipped(dict.fromkeys(members, DURECDIAL))
    main(["download", corpus, "--to", "my corpus"])
    assert names("my corpus") == expected


def test_the_licence_comes_first_and_a_rerun_does_nothing(server, capsys):
    server.status, server.headers = 302, {"Location": "/moved"}
    main(["download", "DuRecDial", "--url", server.url])
    output, said = capsys.readouterr()
    assert not output
    assert said.index("Licence") < said.index("fetched") < said.index("No checksum")
    Path("data/durecdial/dev.txt").write_text("mended")
    main(["download", "durecdial"])
    assert (server.requests, Path("data/durecdial/dev.txt").read_text()) == (2, "mended")


def test_only_overwrite_replaces_files_and_it_spares_others(server, refusal):
    for name in ("train.txt", "notes.txt"):
        Path(name).write_text("mine")
    assert "not empty" in refusal("durecdial", "--to", ".")
    assert not server.requests
    main(["download", "durecdial", "--to", ".", "--overwrite"])
    assert (Path("train.txt").read_bytes(), Path("notes.txt").read_text()) == (DURECDIAL, "mine")
    server.body = b"<html>"
    assert "not a zip" in refusal("durecdial", "--to", ".", "--overwrite")


def test_the_contest_comes_by_hand_and_keeps_its_folders(server, refusal):
    assert "sign-in" in refusal("lic2021")
    train = {"Dialog_train/duconv_train.txt": DUCONV, "Dialog_train/tencent_train.txt": b"\xff"}
    Path("Dialog_all.zip").write_bytes(zipped(train))
    Path("Dialog_testA.tar").write_bytes(gzip.decompress(tarred({"DuRecDial_test.txt": DURECDIAL})))
    main(["download", "lic2021", "--archive", "Dialog_all.zip", "--archive", "Dialog_testA.tar"])
    assert names("data/lic2021") == ["Dialog_testA/DuRecDial_test.txt", *train]
    Path("Dialog_dev.zip").write_bytes(zipped({"duconv_dev.txt": DUCONV}))
    assert "not this download" in refusal("lic2021", "--archive", "Dialog_dev.zip")
    assert not server.requests


def test_a_wrong_checksum_stops_it_unless_the_user_gives_another(refusal):
    Path("mine.tgz").write_bytes(tarred({"train.txt": DUCONV, "dev.txt": DUCONV}))
    digest = f"md5:{hashlib.md5(Path('mine.tgz').read_bytes()).hexdigest()}"
    assert refusal("duconv", "--archive", "mine.tgz").endswith(f"--checksum {digest}")
    main(["download", "duconv", "--archive", "mine.tgz", "--checksum", digest])
    assert names("data/duconv") == ["dev.txt", "train.txt"]


def test_ga_dialogue_is_split_alike_each_time_and_no_entity_crosses(server):
    write_corpus("geoscience", Path("source"), dialogues=30)
    lines = Path("source/train.txt").read_text().splitlines()
    lines += [json.dumps(json.loads(line) | {"context": ["再问", "再答"]}) for line in lines]
    server.body = "\r\n\r\n".join(lines).encode()
    main(["download", "ga_dialogue"])
    main(["download", "ga_dialogue", "--to", "again"])
    files = [Path("data/pk_chat", name) for name in ("train.txt", "dev.txt", "test.txt")]
    assert sorted(line for file in files for line in file.read_text().splitlines()) == sorted(lines)
    heads = [{d.background.knowledge[0].subject for d in read_dialogues(file)} for file in files]
    assert list(map(len, heads)) == [24, 3, 3]
    assert all(file.read_bytes() == Path("again", file.name).read_bytes() for file in files)


BAD_ARCHIVES = {
    "inside the archive": zipped({**GOOD, "../../train.txt": b"x"}),
    "not a path inside": tarred({**GOOD, "a\\..\\..\\x": b"x"}),
    "is a link": tarred(GOOD, type=tarfile.SYMTYPE, linkname="../mine.txt"),
    "a link or": tarred(GOOD, type=tarfile.LNKTYPE, linkname="a/Dev.txt"),
    "link or a": zip_link(),
    "a device": tarred(GOOD, type=tarfile.FIFOTYPE),
    "past the limit": zipped({**GOOD, "test.txt": bytes(25_000_000)}),
    "unpacks to over": tarred(GOOD, name="unwanted", size=2**40),
    "header or padding": tarred(GOOD, pax_headers={"comment": "a" * 2**20}),
    "cut short": tarred(GOOD)[:-6],
    "damaged": zipped(GOOD)[:-30],
    "could be dev.txt": zipped({**GOOD, "b/dev.txt": DURECDIAL}),
    "no file's name matches": zipped({"train.txt": DURECDIAL}),
    "read: dev.txt:1": zipped({**GOOD, "a/Dev.txt": b"<html>"}),
}


@pytest.mark.parametrize("words", BAD_ARCHIVES)
def test_a_bad_archive_leaves_nothing(server, refusal, words):
    server.body = BAD_ARCHIVES[words]
    assert words in refusal("durecdial")


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        ({"status": 404}, "answered 404"),
        ({"headers": {"Content-Length": 10**6}}, "cut short at"),
        ({"headers": {"Content-Length": 10**12}}, "over the limit"),
        ({"headers": {"Content-Length": None}, "limits": {"max_gib": 1e-7}}, "over the limit"),
        ({"headers": {"Transfer-Encoding": "chunked"}, "body": b"ff\r\nabc"}, "cut short"),
        ({"status": 302, "headers": {"Location": "/corpus"}}, "302"),
        ({"body": None}, "silent"),
    ],
)
def test_a_bad_server_leaves_nothing(server, refusal, monkeypatch, behaviour, words):
    vars(server).update(behaviour)
    if server.body is None:
        monkeypatch.setattr(archives, "TIMEOUT_SECONDS", 0.1)
    assert words in refusal("durecdial")


def test_a_redirect_from_https_to_http_is_not_followed(server, refusal, monkeypatch):
    asked = []

    def redirect(_, request):
        asked.append(request.url.scheme)
        return httpx.Response(302, headers={"Location": server.url})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", redirect)
    secure = server.url.replace("http:", "https:")
    assert "from https to http" in refusal("durecdial", "--url", secure)
    assert asked == ["https"]


def test_an_address_must_be_http(refusal):
    Path("a.zip").write_bytes(zipped(GOOD))
    assert "--archive" in refusal("durecdial", "--url", Path("a.zip").resolve().as_uri())


def test_a_bad_line_is_named_and_the_corpus_kept(server, capsys):
    server.body = zipped({**GOOD, "a/Dev.txt": DURECDIAL + b"{}\n"})
    with pytest.raises(SystemExit, match="1"):
        main(["download", "durecdial"])
    assert "data/durecdial/dev.txt:2:" in capsys.readouterr().err
    assert names("data/durecdial") == ["dev.txt", "train.txt"]


def test_the_list_has_each_licence_and_fetches_nothing(server, capsys):
    main(["download"])
    listed = capsys.readouterr().out
    assert all(each.licence in listed for each in releases.read_catalogue().values())
    assert not server.requests
