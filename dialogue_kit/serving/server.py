"""Listening, answering and stopping."""

import asyncio
import errno
import os
import signal
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.segmentation import jieba_tokenizer
from dialogue_kit.serving.connections import Deadlines, http_protocol
from dialogue_kit.serving.guard import is_loopback
from dialogue_kit.serving.limits import Capacity
from dialogue_kit.serving.routes import application
from dialogue_kit.serving.service import Service
from dialogue_kit.serving.tcp import Contest
from dialogue_kit.serving.worker import Worker

# Above the five seconds for which common clients keep a connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 10
_STOPPING_SECONDS = 2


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
            application(service, self._worker, self._local_name),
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
        contest = Contest(service, self._worker, self._deadlines)
        tcp = await asyncio.start_server(contest.answer, sock=self.tcp) if self.tcp else None
        serving = asyncio.create_task(http.serve([self.http]))
        while not (self._stopping.is_set() or serving.done()):
            await asyncio.sleep(0.1)
        if tcp:
            tcp.close()
        http.should_exit = True
        self._worker.turn_away()
        self._deadlines.drop_all()
        await serving


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {host!r} is not an address or a known name") from None
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with {option}") from None
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None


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
