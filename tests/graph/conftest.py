"""The stores under test. Neo4j is always one that these tests start, in a temporary folder."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from pk_chat.graph import bolt, open_graph
from pk_chat.graph.importing import import_file

SCRIPT = Path(__file__).parents[2] / "run_scripts/neo4j.sh"


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """Its address and password."""
    if os.environ.get("DIALOGUE_TEST_NEO4J") != "1":
        pytest.skip("starts a temporary Neo4j: set DIALOGUE_TEST_NEO4J=1")
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("starting Neo4j needs Java and Maven")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    password = secrets.token_hex() + ' "\\'
    with subprocess.Popen(
        ["bash", SCRIPT, tmp_path_factory.mktemp("neo4j"), str(port)],
        # The quick compiler alone suits a server that lives for a minute.
        env={
            **os.environ,
            "NEO4J_PASSWORD": password,
            "JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1",
        },
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            log = ""
            while not log.endswith("Started.\n"):
                line = server.stderr.readline()
                assert line, f"Neo4j did not start:\n{log}"
                log += line
            yield f"bolt://127.0.0.1:{port}", password
        finally:
            server.kill()


@pytest.fixture
def neo4j(neo4j_server, monkeypatch):
    """A connection to that server, emptied."""
    address, password = neo4j_server
    for name in ("NEO4J_USER", "NEO4J_USERNAME", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    with bolt.connect(address) as server:
        server.write("MATCH (n) DETACH DELETE n")
        yield server


class Graph:
    """A store to fill from text, and to open."""

    def __init__(self, folder, location, stack):
        self.folder, self.location, self._stack = folder, location, stack

    def add(self, content, name="triples.csv", **options):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_file(path, self.location, **options)

    def open(self, **options):
        return self._stack.enter_context(open_graph(self.location, **options))

    def triples(self):
        store = self.open()
        facts = (store.facts(node, per_predicate=1000) for node in store.entities(1000))
        return sorted(tuple(fact) for each in facts for fact in each)


@pytest.fixture
def sqlite_graph(tmp_path):
    with ExitStack() as stack:
        yield Graph(tmp_path, str(tmp_path / "graph.db"), stack)


@pytest.fixture
def neo4j_graph(tmp_path, neo4j):
    with ExitStack() as stack:
        yield Graph(tmp_path, neo4j.address, stack)


@pytest.fixture
def mixed_graph(neo4j_graph, neo4j):
    """A node of the user's own makes the store read everything as it reads a user's graph."""
    neo4j.write("CREATE (:Other)")
    return neo4j_graph


@pytest.fixture(params=["sqlite", "neo4j", "mixed"])
def graph(request):
    return request.getfixturevalue(f"{request.param}_graph")
