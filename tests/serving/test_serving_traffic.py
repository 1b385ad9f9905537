"""Many clients, slow ones and ones that leave, over HTTP and TCP."""

import socket
import struct
import time
from contextlib import suppress

import pytest
from serving_tools import Echo, encoded, head, rest_of, serving, until

from dialogue_kit.serving.payloads import MAX_BYTES
from dialogue_kit.serving.server import Server


@pytest.fixture
def echo():
    return Echo()


def hold(client, echo):
    """Keep the model busy with one request."""
    echo.free.clear()
    connection = client.begin("first")
    until(lambda: echo.heard)
    return connection


def test_a_full_queue_refuses_and_health_still_answers(echo):
    with serving(echo.service(), queue=2) as client:
        first, second = hold(client, echo), client.begin("second", tcp=True)
        client.wait_for_queue(2)
        refused = client.post("/replies", json={"history": ["third"]})
        assert refused.status_code == 429 and refused.headers["retry-after"] == "1"
        assert rest_of(client.begin("third", tcp=True)) == ""
        echo.free.set()
        assert '["first"]' in rest_of(first) and rest_of(second) == "second"
        assert client.replies({"history": ["fourth"]}) == ["fourth"]
    assert echo.heard == ["first", "second", "fourth"]


def test_what_is_abandoned_is_never_computed(echo):
    with serving(echo.service()) as client:
        first = hold(client, echo)
        leavers = [first, client.begin("gone"), client.begin("gone", tcp=True)]
        stayer = client.begin("half", tcp=True)
        client.wait_for_queue(4)
        stayer.shutdown(socket.SHUT_WR)
        # Closing with no time to linger resets the connection.
        leavers[-1].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        for connection in reversed(leavers):
            connection.close()
        client.wait_for_queue(1)
        echo.free.set()
        assert rest_of(stayer) == "half"
    assert echo.heard == ["first", "half"]


def test_a_batch_takes_turns_with_others(echo):
    with serving(echo.service()) as client:
        echo.free.clear()
        batch = client.begin(*["batch"] * 200)
        until(lambda: echo.heard)
        single = client.begin("single")
        until(lambda: not client.server._worker._turns.empty())
        echo.free.set()
        assert '["single"]' in rest_of(single) and rest_of(batch).count('"batch"') == 200
    assert echo.heard.index("single") == 1


def test_waiting_requests_run_together_in_bounded_batches(echo):
    with serving(echo.service()) as client:
        first = hold(client, echo)
        waiting = [client.begin(f"n{number}", tcp=number % 2) for number in range(20)]
        until(lambda: client.server._worker._turns.qsize() == 20)
        echo.free.set()
        assert '["first"]' in rest_of(first)
        for number, connection in enumerate(waiting):
            assert rest_of(connection).endswith(f"n{number}" if number % 2 else f'["n{number}"]}}')
    assert echo.batches == [1, 16, 4]


def test_a_fault_in_a_batch_reaches_only_its_own_client(echo):
    with serving(echo.service()) as client:
        first = hold(client, echo)
        before, faulty, after = map(client.begin, ("before", "crash", "after"))
        until(lambda: client.server._worker._turns.qsize() == 3)
        echo.free.set()
        assert '["first"]' in rest_of(first) and rest_of(faulty).startswith("HTTP/1.1 500")
        assert '["before"]' in rest_of(before) and '["after"]' in rest_of(after)
    assert echo.batches[:2] == [1, 3]


def test_slow_and_idle_clients_are_dropped_but_not_one_that_waits_for_the_model(echo):
    with serving(echo.service(), seconds=1) as client:
        waiting = [hold(client, echo), client.begin("second", tcp=True)]
        stalled = [client.connect(tcp=tcp) for tcp in (False, False, False, True, True)]
        stalled[1].sendall(b"POST /replies HT")
        stalled[2].sendall(head("Content-Length: 9999") + b"{")
        stalled[4].sendall(b'{"history": [')
        with pytest.raises(ConnectionError):
            for _ in range(2000):
                stalled[2].sendall(b" ")
                time.sleep(0.02)
        assert [rest_of(connection) for connection in stalled] == [""] * 5
        echo.free.set()
        assert '["first"]' in rest_of(waiting[0]) and rest_of(waiting[1]) == "second"


def test_idle_connections_cannot_lock_others_out(echo):
    with serving(echo.service(), connections=4, seconds=600) as client:
        idle = [client.connect() for _ in range(12)]
        assert rest_of(idle[0]) == ""
        assert '["mine"]' in rest_of(client.begin("mine"))
    assert {rest_of(connection) for connection in idle[1:]} == {""}


def test_tcp_reads_until_the_sample_ends_and_answers_in_words(echo):
    with serving(echo.service()) as client:
        connection = client.connect(tcp=True)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in b"\xef\xbb\xbf\n" + encoded({"history": ['我喜欢电影"}']}):
            connection.sendall(bytes([byte]))
            time.sleep(0.001)
        assert rest_of(connection) == '我 喜欢 电影 " }'
        facts = [["纸鸢", "评论", f"第{number}条" * 8] for number in range(1000)]
        assert client.over_tcp(encoded({"history": ["好"], "knowledge": facts})) == "好"
        assert len(echo.samples[-1].background.knowledge) == 1000

        whole = encoded({"turns": ["a", "b", "c", "d"]})
        for bad in (head("Content-Length: 2") + b"{}", b"{]", b'{"a":' * 99, b'{"\xff"}', whole):
            assert client.over_tcp(bad) == ""
        with suppress(ConnectionError):
            assert client.over_tcp(b'{"history": ["' + b"a" * MAX_BYTES) == ""
        assert len(echo.heard) == 2


def test_stopping_tells_those_who_wait(echo):
    with serving(echo.service()) as client:
        first = hold(client, echo)
        client.server.stop()
        late = client.begin("late")
        client.wait_for_queue(2)
        echo.free.set()
        assert '["first"]' in rest_of(first)
        answer = rest_of(late)
        assert answer.startswith("HTTP/1.1 503") and "retry-after" in answer


def test_a_connection_sends_without_waiting_for_an_acknowledgement():
    with Server("127.0.0.1", 0) as server, socket.create_connection(server.http.getsockname()):
        connection, _ = server.http.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
