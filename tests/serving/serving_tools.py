"""Real servers on loopback, and a stand-in for a model that a test can hold up."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from dialogue_kit.records import Background
from dialogue_kit.serving.server import Capacity, Server
from dialogue_kit.serving.service import Opening, Reply, Service

EXAMPLES = Path(__file__).parents[2] / "data/examples"
PATIENCE = 60


class Echo:
    """It repeats the last message. While `free` is clear, it does not finish."""

    def __init__(self):
        self.heard, self.samples, self.free = [], [], threading.Event()
        self.batches = []
        self.free.set()

    def say(self, history):
        text = history[-1].text if history else "opening"
        self.heard.append(text)
        assert self.free.wait(PATIENCE)
        if text.startswith("crash"):
            raise ValueError(text)
        return text

    def replies(self, samples):
        self.batches.append(len(samples))
        for sample in samples:
            self.samples.append(sample)
            yield self.say(sample.history)

    def converse(self, background, history):
        yield from ()
        return Reply(self.say(history), background.knowledge, {})

    def service(self, *openings):
        return Service("echo", openings or [Opening(Background())], self, self.converse)


class Client(httpx.Client):
    def __init__(self, server):
        super().__init__(base_url=server.url, timeout=PATIENCE, trust_env=False, verify=False)
        self.server, self.url = server, server.url

    def connect(self, *, tcp=False):
        listener = self.server.tcp if tcp else self.server.http
        return socket.create_connection(listener.getsockname(), PATIENCE)

    def begin(self, *texts, tcp=False):
        """A connection on which a request has been sent, and nothing read."""
        connection, samples = self.connect(tcp=tcp), [{"history": [text]} for text in texts]
        body = encoded(samples[0] if tcp else samples)
        connection.sendall(body if tcp else head(f"Content-Length: {len(body)}") + body)
        return connection

    def over_tcp(self, body):
        connection = self.connect(tcp=True)
        connection.sendall(body)
        return rest_of(connection)

    def replies(self, samples):
        return self.post("/replies", json=samples).raise_for_status().json()["replies"]

    def wait_for_queue(self, length):
        until(lambda: self.get("/health").json()["queue"] == length)


@contextmanager
def serving(service, port=0, **capacity):
    with Server("127.0.0.1", port, 0, Capacity(**capacity)) as server, Client(server) as client:
        thread = threading.Thread(target=server.run, args=[service], daemon=True)
        thread.start()
        try:
            client.get("/health").raise_for_status()
            yield client
        finally:
            server.stop()
            thread.join(PATIENCE)
            assert not thread.is_alive()


def encoded(value):
    return json.dumps(value, ensure_ascii=False).encode()


def head(length):
    lines = ["POST /replies HTTP/1.1", "Host: localhost", "Connection: close", length, "", ""]
    return "\r\n".join(lines).encode()


def rest_of(connection):
    """What arrives before the server closes the connection."""
    with connection, connection.makefile("rb") as file:
        try:
            return file.read().decode()
        except ConnectionResetError:
            return ""


def messages_of(texts):
    """The last is the user's."""
    roles = ("assistant", "user")
    return [{"role": roles[(len(texts) - at) % 2], "content": one} for at, one in enumerate(texts)]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
