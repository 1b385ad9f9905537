import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, replacing, write_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "file", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text() == "new"


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        write_text(tmp_path / "pipe", "new")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_new_file_has_the_usual_mode(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        with replacing(tmp_path / "weights") as partial:
            save_file({"bias": np.zeros(1)}, partial)
    finally:
        os.umask(before)
    assert (tmp_path / "weights").stat().st_mode & 0o777 == mode


def test_a_replaced_file_keeps_its_mode(tmp_path):
    (tmp_path / "file").touch(0o600)
    write_text(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_the_next_write_removes_what_a_kill_left_but_not_a_live_write(tmp_path):
    program = (
        "import os, pathlib, sys; from dialogue_kit.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as partial:\n"
        "    partial.write_text('ha'); partial.with_name('.tmp').touch(); os._exit(9)"
    )
    (tmp_path / ".mine.1.partial").touch()
    with replacing(tmp_path / "live") as partial:
        partial.write_text("whole")
        before = set(tmp_path.iterdir())
        assert subprocess.run([sys.executable, "-c", program, tmp_path / "killed"]).returncode == 9
        assert set(tmp_path.iterdir()) > before
        write_text(tmp_path / "next", "new")
    assert {path.name for path in tmp_path.iterdir()} == {".mine.1.partial", "live", "next"}
    assert (tmp_path / "live").read_text() == "whole"


def lines_of(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    return [line for _, line in read_lines(tmp_path / "file")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "lines",
    [
        ["你好"],
        ["a,b,c", "雾港,门票,60"],
        ["問題\t答案", "", "幾點開門？\t早上九點。"],
        ["plain,row"] * 9_000 + ["雾港,门票,60"],
        ["上午去爬山，下午在家里看书𠮷"] * 9_000,
    ],
)
def test_text_is_read_as_it_was_saved(tmp_path, lines, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert lines_of(tmp_path, (mark + "\r\n".join(lines)).encode(encoding)) == lines


@pytest.mark.parametrize("text", ["éé", "浣犲ソ", "¡¿§¶", "# coding: gb18030 你好", "龘靐" * 700])
def test_utf8_that_is_also_gbk_stays_utf8(tmp_path, text):
    for start in ("", "é", "éé", "好é"):
        assert lines_of(tmp_path, (start + text).encode()) == [start + text]


@pytest.mark.parametrize("sound_lines", [2, 9_000])
@pytest.mark.parametrize(
    ("encoding", "damage"),
    [("utf-8", b"\xff"), ("utf-8", "鹅".encode("gbk")), ("gbk", b"\x81\n"), ("utf-16", b"a")],
)
def test_damage_is_refused_with_its_line(tmp_path, encoding, damage, sound_lines):
    # Damage in the part that tells the encoding leaves the file to be judged as UTF-8.
    line = 1 if sound_lines == 2 and encoding != "utf-8" else sound_lines + 1
    with pytest.raises(InputError, match=f"file:{line}: not UTF-8"):
        lines_of(tmp_path, ("图书馆几点开门？\n" * sound_lines).encode(encoding) + damage)


@pytest.mark.parametrize("data", ["Müller".encode("cp1252"), "圖書館幾點開門？".encode("big5")])
def test_other_encodings_are_not_taken_for_gbk(tmp_path, data):
    with pytest.raises(InputError, match="file:2: not UTF-8"):
        lines_of(tmp_path, b"name\n" + data)


def test_a_pipe_is_read():
    reader, writer = os.pipe()
    os.write(writer, "你好\r再见\r\r".encode("gbk"))
    os.close(writer)
    assert list(read_lines(Path(f"/dev/fd/{reader}"))) == [(1, "你好"), (2, "再见"), (3, "")]
    os.close(reader)


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="zero:1: line is over"):
        next(read_lines(Path("/dev/zero")))
