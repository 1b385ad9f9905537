import json
import subprocess
import sys
import zipfile
from collections import Counter
from random import Random

import pytest

from ernie_gen_rec.cli import main
from ernie_gen_rec.submission import archive
from ernie_gen_rec.submission.checking import check
from ernie_gen_rec.submission.contest import read_tests
from ernie_gen_rec.submission.lines import UNSEGMENTED, faults_of, tidied
from ernie_gen_rec.submission.order import likelier_order


@pytest.fixture
def checked(contest, tmp_path):
    def checked(lines, ending="\n", **files):
        path = tmp_path / "submission.txt"
        path.write_bytes("".join(line + ending for line in lines).encode())
        return check(path, read_tests(contest.files | files))

    return checked


def found(findings):
    return [(finding["line"], finding["kind"]) for finding in findings]


def test_the_references_are_faultless_and_score_three(contest, checked):
    result = checked(contest.references)
    assert result["valid"] and not result["errors"] and not result["doubts"]
    assert result["samples"] == {task: len(part) for task, part in contest.parts.items()}
    for row in (*contest.parts, "mean", "pooled"):
        assert result["estimate"][row]["score"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("line", "level", "kind"),
    [
        ("", "errors", "empty"),
        (" \u3000", "errors", "empty"),
        ("好\t的", "errors", "tab"),
        ("好 \x1b[2J 的", "errors", "control"),
        ("好 \r 的", "errors", "control"),
        ("好 \u2028 的", "errors", "control"),
        ("[2] 好 的", "errors", "marker"),
        ("[ 2 ] 好 的", "errors", "marker"),
        ("P1 : 好 的", "errors", "speaker"),
        ("好 [ UNK ] 的", "errors", "special_token"),
        ("好 的 </s>", "errors", "special_token"),
        ('{"reply": "ok"}', "errors", "json"),
        ("好  的", "doubts", "spaces"),
        ("好 的 [3] 再见", "doubts", "inner_marker"),
        ("play ##ing", "doubts", "pieces"),
        ("我觉得这部电影真的非常好看", "doubts", "unsegmented"),
        ("好的，再见", "doubts", "unsegmented"),
        ("我 觉 得 这 部 电 影 非 常 好 看", "doubts", "characters"),
    ],
)
def test_a_wrong_line_is_named(contest, checked, line, level, kind):
    lines = list(contest.references)
    lines[20] = line
    result = checked(lines)
    assert found(result[level]) == found(result["errors"] + result["doubts"]) == [(21, kind)]
    assert result["valid"] == (level == "doubts")


@pytest.mark.parametrize(("gap", "kind"), [("", "unsegmented"), (" ", "characters")])
def test_a_whole_subtask_cut_wrongly_is_an_error(contest, checked, gap, kind):
    count = len(contest.parts["duconv"])
    lines = [gap.join("".join(line.split())) for line in contest.references[:count]]
    result = checked(lines + contest.references[count:])
    assert {error["kind"] for error in result["errors"]} == {kind}
    assert max(error["line"] for error in result["errors"]) <= count
    assert (result["estimate"] is None) == (kind == "unsegmented")


def test_a_wrong_count_is_an_error_and_gets_no_estimate(contest, checked):
    for lines in ([], contest.references[1:], [*contest.references, "好"]):
        result = checked(lines)
        assert found(result["errors"]) == [(None, "count")]
        assert (result["lines"], result["estimate"]) == (len(lines), None)


def test_a_file_from_windows_is_doubted_and_scores_the_same(contest, checked):
    first, *rest = contest.references
    result = checked([f"\ufeff{first}", *rest], "\r\n")
    assert result["valid"] and result["estimate"] == checked(contest.references)["estimate"]
    assert Counter(kind for _, kind in found(result["doubts"])) == {"bom": 1, "crlf": len(rest) + 1}


def test_blank_lines_after_the_last_reply_are_only_doubted(contest, checked):
    count = len(contest.references)
    result = checked([*contest.references, "", " "])
    assert found(result["doubts"]) == [(count + 1, "blank_end"), (count + 2, "blank_end")]
    assert result["valid"] and result["estimate"] == checked(contest.references)["estimate"]
    assert found(checked([*contest.references[:-1], "", ""])["errors"]) == [(count, "empty")]


def test_the_order_is_doubted_without_references(contest, checked, tmp_path):
    files = {task: contest.without_references(task, tmp_path / task) for task in contest.files}
    order = ("persona", "duconv", "durecdial")
    result = checked([line for task in order for line in contest.parts[task]], **files)
    assert found(result["doubts"]) == [(None, "order")] and result["estimate"] is None
    assert f"looks like {', '.join(order)};" in result["doubts"][0]["message"]


def test_the_estimate_follows_the_definitions(contest, checked):
    lines = [" ".join(line.split()[: 1 + at % 7]) for at, line in enumerate(contest.references)]
    estimate = checked(lines)["estimate"]

    # Each reply is a prefix of its reference, so it is wholly precise.
    def f1(start, end):
        ours, theirs = (
            len("".join(side[start:end]).replace(" ", "")) for side in (lines, contest.references)
        )
        return 2 * ours / (ours + theirs)

    start, each = 0, []
    for task, part in contest.parts.items():
        each.append(f1(start, start + len(part)))
        start += len(part)
        row = estimate[task]
        assert row["f1"] == pytest.approx(each[-1])
        assert row["score"] == pytest.approx(row["f1"] + row["bleu1"] + row["bleu2"])
    assert estimate["mean"]["f1"] == pytest.approx(sum(each) / 3)
    assert estimate["pooled"]["f1"] == pytest.approx(f1(0, start))


def test_a_subtask_without_references_leaves_no_total(contest, checked, tmp_path):
    persona = contest.without_references("persona", tmp_path / "persona")
    estimate = checked(contest.references, persona=persona)["estimate"]
    assert set(estimate) == {"note", "duconv", "durecdial"}


def test_tidying_leaves_no_error():
    random = Random(0)
    pieces = ["[1]", "[", "]", "UNK", "[SEP]", "p1", ":", "\t", "\n", "\x00", " ", "好", '{"']
    for _ in range(2000):
        reply = tidied("".join(random.choices(pieces, k=6)))
        assert not reply or not any(fault.is_error for fault in faults_of(reply, None))


def test_the_command_names_lines_fails_and_loads_no_paddle(contest, tmp_path):
    lines = list(contest.references)
    lines[1] = lines[2] = lines[3] = lines[8] = ""
    (tmp_path / "mine.txt").write_text("\n".join(lines))
    program = "import sys; sys.modules['paddle'] = None; import ernie_gen_rec.__main__"
    command = [sys.executable, "-c", program, "check", tmp_path / "mine.txt", *contest.options()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "mine.txt:2-4,9: error: empty" in done.stdout and "An estimate" in done.stdout


def test_a_zip_is_read_or_refused_with_its_cause(contest, tmp_path, capsys, monkeypatch):
    path, text = tmp_path / "mine.zip", "\n".join(contest.references).encode()

    def run(method=zipfile.ZIP_DEFLATED, **members):
        with zipfile.ZipFile(path, "w", method) as made:
            for name, content in members.items():
                made.writestr(name, content)
        main(["check", str(path), *contest.options(), "--json"])

    run(**{"out/": b"", "out/a.txt": text, "__MACOSX/out/._a.txt": b"\xff"})
    assert json.loads(capsys.readouterr().out)["valid"]
    monkeypatch.setattr(archive, "MAX_BYTES", len(text))
    for members, cause in (
        ({"a": text, "b": text}, "holds 2 files"),
        ({"a": b"ok\n" + "好".encode("gbk")}, ":2: not UTF-8"),
        ({"a": text, "method": zipfile.ZIP_LZMA}, "other than deflate"),
        ({"a": text + b"\n"}, "too long"),
    ):
        with pytest.raises(SystemExit):
            run(**members)
        assert cause in capsys.readouterr().err
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(SystemExit):
        main(["check", str(path), *contest.options()])
    assert "damaged" in capsys.readouterr().err


def test_real_references_have_no_error_and_show_their_order(corpora, tmp_path):
    names = ("duconv_test.txt", "DuRecDial_test.txt", "Persona_test.json")
    files = [corpora / "lic2021/test" / name for name in names]
    tests = read_tests(dict(zip(("duconv", "durecdial", "persona"), files, strict=True)))
    first, second, third = ([each.reference.text for each in part] for part in tests.values())
    (tmp_path / "references.txt").write_text("\n".join(first + second + third))
    result = check(tmp_path / "references.txt", tests)
    assert result["valid"] and "order" not in {doubt["kind"] for doubt in result["doubts"]}
    assert likelier_order(first + third + second, tests) == ("duconv", "persona", "durecdial")


def test_a_long_line_is_segmented_in_short_pieces(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        f"{faults_of.__module__}.segment", lambda text: sizes.append(len(text)) or list(text)
    )
    assert list(faults_of("龘靐" * 5000, None)) == [UNSEGMENTED]
    assert max(sizes) <= 500
