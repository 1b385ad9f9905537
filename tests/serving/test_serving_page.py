"""The chat page in headless Chromium."""

import re
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from serving_tools import PATIENCE, Echo, serving, until

from dialogue_kit.records import Background, Fact, Goal
from dialogue_kit.serving.routes import read_labels
from dialogue_kit.serving.service import GraphOverview, Opening, goal_panel

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;'
LONG = "一段很长的介绍。" * 100 + "完"
GOALS = (Goal("寒暄"), Goal("电影推荐", "纸鸢"), Goal("再见"))
OPENINGS = [
    Opening(Background(GOALS, knowledge=(Fact("林", "生日", "1974 - 8 - 26"),)), False, "你好"),
    Opening(
        Background((Goal(MARKUP, MARKUP),), MARKUP, ((MARKUP, MARKUP),), (Fact(*[MARKUP] * 3),)),
        first_words=MARKUP,
        overview=GraphOverview(1, 1, [MARKUP], is_partial=True),
    ),
    Opening(
        Background(situation="河边", knowledge=(Fact("云塔", "简介", LONG),)),
        overview=GraphOverview(1200, 34567, ["门票", "地址"], ["云塔在哪？", "门票呢？"]),
    ),
    *(Opening(Background((Goal("话题", f"Film {n}"),)), bot_opens=True) for n in range(4, 2001)),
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
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        yield browser
        browser.close()


@pytest.fixture
def tab(browser, request):
    """With empty storage. A test may give the browser's options as this fixture's parameter."""
    with browser.new_context(**{"locale": "en-US", **getattr(request, "param", {})}) as context:
        yield context.new_page()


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


def talk(page, *texts):
    for text in texts:
        say(page, text)
        settle(page)


def reload(page):
    page.reload()
    settle(page)


def shown(page):
    """The conversation and the draft."""
    return page.locator(".bubble").all_text_contents(), page.input_value("#message")


def choose(page, query):
    page.press("#choose", "Enter")
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text(query)


def test_a_conversation_shows_its_goal_and_what_was_copied(page, model):
    page.click(".example")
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
    reload(page)
    page.click(".facts button")
    for part in ("#title", ".example", "#path", ".facts b", "dt >> nth=1", ".entity title"):
        assert MARKUP in page.text_content(part)
    for part in ("#predicates", "#fact-about", "#fact-value", ".user"):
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


def test_a_reload_keeps_the_conversation_its_panels_and_the_draft(page, model):
    talk(page, "你好", "1974年8月")
    page.fill("#message", "half\nwritten")
    before = page.inner_html("main"), page.inner_html("aside")
    reload(page)
    assert (page.inner_html("main"), page.inner_html("aside")) == before
    assert page.input_value("#message") == "half\nwritten" and len(model.heard) == 2
    talk(page, "next")
    assert model.history == ["你好", "你好", "1974年8月", "1974年8月", "next"]
    reload(page)
    assert shown(page) == ([*model.history, "next"], "")


def test_each_scenario_keeps_its_own_conversation_and_draft(page, model):
    talk(page, "one")
    page.fill("#message", "draft")
    choose(page, "1999")
    settle(page)
    reload(page)
    assert shown(page) == (["opening"], "") and model.heard == ["one", "opening"]
    talk(page, "two")
    assert model.history == ["opening", "two"]
    choose(page, "1")
    expect(page.locator(".bubble")).to_have_text(["one", "one"])
    assert page.input_value("#message") == "draft"


def test_nothing_is_erased_without_asking(page):
    page.fill("#message", "mine")
    page.click(".example")
    assert page.input_value("#message") == "mine\n你好"
    choose(page, "1999")
    settle(page)
    talk(page, "kept")
    page.fill("#message", "draft")
    page.click("#choose")
    page.fill("#query", " ")
    expect(page.locator("#found")).to_contain_text("2,000 found")
    page.keyboard.press("Enter")
    assert page.is_visible("#picker") and page.url.endswith("#1999")
    page.click("#picker .close")

    page.once("dialog", lambda question: question.dismiss())
    page.click("#restart")
    assert shown(page) == (["opening", "kept", "kept"], "draft")
    page.once("dialog", lambda question: question.accept())
    page.click("#restart")
    settle(page)
    reload(page)
    assert shown(page) == (["opening"], "draft")


def test_a_conversation_goes_on_only_with_its_own_run_and_scenario(tab, model):
    def serve(fingerprint, opening, port):
        servers.close()
        service = model.service(opening)._replace(fingerprint=fingerprint)
        return servers.enter_context(serving(service, port))

    with ExitStack() as servers:
        client = serve("run", OPENINGS[0], 0)
        port = client.base_url.port
        tab.goto(client.url)
        settle(tab)
        talk(tab, "first")
        # The last two are runs that give no fingerprint.
        for run, at in [("run", 1), ("other", 0), ("", 0), ("", 0)]:
            serve(run, OPENINGS[at], port)
            talk(tab, "stray")
            assert "another run" in tab.text_content("#error")
            reload(tab)
            assert shown(tab) == ([], "stray") and tab.is_visible("#earlier")
        serve("run", OPENINGS[0], port)
        reload(tab)
        talk(tab, "second")
    assert model.heard == ["first", "second"] and model.history == ["first", "first", "second"]


def test_two_tabs_share_a_conversation(page, model):
    other = page.context.new_page()
    other.goto(page.url)
    settle(other)
    talk(page, "one")
    page.fill("#message", "two")
    expect(other.locator("#message")).to_have_value("two")
    other.press("#message", "Enter")
    expect(page.locator(".bubble")).to_have_text(["one", "one", "two", "two"])
    expect(page.locator("#message")).to_be_empty()


@pytest.mark.parametrize(
    "fault",
    [
        "Storage.prototype.setItem = () => { throw new Error('full') }",
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('off') } })",
    ],
)
def test_without_storage_the_page_works_and_warns(page, fault):
    assert page.is_hidden("#unsaved")
    page.add_init_script(fault)
    reload(page)
    talk(page, "one")
    choose(page, "1999")
    choose(page, "寒暄")
    assert shown(page) == (["one", "one"], "") and page.is_visible("#unsaved")


def test_a_cancelled_message_goes_back_into_the_box(page, model, client):
    talk(page, "one")
    model.free.clear()
    ways = [lambda: page.click(".cancel"), lambda: page.keyboard.press("Escape"), page.reload]
    for cancel in ways:
        say(page, "slow")
        client.wait_for_queue(1)
        page.keyboard.insert_text("more")
        cancel()
        settle(page)
        client.wait_for_queue(0)
        assert shown(page) == (["one", "one"], "slow\nmore") and page.is_hidden("#error")
        expect(page.locator("#message")).to_be_focused()
    model.free.set()
    talk(page, "again")
    assert shown(page) == (["one", "one", "again", "again"], "")
    assert model.history == ["one", "one", "again"]


@pytest.mark.parametrize(
    "tab", [{"has_touch": True, "viewport": {"width": 360, "height": 640}}], indirect=True
)
def test_facts_and_cards_open_by_touch_and_by_keyboard(page):
    choose(page, "3")
    talk(page, "云塔")
    page.tap("#graph summary")
    for part in (".facts button", ".edge"):
        for key in (None, "Enter", "Space"):
            page.press(part, key) if key else page.tap(part)
            assert page.inner_text("#fact-text").split() == ["云塔", "·", "简介", LONG]
            expect(page.locator("#fact .close")).to_be_in_viewport(ratio=1)
            page.keyboard.press("Escape") if key else page.tap("#fact .close")
            assert page.is_hidden("#fact")
            expect(page.locator(part)).to_be_focused()
    page.press(".entity", "Tab")
    expect(page.locator(".edge")).to_be_focused()


def test_the_first_screen_says_what_the_graph_holds(page):
    assert page.is_hidden("#overview")
    choose(page, "2")
    assert page.inner_text("#size") == "Entities: over 1 · Facts: over 1"
    choose(page, "3")
    assert page.inner_text("#size") == "Entities: 1,200 · Facts: 34,567"
    assert page.locator("#predicates li").all_inner_texts() == ["门票", "地址"]
    for question in ("云塔在哪？", "门票呢？"):
        page.get_by_role("button", name=question).click()
        assert page.input_value("#message") == question


@pytest.mark.parametrize(
    ("tab", "language"),
    [({"locale": "zh-CN"}, "zh"), ({"locale": "zh-TW"}, "zh"), ({"locale": "de-DE"}, "en")],
    indirect=["tab"],
)
def test_labels_are_in_the_browsers_language(page, language):
    labels = read_labels()[language]
    choose(page, "3")
    talk(page, "云塔", "crash")
    assert page.get_attribute("html", "lang") == language
    assert page.inner_text("#send") == labels["send"]
    assert page.inner_text("#error") == labels["error_500"]
    attributes = page.locator("[aria-label], [placeholder]").evaluate_all(
        "all => all.flatMap(one => [one.ariaLabel, one.placeholder ?? ''])"
    )
    words = set(re.findall("[A-Za-z]+", " ".join([page.inner_text("body"), *attributes])))
    assert (words == {"echo"}) == (language == "zh")


def test_every_language_has_every_label_with_the_same_fields():
    fields = {
        language: {name: set(re.findall(r"{\w+}", text)) for name, text in labels.items()}
        for language, labels in read_labels().items()
    }
    assert "zh" in fields and all(one == fields["en"] for one in fields.values())
