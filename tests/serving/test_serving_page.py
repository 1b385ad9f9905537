"""The chat page in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving_tools import PATIENCE, Echo, serving, until

from dialogue_kit.records import Background, Fact, Goal
from dialogue_kit.serving.service import Opening, goal_panel

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;'
GOALS = (Goal("寒暄"), Goal("电影推荐", "纸鸢"), Goal("再见"))
OPENINGS = [
    Opening(Background(GOALS, knowledge=(Fact("林", "生日", "1974 - 8 - 26"),)), False, "你好"),
    Opening(
        Background((Goal(MARKUP, MARKUP),), MARKUP, ((MARKUP, MARKUP),), (Fact(*[MARKUP] * 3),)),
        first_words=MARKUP,
    ),
    *(Opening(Background((Goal("话题", f"Film {n}"),)), bot_opens=True) for n in range(3, 2001)),
]
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)
expect.set_options(timeout=PATIENCE * 1000)


class Showing(Echo):
    def converse(self, background, history):
        self.history = [turn.text for turn in history]
        reply = yield from super().converse(background, history)
        edges = [{"predicate": p, "object": o, "fact": 0} for _, p, o in background.knowledge]
        graph = {"entity": reply.text, "edges": edges, "more": 0}
        return reply._replace(
            panel=goal_panel(background.goals, len(history) // 2) | {"graph": graph}
        )


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        yield browser.new_page()
        browser.close()


@pytest.fixture
def model():
    return Showing()


@pytest.fixture
def client(model):
    with serving(model.service(*OPENINGS)) as client:
        yield client
        model.free.set()


@pytest.fixture
def page(tab, client):
    """No test may cause a script error, break the page's policy or reach another origin."""
    addresses, problems = [], []
    listeners = {
        "request": lambda request: addresses.append(request.url),
        "pageerror": lambda error: problems.append(error),
        "console": lambda note: "Failed to load" in note.text or problems.append(note.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(client.url)
    settle(tab)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems
    assert addresses and all(address.startswith(f"{client.url}/") for address in addresses)


def settle(page):
    expect(page.locator("#log")).to_have_attribute("aria-busy", "false")


def say(page, text):
    page.fill("#message", text)
    page.keyboard.press("Enter")


def choose(page, query):
    page.press("#choose", "Enter")
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text(query)


def test_a_conversation_shows_its_goal_and_what_was_copied(page, model):
    page.click("#example")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-current]")).to_have_text("寒暄")
    say(page, "😀𠮷生于1974年8月吗")
    expect(page.locator("[aria-current]")).to_have_text("电影推荐纸鸢")
    assert model.history == ["你好", "你好", "😀𠮷生于1974年8月吗"]
    assert page.locator("mark").all_text_contents() == ["1974年8月"]
    assert page.locator(".facts li").last.text_content() == "林 · 生日 · 1974 - 8 - 26"

    choose(page, "Film 1999")
    expect(page.locator(".bubble")).to_have_text(["opening"])
    assert model.history == [] and page.url.endswith("#1999")


def test_markup_stays_text_and_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 320, "height": 560})
    choose(page, "2")
    settle(page)
    say(page, MARKUP)
    expect(page.locator(".bubble")).to_have_text([MARKUP, MARKUP])
    for part in ("#title", "#example", "#path", ".facts b", "dt >> nth=1", ".entity title"):
        assert MARKUP in page.text_content(part)
    assert page.text_content(".edge title") == f"{MARKUP}: {MARKUP}"
    assert page.locator("mark").count() and not page.locator("body img, body script").count()
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 320]
    expect(page.locator("#send")).to_be_in_viewport(ratio=1)


def test_enter_does_not_send_while_composing(page, model):
    page.focus("#message")
    session = page.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    session.send("Input.dispatchKeyEvent", enter)
    session.send("Input.insertText", {"text": "你"})
    # As Safari does it, after the composition has ended.
    session.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("好")
    assert page.input_value("#message") == "你\n好" and not page.locator(".bubble").count()
    page.keyboard.press("Enter")
    settle(page)
    assert model.heard == ["你\n好"]


def test_an_error_is_shown_and_the_message_is_kept(page, model):
    say(page, "长" * 2001)
    expect(page.get_by_role("alert")).to_contain_text("2,000 characters")
    assert page.input_value("#message") == "长" * 2001
    page.route("**/chat", lambda route: route.abort(), times=1)
    say(page, "again")
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    page.keyboard.press("Enter")
    expect(page.locator(".bubble")).to_have_text(["again", "again"])
    assert model.history == ["again"] and page.locator("#error").is_hidden()


def test_starting_again_drops_the_reply_on_its_way(page, model, client):
    model.free.clear()
    say(page, "old")
    until(lambda: model.heard)
    say(page, "too soon")
    assert page.input_value("#message") == "too soon"
    page.click("#restart")
    settle(page)
    client.wait_for_queue(0)
    say(page, "new")
    model.free.set()
    expect(page.locator(".bubble")).to_have_text(["new", "new"])
    assert model.history == ["new"] and page.locator("#error").is_hidden()
