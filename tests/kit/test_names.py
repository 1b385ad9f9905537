from random import Random

from dialogue_kit.names import find_names, longest_name, replace_names
from dialogue_kit.text import fold, without_accents, without_spaces


def random_cases():
    random = Random(0)

    def word(longest):
        return "".join(random.choices("a.晚", k=random.randint(0, longest)))

    return [(word(14), [word(4) for _ in range(random.randint(0, 5))]) for _ in range(500)]


def test_longer_names_claim_their_places_first():
    for text, names in random_cases():
        free, expected = list(text), []
        for name in (name for length in (4, 3, 2, 1) for name in names if len(name) == length):
            at = 0
            while at < len(text):
                found = text.startswith(name, at)
                if found and free[at : at + len(name)] == list(name):
                    expected.append((at, at + len(name)))
                    free[at : at + len(name)] = [None] * len(name)
                at += len(name) if found else 1
        assert find_names(text, names) == sorted(expected)
        assert longest_name(text, names) == next((text[start:end] for start, end in expected), "")


def test_replacing_takes_the_longest_name_from_the_left():
    for text, names in random_cases():
        expected, at = "", 0
        while at < len(text):
            name = max((name for name in names if text.startswith(name, at)), key=len, default="")
            expected += f"<{name}>" if name else text[at]
            at += len(name) or 1
        assert replace_names(text, {name: f"<{name}>" for name in names}) == expected


def test_a_refused_span_is_left_to_shorter_names():
    spans = find_names("Paper Boats", ["paper", "paper boat"], ignore_case=True)
    assert spans == [(0, 10)]
    spans = find_names("paper boats", ["paper", "paper boat"], accept=lambda _, end: end != 10)
    assert spans == [(0, 5)]


def test_folding():
    assert fold("Ｃafe\u0301 Straße") == "café strasse"
    assert without_accents("Ｃafé") == "Cafe"
    assert without_spaces(" 晚\u3000风\n") == "晚风"
