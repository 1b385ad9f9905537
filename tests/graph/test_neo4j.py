"""A user's own graph, and what can go wrong with a server."""

import select
import socket
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from dialogue_kit.errors import InputError
from pk_chat.graph import Linker, bolt, open_graph

FILMS = """
CREATE (film:Film {
        title: 'Paper Ferry', year: 2019, tags: ['calm', 'drama'], out: date('2019-05-04')
    }),
    (director:Person {title: ['Shen Qinghe', '沈青禾'], born: 'Linxi'}),
    (:Book {title: 'Paper Ferry', pages: 212}),
    (film)-[:DIRECTED_BY]->(director),
    (film)-[:SHOT_IN]->(:Place {title: 'Linxi'}),
    (film)-[:REVIEW]->({stars: 4})
"""


def refusal(location):
    with pytest.raises(InputError) as error, open_graph(location):
        pass
    return str(error.value)


def address_of(listener):
    return f"bolt://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def relay(address):
    """Passes one connection on to the server. Yields its address and a function that cuts it."""

    def pass_on():
        client, _ = listener.accept()
        with client, socket.create_connection(("127.0.0.1", urlsplit(address).port)) as server:
            listener.close()
            while not is_cut.is_set():
                for source in select.select([client, server], [], [], 0.01)[0]:
                    (server if source is client else client).sendall(source.recv(65536))

    def cut():
        is_cut.set()
        thread.join()

    is_cut, thread = threading.Event(), threading.Thread(target=pass_on, daemon=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        own_address = address_of(listener)
        thread.start()
        yield own_address, cut


def test_an_existing_graph_gives_properties_and_relationships(neo4j, neo4j_graph):
    neo4j.write(FILMS)
    store = neo4j_graph.open(name_property="title")
    linker = Linker(store)
    film, book = linker.link("paper fery")
    assert [fact[1:] for fact in store.facts(film, per_predicate=1, objects=["drama"])] == [
        ("DIRECTED_BY", "Shen Qinghe"),
        ("REVIEW", "(unnamed)"),
        ("SHOT_IN", "Linxi"),
        ("out", "2019-05-04"),
        ("tags", "calm"),
        ("tags", "drama"),
        ("year", "2019"),
    ]
    assert store.facts(book, per_predicate=1) == [("Paper Ferry", "pages", "212")]
    assert [node.name for node in linker.link("沈青禾")] == ["Shen Qinghe"]
    assert linker.link("Linxi") == []
    before = store.fingerprint()
    neo4j.write("MATCH (book:Book) SET book.pages = 213")
    assert store.fingerprint() != before


def test_the_wrong_name_property_is_reported_with_those_that_exist(neo4j):
    neo4j.write(FILMS)
    message = refusal(neo4j.address)
    assert "no node has both a 'name' property" in message and "title" in message


def test_a_read_cannot_write(neo4j):
    with pytest.raises(InputError, match="AccessMode"):
        neo4j.read("CREATE (:Film)")
    assert "is empty" in refusal(neo4j.address)


def test_an_interrupted_import_blocks_reading_until_it_is_repeated(neo4j_graph, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError):
        patch.setattr("pk_chat.graph.neo4j_import._UPDATE_NODES", "RETURN 1 / 0")
        neo4j_graph.add("a,p,1", "first.csv")
    neo4j_graph.add("b,p,2", "second.csv")
    assert "the import of first.csv has not finished" in refusal(neo4j_graph.location)
    neo4j_graph.add("a,p,1", "first.csv")
    assert neo4j_graph.triples() == [("a", "p", "1"), ("b", "p", "2")]


def test_a_newer_format_is_neither_read_nor_added_to(neo4j, neo4j_graph):
    neo4j_graph.add("a,p,1")
    neo4j.write("MATCH (s:PkChatState) SET s.format = 3")
    assert "has format 3" in refusal(neo4j.address)
    with pytest.raises(InputError, match="has format 3"):
        neo4j_graph.add("b,p,2")


def test_a_wrong_password_is_named_but_not_shown(neo4j, monkeypatch, capfd, caplog):
    monkeypatch.setenv("NEO4J_PASSWORD", "swordfish")
    message = refusal(neo4j.address)
    assert "refused the user or the password" in message
    assert "swordfish" not in message + "".join(capfd.readouterr()) + caplog.text


def test_a_server_that_goes_away_is_reported(neo4j_graph):
    neo4j_graph.add("a,p,1")
    with relay(neo4j_graph.location) as (address, cut), open_graph(address) as store:
        (node,) = store.entities(1)
        cut()
        for message in ("lost the connection", "no Neo4j answers there"):
            with pytest.raises(InputError, match=message):
                store.facts(node, per_predicate=1)


def test_a_closed_port_and_a_silent_one_are_reported(monkeypatch):
    monkeypatch.setattr(bolt, "CONNECT_SECONDS", 0.2)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        assert "no Neo4j answers there" in refusal(address_of(listener))
        listener.listen()
        assert "no Neo4j answers there" in refusal(address_of(listener))


@pytest.mark.parametrize(
    "form, advice",
    [
        ("bolt://neo4j:swordfish@{}", "set NEO4J_USER and NEO4J_PASSWORD"),
        ("bolt://{}?password=swordfish", "must be bolt://HOST:PORT"),
        ("bolt://{}swordfish", "must be bolt://HOST:PORT"),
        ("http://{}", "must be bolt://HOST:PORT"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(form, advice):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        message = refusal(form.format(f"127.0.0.1:{unused.getsockname()[1]}"))
    assert advice in message and "swordfish" not in message


def test_an_existing_graph_is_followed_backwards_from_nodes_and_values(neo4j, neo4j_graph):
    neo4j.write(FILMS)
    store = neo4j_graph.open(name_property="title")

    def incoming(name):
        nodes = Linker(store).link(name, objects=True)
        return {edge.fact for node in nodes for edge in store.edges(node, direction="in")}

    assert incoming("沈青禾") == {("Paper Ferry", "DIRECTED_BY", "Shen Qinghe")}
    assert incoming("Drama") == {("Paper Ferry", "tags", "drama")}
    assert incoming("linxi") == {
        ("Paper Ferry", "SHOT_IN", "Linxi"),
        ("Shen Qinghe", "born", "Linxi"),
    }
    (year,) = Linker(store).link("2019", objects=True)
    assert [(each.name, each.count) for each in store.predicates(year)] == [("year", 1)]


def test_addresses_and_variables_as_neo4js_own_tools_write_them(neo4j_graph, monkeypatch):
    neo4j_graph.add("a,p,1")
    address = neo4j_graph.location.replace("bolt", "neo4j")
    # py2neo reads the variable as it is imported.
    monkeypatch.setattr("py2neo.NEO4J_URI", address)
    with open_graph(f"{address}/neo4j") as store:
        assert [node.name for node in store.entities(5)] == ["a"]
    assert "DatabaseNotFound" in refusal(f"{address}/films")
    assert "no Neo4j answers" in refusal(address.replace("neo4j", "neo4j+s"))
    monkeypatch.setenv("NEO4J_DATABASE", "films")
    assert "DatabaseNotFound" in refusal(address)
    monkeypatch.setenv("NEO4J_USERNAME", "ada")
    assert "refused the user" in refusal(address)
