import os
import time
from contextlib import closing

import pytest

from dialogue_kit.prediction import Loader
from dialogue_kit.processes import Pool
from dialogue_kit.serving import team
from dialogue_kit.serving.team import Team


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def square_slowly(number):
    time.sleep(0.05)
    return number**2, os.getpid()


@pytest.fixture
def pool():
    with closing(Pool(1, int)) as pool:
        until(lambda: pool.size == 2)
        yield pool


def test_this_process_and_a_worker_share_the_items(pool):
    found = dict(pool.map_unordered(lambda n: (n**2, os.getpid()), range(40), square_slowly))
    assert {n: square for n, (square, _) in found.items()} == {n: n**2 for n in range(40)}
    assert {pid for _, pid in found.values()} - {os.getpid()}


def test_nothing_waits_for_a_worker_that_is_still_starting():
    with closing(Pool(1, lambda: time.sleep(3600))) as pool:
        assert dict(pool.map_unordered(abs, [-1, -2], abs)) == {-1: 1, -2: 2}
        assert pool.size == 1


def test_a_dead_workers_item_is_done_here(pool, capsys):
    found = dict(pool.map_unordered(lambda _: os._exit(7), range(6), square_slowly))
    assert found == {n: (n**2, os.getpid()) for n in range(6)}
    assert pool.size == 1 and "died (status 7)" in capsys.readouterr().err


def test_a_workers_error_is_raised_here_and_the_pool_goes_on(pool):
    with pytest.raises(ZeroDivisionError):
        list(pool.map_unordered(lambda n: n / 0, range(20), square_slowly))
    assert dict(pool.map_unordered(abs, [-1, -2], abs)) == {-1: 1, -2: 2}


@pytest.fixture
def both(tmp_path, monkeypatch):
    class Signing:
        def replies(self, samples):
            time.sleep(0.2)
            return ((one, os.getpid()) for one in samples)

    (tmp_path / "recipe.yaml").write_text("seed: 1")
    monkeypatch.setattr(team, "process_count", lambda *_: 2)
    with closing(Team(Signing(), Loader(lambda *_: Signing(), tmp_path))) as both:
        yield both


def signers(both):
    letters, pids = zip(*both.replies("abcde"), strict=True)
    assert "".join(letters) == "abcde"
    return set(pids)


def test_a_busy_server_shares_a_batch_and_keeps_its_order(both):
    assert list(both.replies("a")) == [("a", os.getpid())] and both._pool is None
    until(lambda: len(signers(both)) == 2)


def test_no_worker_answers_from_a_run_that_changed_after_the_server_started(both, tmp_path):
    (tmp_path / "recipe.yaml").write_text("seed: 2")
    signers(both)
    until(lambda: both._pool._deaths or both._pool.size == 2)
    assert signers(both) == {os.getpid()}
