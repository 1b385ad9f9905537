import hashlib
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from dialogue_kit.errors import InputError
from pk_chat.graph import Linker, sqlite_file

ROOT = Path(__file__).parents[2]
# The small cache makes SQLite write to the file before the commit, as a large import does.
KILLED_IMPORT = """
import os, signal, sys
from pathlib import Path
from pk_chat.graph import importing, sqlite_file

merge = sqlite_file.merge
def merge_and_die(database, *arguments):
    database.execute("PRAGMA cache_size = 2")
    merge(database, *arguments)
    os.kill(os.getpid(), signal.SIGKILL)
sqlite_file.merge = merge_and_die
importing.import_file(Path(sys.argv[1]), sys.argv[2])
"""


def execute(graph, script):
    with closing(sqlite3.connect(graph.location)) as database:
        database.executescript(script)


def kill_an_import(graph):
    path = graph.folder / "large.csv"
    path.write_text("".join(f"n{number},p,{number}\n" for number in range(3000)))
    result = subprocess.run([sys.executable, "-c", KILLED_IMPORT, path, graph.location], cwd=ROOT)
    assert result.returncode == -signal.SIGKILL
    assert Path(graph.location).stat().st_size > 100_000


def test_a_store_of_format_1_is_still_read_and_added_to(sqlite_graph):
    execute(sqlite_graph, Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    assert sqlite_graph.triples() == [("Café Noir", "near", "老磨坊"), ("老磨坊", "门票", "40元")]
    linker = Linker(sqlite_graph.open())
    assert [node.name for node in linker.link("KAFÉ NOIR")] == ["Café Noir"]
    counts = sqlite_graph.add("老磨坊,门票,40元\n老磨坊,电话,12345\n")
    assert (counts["added"], counts["entities"]) == (1, 2)


def test_a_killed_import_leaves_no_store_that_opens(sqlite_graph):
    kill_an_import(sqlite_graph)
    with pytest.raises(InputError, match="no import into it has finished"):
        sqlite_graph.open()
    assert sqlite_graph.add("a,p,1")["triples"] == 1


def test_a_killed_import_loses_nothing(sqlite_graph):
    sqlite_graph.add("a,p,1")
    kill_an_import(sqlite_graph)
    assert sqlite_graph.triples() == [("a", "p", "1")]


def test_ctrl_c_while_indexing_is_an_interruption(sqlite_graph, monkeypatch):
    monkeypatch.setattr(sqlite_file, "index_keys", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        sqlite_graph.add("a,p,1")
    with pytest.raises(InputError, match="no such graph"):
        sqlite_graph.open()


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda graph: execute(graph, "PRAGMA user_version = 3"), "has format 3"),
        (lambda graph: execute(graph, "PRAGMA application_id = 0"), "another program's"),
        (lambda graph: Path(graph.location).write_text("a,p,1\n"), "not a graph store"),
        (lambda graph: truncate(Path(graph.location)), "damaged or cut short"),
    ],
)
def test_another_file_is_neither_read_nor_changed(sqlite_graph, spoil, message):
    sqlite_graph.add("a,p,1")
    spoil(sqlite_graph)
    content = Path(sqlite_graph.location).read_bytes()
    with pytest.raises(InputError, match=message):
        sqlite_graph.open()
    with pytest.raises(InputError, match=message):
        sqlite_graph.add("b,p,2")
    assert Path(sqlite_graph.location).read_bytes() == content


def truncate(path):
    path.write_bytes(path.read_bytes()[:8192])


def test_the_package_loads_neither_paddle_nor_a_driver():
    program = "import sys, pk_chat.graph.importing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert not {"paddle", "py2neo", "pyoxigraph", "openpyxl", "networkx"}.intersection(
        loaded.split()
    )


def test_a_failing_first_import_leaves_the_file_to_one_that_has_it_open(sqlite_graph, monkeypatch):
    is_open, has_failed, writing = threading.Event(), threading.Event(), sqlite_file._writing

    def wait_then_write(*arguments):
        is_open.set()
        has_failed.wait()
        return writing(*arguments)

    with ThreadPoolExecutor() as pool:
        with pytest.raises(InputError), sqlite_file.transaction(Path(sqlite_graph.location)):
            monkeypatch.setattr(sqlite_file, "_writing", wait_then_write)
            good = pool.submit(sqlite_graph.add, "a,p,1")
            is_open.wait()
            raise InputError("a bad row")
        has_failed.set()
        good.result()
    assert sqlite_graph.triples() == [("a", "p", "1")]


def test_the_fingerprint_is_the_one_that_format_1_gave_the_same_file(sqlite_graph):
    source = hashlib.sha256(b"a,p,1").hexdigest()
    sqlite_graph.add("b,p,2")
    sqlite_graph.add("a,p,1", replace=True)
    assert sqlite_graph.open().fingerprint() == hashlib.sha256(f" {source} en".encode()).hexdigest()
