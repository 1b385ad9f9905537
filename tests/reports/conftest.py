import pytest

from dialogue_kit.synthetic import write_corpus


@pytest.fixture(scope="session")
def small_corpora(tmp_path_factory):
    """Folders of a few dialogues, which are not the demos' and so count as a user's data."""
    root = tmp_path_factory.mktemp("corpora")
    for name in ("durecdial", "duconv", "geoscience"):
        write_corpus(name, root / name, dialogues=12, seed=5)
        for split, count in (("dev", 2), ("test", 4)):
            path = root / name / f"{split}.txt"
            path.write_text("".join(path.read_text().splitlines(True)[:count]))
    return root
