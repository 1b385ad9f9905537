"""The manual's links lead somewhere, and it names every setting."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from dialogue_kit.settings import flatten
from ernie_gen_rec import settings as recommender
from pk_chat import settings as chat

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def find_anchors(page):
    """As GitHub makes them from the headings."""
    tokens = parse(page)
    titles = [
        "".join(child.content for child in tokens[index + 1].children)
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def find_broken_links(page):
    children = [child for token in parse(page) for child in token.children or []]
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in children)):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        anchor = unquote(url.fragment)
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert list(find_broken_links(page)) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `cpu` run\n[a](#the-cpu-run) [b](page.md#gone) ![c](gone.png)\n")
    assert list(find_broken_links(page)) == ["page.md#gone", "gone.png"]


@pytest.mark.parametrize(
    ("recipe", "pages"),
    [
        (recommender.Recipe, ["recipes.md", "baselines.md"]),
        (chat.Recipe, ["recipes.md", "pk-chat.md"]),
    ],
    ids=["recommender", "pk-chat"],
)
def test_every_setting_is_named(recipe, pages):
    manual = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    assert [name for name in flatten(recipe().model_dump()) if f"`{name}`" not in manual] == []
