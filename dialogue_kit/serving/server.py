"""Listening for HTTP and for the contest's TCP protocol, dropping slow clients, and stopping."""

import asyncio
import errno
import os
import signal
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.serving.payloads import PADDING, Nesting, check_size, parse_samples
from dialogue_kit.serving.routes import build_app, describe_error, is_loopback
from dialogue_kit.serving.service import RequestError, Service, Steps
from dialogue_kit.serving.worker import Worker
from dialogue_kit.text import jieba_tokenizer, segment

# Above the five seconds for which common clients keep a connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 10
_STOPPING_SECONDS = 2

_READ_BYTES = 65536


@dataclass(frozen=True)
class Capacity:
    # Requests that are waiting for the model, or being answered.
    queue: int = 64
    # Connections that have yet to send a whole request, and how long each may take.
    connections: int = 256
    seconds: float = 30


class Server:
    """It takes its ports at once, so that a busy one is found before a model is loaded."""

    def __init__(
        self, host: str, port: int, tcp_port: int | None = None, capacity: Capacity | None = None
    ) -> None:
        with ExitStack() as sockets:
            self.http = sockets.enter_context(_listen(host, port, "--port"))
            self.tcp = None
            if tcp_port is not None:
                self.tcp = sockets.enter_context(_listen(host, tcp_port, "--tcp-port"))
            self._sockets = sockets.pop_all()
        self.url = f"http://{_address(self.http)}"
        self._local_name = host if is_loopback(self.http.getsockname()[0]) else None
        capacity = capacity or Capacity()
        self._worker, self._deadlines = Worker(capacity.queue), Deadlines(capacity)
        self._stopping = threading.Event()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self._sockets.close()

    def run(self, service: Service) -> None:
        """Serve until Ctrl-C, SIGTERM or `stop`.

        The model works on this thread, which should be the one that opened it: Paddle's settings
        and a graph's connection belong to a thread. Clients are served from another.
        """
        http = uvicorn.Server(self._configuration(service))
        if self.tcp:
            # It takes seconds to load, which should not fall on the first reply.
            jieba_tokenizer()
        with ThreadPoolExecutor(1) as thread, _until_interrupted():
            network = thread.submit(asyncio.run, self._serve(http, service))
            network.add_done_callback(lambda _: self.stop())
            try:
                self._announce()
                self._worker.work()
            finally:
                self._stopping.set()
        network.result()

    def stop(self) -> None:
        self._worker.stop()

    def _announce(self) -> None:
        say(f"chat page:   {self.url}/\nOpenAI API:  {self.url}/v1")
        if self.tcp:
            say(f"contest TCP: {_address(self.tcp)}")
        if not self._local_name:
            say("There is no password: whoever reaches this address can use the server.")
        say("Ctrl-C stops the server.")

    def _configuration(self, service: Service) -> uvicorn.Config:
        return uvicorn.Config(
            build_app(service, self._worker, self._local_name),
            http=http_protocol(self._deadlines),
            ws="none",
            lifespan="off",
            # Its access log would hold what users search for.
            access_log=False,
            log_config=None,
            log_level="error",
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_STOPPING_SECONDS,
        )

    async def _serve(self, http: uvicorn.Server, service: Service) -> None:
        contest = ContestProtocol(service, self._worker, self._deadlines)
        tcp = await asyncio.start_server(contest.answer, sock=self.tcp) if self.tcp else None
        serving = asyncio.create_task(http.serve([self.http]))
        while not (self._stopping.is_set() or serving.done()):
            await asyncio.sleep(0.1)
        if tcp:
            tcp.close()
        http.should_exit = True
        self._worker.reject_all()
        self._deadlines.drop_all()
        await serving


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {host!r} is not an address or a known name") from None
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with {option}") from None
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """Ctrl-C ends the block quietly. So does SIGTERM, on which Paddle would print a crash."""
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        yield


class Deadlines:
    """The connections on which the server is waiting for the client.

    With too many, the oldest goes, so that idle ones cannot lock out a client with a request.
    """

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._timers: dict[asyncio.WriteTransport, asyncio.TimerHandle] = {}

    def start(self, transport: asyncio.WriteTransport) -> None:
        if transport in self._timers:
            return
        if len(self._timers) >= self._capacity.connections:
            self._drop(next(iter(self._timers)))
        loop = asyncio.get_running_loop()
        self._timers[transport] = loop.call_later(self._capacity.seconds, self._drop, transport)

    def clear(self, transport: asyncio.WriteTransport) -> None:
        if timer := self._timers.pop(transport, None):
            timer.cancel()

    def drop_all(self) -> None:
        for transport in list(self._timers):
            self._drop(transport)

    def _drop(self, transport: asyncio.WriteTransport) -> None:
        self.clear(transport)
        transport.abort()


def http_protocol(deadlines: Deadlines) -> type[asyncio.Protocol]:
    """uvicorn alone would wait for ever for a request's first bytes."""

    class TimedProtocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._watch()

        def handle_events(self) -> None:
            super().handle_events()
            self._watch()

        def on_response_complete(self) -> None:
            super().on_response_complete()
            self._watch()

        def pause_writing(self) -> None:
            super().pause_writing()
            self._watch()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            deadlines.clear(self.transport)

        def _watch(self) -> None:
            cycle = self.cycle
            owes_a_reply = cycle and not cycle.more_body and not cycle.response_complete
            if owes_a_reply and not self.flow.write_paused:
                deadlines.clear(self.transport)
            else:
                deadlines.start(self.transport)

    return TimedProtocol


class ContestProtocol:
    """The socket protocol of the 2019 and 2020 contests: a JSON sample in, its bare reply out."""

    def __init__(self, service: Service, worker: Worker, deadlines: Deadlines) -> None:
        self._service, self._worker, self._deadlines = service, worker, deadlines

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The protocol has no errors: a client would take any text for the reply."""
        self._deadlines.start(writer.transport)
        try:
            if body := await _read_request(reader):
                self._deadlines.clear(writer.transport)
                [reply] = await self._worker.ask(
                    lambda: self._steps(body), lambda: _wait_for_reset(reader)
                )
                writer.write(" ".join(segment(reply)).encode())
        except ConnectionError:
            pass
        except InputError:
            # Its message may quote the request.
            say("TCP: no reply: the sample is not valid; POST it to /replies to see why")
        except Exception as error:
            say(f"TCP: no reply: {describe_error(error)[1]}")
        finally:
            self._deadlines.clear(writer.transport)
            writer.close()

    def _steps(self, body: bytes) -> Steps[list[str]]:
        samples = parse_samples(body)
        if len(samples) > 1:
            raise RequestError(400, "a request must be one sample, with a 'history'")
        return self._service.replies(samples)


async def _wait_for_reset(reader: asyncio.StreamReader) -> None:
    """Only a reset shows it: a client that closed may have closed just its sending half."""
    with suppress(OSError):
        while await reader.read(_READ_BYTES):
            pass
        await asyncio.Event().wait()


async def _read_request(reader: asyncio.StreamReader) -> bytes:
    """Nothing marks a request's end but the bracket that closes it. Empty if nothing was sent."""
    body, size, nesting = bytearray(), 0, Nesting()
    while not nesting.has_closed:
        part = await reader.read(_READ_BYTES)
        if not part:
            if body:
                raise RequestError(400, "the request was cut short, or came too slowly")
            break
        size += len(part)
        check_size(size)
        body += part if body else part.lstrip(PADDING)
        # This also turns away HTTP, which any web page can send to this port.
        if body and not body.startswith(b"{"):
            raise RequestError(400, "a request must be a JSON object")
        nesting.read(part)
    return bytes(body)
