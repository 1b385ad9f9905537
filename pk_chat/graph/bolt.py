"""The connection to Neo4j. py2neo is no longer maintained, so only this module knows it."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from py2neo import ConnectionProfile
from py2neo.client import Connection
from py2neo.errors import Neo4jError

from dialogue_kit.errors import InputError

CONNECT_SECONDS = 5.0
READ_SECONDS = 20.0
# For writes, and for queries that pass over a whole graph.
BULK_SECONDS = 600.0

# A neo4j:// address asks for routing, which one server does not need, so it is connected directly.
_SCHEMES = {
    f"{name}{tls}": f"bolt{tls}" for name in ("bolt", "neo4j") for tls in ("", "+s", "+ssc")
}
_DATABASE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_DEFAULT_PORT = 7687

T = TypeVar("T")


class _Profile(ConnectionProfile):
    def _apply_env_vars(self) -> None:
        """py2neo would read NEO4J_URI, and fail on a neo4j:// one whatever it connects to."""


class Server:
    """Runs queries, and turns any failure into an `InputError`.

    It keeps one bare connection, because py2neo's pool waits for ever for a server that has gone.
    After a failure the next query connects again, so a chat can outlast a restart.
    """

    def __init__(self, address: str, database: str | None) -> None:
        self.address = f"{address}/{database}" if database else address
        scheme, _, host = address.partition("://")
        self._direct_address, self._database = f"{_SCHEMES[scheme]}://{host}", database
        self._lock = threading.Lock()
        self._connection: Connection | None = self._open()

    def read(self, query: str, *, bulk: bool = False, **parameters: object) -> list[Any]:
        """A query's rows. The server refuses one that would write."""
        return self._run(query, parameters, BULK_SECONDS if bulk else READ_SECONDS, readonly=True)

    def column(self, query: str, *, bulk: bool = False, **parameters: object) -> list[Any]:
        return [row[0] for row in self.read(query, bulk=bulk, **parameters)]

    def write(self, query: str, **parameters: object) -> None:
        self._run(query, parameters, BULK_SECONDS, readonly=False)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        # Saying goodbye to a server that has gone must not hide the error that told of it.
        if connection:
            with suppress(Exception):
                _within(1, connection.close)

    def _open(self) -> Connection:
        user = os.environ.get("NEO4J_USER") or os.environ.get("NEO4J_USERNAME") or "neo4j"
        try:
            auth = (user, os.environ.get("NEO4J_PASSWORD", ""))
            profile = _Profile(self._direct_address, auth=auth)
            return _within(CONNECT_SECONDS, lambda: Connection.open(profile))
        except Exception as error:
            raise InputError(f"{self.address}: {_why_not_connected(error)}") from None

    def _run(
        self, query: str, parameters: dict[str, object], seconds: float, *, readonly: bool
    ) -> list[Any]:
        def run() -> list[Any]:
            result = connection.auto_run(query, parameters, self._database, readonly=readonly)
            connection.pull(result)
            return list(iter(result.take, None))

        with self._lock:
            connection = self._connection = self._connection or self._open()
            try:
                return _within(seconds, run)
            except Exception as error:
                self.close()
                raise InputError(f"{self.address}: {_why_not_answered(error, seconds)}") from None


@contextmanager
def connect(location: str) -> Iterator[Server]:
    with closing(Server(*_parse_address(location))) as server:
        yield server


def _parse_address(location: str) -> tuple[str, str | None]:
    """The server and the database. No message repeats `location`, which may hold a password."""
    if "@" in location:
        raise InputError(
            "a graph's address must not hold a user or a password; "
            "set NEO4J_USER and NEO4J_PASSWORD instead"
        )
    with suppress(ValueError):
        url = urlsplit(location)
        database = url.path.strip("/")
        has_more = (database and not _DATABASE.fullmatch(database)) or url.query or url.fragment
        if url.scheme in _SCHEMES and url.hostname and url.port != 0 and not has_more:
            host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
            address = f"{url.scheme}://{host}:{url.port or _DEFAULT_PORT}"
            return address, database or os.environ.get("NEO4J_DATABASE") or None
    raise InputError(
        "a Neo4j address must be bolt://HOST:PORT or neo4j://HOST:PORT, with +s before :// for "
        "TLS, and may end in /DATABASE"
    )


def _why_not_connected(error: BaseException | None) -> str:
    while error:
        if isinstance(error, Neo4jError):
            return _refusal(error)
        error = error.__context__
    return (
        "no Neo4j answers there; check that the server is running, and that this is its Bolt port "
        f"(usually {_DEFAULT_PORT})"
    )


def _why_not_answered(error: Exception, seconds: float) -> str:
    if isinstance(error, Neo4jError):
        return _refusal(error)
    if isinstance(error, TimeoutError):
        return f"Neo4j has not answered for {seconds:g} seconds"
    if isinstance(error, UnicodeError):
        return "text sent to Neo4j must be UTF-8"
    return "lost the connection to Neo4j; check that the server is still running"


def _refusal(error: Neo4jError) -> str:
    if error.title == "Unauthorized":
        return "Neo4j refused the user or the password; set NEO4J_USER and NEO4J_PASSWORD"
    first_line = error.message.partition("\n")[0]
    return f"Neo4j reports {error.title}: {first_line}"


def _within(seconds: float, call: Callable[[], T]) -> T:
    """py2neo has no time-outs, so it runs in a thread that can be left behind."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
