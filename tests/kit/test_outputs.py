import json

import pytest

from dialogue_kit import prediction
from dialogue_kit.errors import InputError
from dialogue_kit.outputs import Output
from dialogue_kit.prediction import predict
from dialogue_kit.processes import Pool


def write(path, text, kind="report", **options):
    with Output(path, kind, **options).open() as file:
        file.write(text)


def test_an_output_replaces_only_an_unchanged_one_of_its_kind(tmp_path):
    path = tmp_path / "out"
    path.touch()
    write(path, "first")
    write(path, "second")
    with pytest.raises(InputError, match="--overwrite"):
        write(path, "replies", kind="file of replies")
    path.write_text("second, edited")
    with pytest.raises(InputError, match="--overwrite"):
        write(path, "third")
    assert path.read_text() == "second, edited"
    write(path, "third", overwrite=True)
    assert path.read_text() == "third"


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(InputError, match="--overwrite"), Output(tmp_path / "out", "report").open():
        (tmp_path / "out").write_text("mine")
    assert (tmp_path / "out").read_text() == "mine"


class Echo:
    def __init__(self, stop_at=None):
        self.stop_at, self.asked = stop_at, []

    def replies(self, samples):
        for sample in samples:
            if len(self.asked) == self.stop_at:
                raise KeyboardInterrupt
            self.asked.append(sample.history[-1].text)
            yield self.asked[-1]


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "test.txt"
    path.write_text("".join(json.dumps({"history": [text]}) + "\n" for text in "abcde"))
    return path


def test_predict_spares_a_training_corpus_before_any_work(corpus, tmp_path):
    train, responder = tmp_path / "train.txt", Echo()
    train.write_text(corpus.read_text())
    with pytest.raises(InputError, match="--overwrite"):
        predict(responder, corpus, train)
    with pytest.raises(InputError, match="a file of their own"):
        predict(responder, corpus, corpus, overwrite=True)
    assert train.read_text() == corpus.read_text() and not responder.asked


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [("run", "run", "de"), ("run", "other", "abcde"), ("", "", "abcde")],
)
def test_a_stopped_prediction_resumes_only_the_same_work(corpus, tmp_path, first, second, left):
    out, responder = tmp_path / "out.txt", Echo()
    with pytest.raises(KeyboardInterrupt):
        predict(Echo(stop_at=3), corpus, out, origin=first)
    assert not out.exists()
    predict(responder, corpus, out, origin=second)
    assert responder.asked == list(left) and out.read_text().split() == list("abcde")
    assert not list(tmp_path.glob("*.progress"))


@pytest.fixture
def shuffled(tmp_path):
    """Two conversations' samples, mixed and with the later turns first."""
    lines = [
        {"situation": name, "history": [f"{name}{turn}" for turn in range(count)]}
        for count in (5, 1, 3)
        for name in "ba"
    ]
    path = tmp_path / "shuffled.txt"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_conversation_is_answered_together_and_written_in_the_files_order(shuffled, tmp_path):
    out, responder = tmp_path / "out.txt", Echo()
    with pytest.raises(KeyboardInterrupt):
        predict(Echo(stop_at=2), shuffled, out, origin="run")
    predict(responder, shuffled, out, origin="run")
    assert responder.asked == ["b4", "a0", "a2", "a4"]
    assert out.read_text().split() == ["b4", "a4", "b0", "a0", "b2", "a2"]


def load_echo(run, overrides):
    return Echo()


def test_a_long_file_is_shared_among_processes(shuffled, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "CHUNK_SAMPLES", 1)
    monkeypatch.setattr(prediction, "process_count", lambda *_: 2)
    pools = []
    monkeypatch.setattr(prediction, "Pool", lambda n, job: pools.append(n) or Pool(n, job))
    out, responder = tmp_path / "out.txt", Echo()
    predict(responder, shuffled, out, loader=prediction.Loader(load_echo, tmp_path))
    assert out.read_text().split() == ["b4", "a4", "b0", "a0", "b2", "a2"]
    assert pools == [1]
