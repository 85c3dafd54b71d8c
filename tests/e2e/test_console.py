"""The console and the demo's sample site, in a real browser against the real daemon."""

import collections
import json
import re
import time
import urllib.request

import pytest
from browser import DESKTOP, PHONE, Browser
from demo import read_until, running_demo
from selenium.webdriver import Keys

PAGES = {
    "front": "Front page",
    "trends": "Trends",
    "audience": "Audience",
    "reader": "View as reader",
    "rules": "Rules",
    "objective": "Objective",
    "experiments": "Experiments",
}
MARKUP = "<img src=x onerror=alert(1)><b id=injected>&amp;"
SCRIPT_URL = "javascript:alert(1)//https://example.com/"
STORIES = [
    {"id": "ferry", "title": "Ferry returns", "topics": ["local"]},
    {"id": "final", "title": "Cup final tonight", "topics": ["sport"]},
]


class Visitor(Browser):
    """One who knows their way around the console and the site."""

    origin = ""

    def go(self, origin, path):
        self.origin = origin
        self.driver.get("about:blank")
        self.driver.get(origin + path)

    def turn_to(self, page, query=""):
        self.run("location.hash = arguments[0]", f"#/{page}?{query}")
        self.find("h1", PAGES[page])
        # A second drawing goes over the first, and takes away what is not its own.
        self.run("document.querySelector('h1').append(document.createElement('hr'))")
        self.redraw()
        self.until(lambda: not self.texts("main hr") or self.texts("#trouble")[0])
        assert self.texts("#trouble") == [""]

    def open_console(self, origin, page, query="", editor="Ann"):
        self.go(origin, f"/console/#/{page}?{query}")
        self.run("localStorage.setItem('lede.editor', arguments[0])", editor)
        self.find("h1", PAGES[page])

    def redraw(self):
        self.run("dispatchEvent(new Event('redraw'))")

    def focus(self):
        """The name, or else the text, of what has the focus."""
        return self.run("const e = document.activeElement; return e.name || e.textContent")

    def tab_to(self, name):
        for _ in range(30):
            if self.focus() == name:
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab never reaches {name}")

    def submit_dialog(self):
        self.find("dialog .primary:enabled").click()
        self.until(lambda: not self.texts("dialog"))

    def stories(self, module):
        self.find(f"#{module} li")
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.dataset.key)"
        return self.run(script, f"#{module} li")

    def is_too_wide(self):
        return self.run("return document.documentElement.scrollWidth > innerWidth")

    def assert_all_is_text(self):
        assert not self.texts("img, #injected, [href^=javascript]")


@pytest.fixture(scope="module")
def chromium():
    visitor = Visitor()
    yield visitor
    visitor.driver.quit()


@pytest.fixture
def browser(chromium, serve):
    """Fails a test in which a page logs an error, breaks its policy, or calls another server.

    It asks for `serve` so that the page is closed before its daemon is.
    """
    chromium.resize(DESKTOP)
    yield chromium
    chromium.driver.get("about:blank")
    complaints, requests = chromium.complaints(), chromium.requests()
    assert not complaints
    # Chromium draws a date picker's icon from a data: address.
    own = (chromium.origin + "/", "data:")
    assert not [request for request in requests if not request["url"].startswith(own)]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The origin of a demo that has gone live."""
    with running_demo(tmp_path_factory.mktemp("demo")) as process:
        yield re.search(r"(http://\S+)/console/", read_until(process, "/console/"))[1]


@pytest.fixture
def small(daemon):
    """The origin of a daemon with two stories."""
    origin = f"http://{daemon.http_address}"
    call(origin, "upsert_items", items=STORIES)
    return origin


def call(origin, method, **request):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{origin}/v1/{method}", json.dumps(request).encode()) as response:
        return json.load(response)


def test_the_files_are_served_under_a_strict_policy(daemon):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{daemon.http_address}/") as response:
        assert response.url.endswith("/console/")
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert daemon.http("GET", "/site/")[0] == 404


def test_every_page_says_what_it_lacks_when_empty(browser, daemon):
    browser.open_console(f"http://{daemon.http_address}", "front")
    browser.resize(PHONE)
    for page in PAGES:
        browser.turn_to(page)
        assert browser.texts(".empty")
        assert not re.search("NaN|undefined|Infinity|Invalid Date", browser.texts("main")[0])
        assert not browser.is_too_wide()


def test_the_demo_fills_every_page(browser, demo):
    wanted = {
        "front": ["lede-chart canvas", ".range", ".spark", "button.link", ".test"],
        "trends": ["[data-label=Forecast] b", "[data-label=Change]"],
        "audience": [".meters li"],
        "reader": [".reason", ".badge"],
        "rules": ["tbody tr", ".history li"],
        "objective": ["lede-chart canvas", ".meters small"],
        "experiments": [".range"],
    }
    browser.open_console(demo, "front")
    for page, selectors in wanted.items():
        browser.turn_to(page, "module=for_you&user=reader-1" if page == "reader" else "")
        assert all(map(browser.texts, selectors)), page
        assert not re.search("NaN|undefined|Infinity|Invalid Date", browser.texts("main")[0])
        for size in (PHONE, DESKTOP):
            browser.resize(size)
            assert not browser.is_too_wide(), page


def test_a_stored_reader_can_be_picked_and_bad_input_put_right(browser, demo):
    browser.open_console(demo, "reader")
    browser.find("button", "Pick anyone").click()
    browser.until(lambda: browser.find("[name=user]").get_attribute("value").startswith("reader-"))
    browser.find("[name=attributes]").send_keys("phone", Keys.ENTER)
    browser.find(".problem", "name=value")
    browser.press(Keys.HOME, "device=", Keys.ENTER)
    assert browser.find(".reason")


def test_a_slice_narrows_the_figures(browser, demo):
    def impressions():
        return int(browser.texts(".tiles dd")[2].replace(",", ""))

    browser.open_console(demo, "front")
    everyone = impressions()
    browser.find("button.link", "tablet").click()
    browser.find(".panel", "whose device is tablet")
    assert 0 < impressions() < everyone / 2
    assert browser.find("[name=slice]").get_attribute("value") == "device=tablet"
    browser.driver.back()
    browser.until(lambda: browser.find("[name=slice]").get_attribute("value") == "")


def test_a_pin_in_the_console_changes_the_site(browser, demo):
    browser.open_console(demo, "front")
    # The newest, since another might expire meanwhile.
    script = "return [...document.querySelectorAll('.wide tbody tr')].map((e) => e.dataset.key)"
    story = max(browser.run(script)[1:], key=lambda key: int(key.removeprefix("story-")))
    row = f"tr[data-key={story}]"
    browser.find(f"{row} button", "Pin").click()
    browser.find(".preview li", "clicks in home")
    browser.submit_dialog()
    assert browser.find(f"{row} .slot", "1")

    for _ in range(3):
        browser.go(demo, "/site/")
        assert browser.stories("featured")[0] == story

    browser.open_console(demo, "front")
    browser.find(f"{row} button", "Pin by Ann").click()
    browser.find("#notice", "Removed")
    assert story not in [rule["item_id"] for rule in call(demo, "list_rules")["rules"]]


def test_a_persons_own_clicks_change_the_site(browser, demo):
    def topics():
        browser.find("#featured")
        return collections.Counter(topic.lower() for topic in browser.texts("li .topic"))

    browser.go(demo, "/site/")
    browser.run("localStorage.clear()")
    browser.driver.refresh()
    assert len({*browser.stories("featured"), *browser.stories("for-you")}) == 9
    topic, before = topics().most_common()[-1]
    read = []
    for _ in range(2):
        link = browser.find(f"li a:has([data-topic={topic}])")
        read.append(re.search("story=([^&]+)", link.get_attribute("href"))[1])
        link.click()
        browser.until(lambda: f"story={read[-1]}&" in browser.driver.current_url)
        assert read[-1] not in browser.stories("related")
    browser.find("a.back").click()
    assert topics()[topic] > before
    assert not set(read) & set(browser.stories("for-you"))

    browser.find("#as-you").click()
    assert browser.find(".badge.good", "Topics they click")


def test_a_rule_is_made_by_keyboard_alone(browser, small):
    browser.open_console(small, "front", editor="")
    browser.tab_to("Rules")
    browser.press(Keys.ENTER)
    browser.find("h1", "Rules")
    browser.tab_to("New rule")
    browser.press(Keys.ENTER, Keys.RIGHT, Keys.TAB, Keys.DOWN, Keys.TAB, "sport", Keys.TAB, "3")
    browser.find("#suggestions-topic option", "local")
    browser.tab_to("segment")
    browser.press("device=phone")
    browser.find("dialog .primary:enabled")
    assert "Covers 1 live story" in browser.texts(".preview")[0]
    browser.press(Keys.ENTER)
    browser.find("[name=editor]")
    browser.press("Bo", Keys.ENTER)
    browser.find(".history li", "Bo applied")
    assert browser.focus() == "New rule"
    (rule,) = call(small, "list_rules")["rules"]
    wanted = {"action": "BOOST", "topic": "sport", "factor": 3, "segment": {"device": "phone"}}
    assert rule.items() >= wanted.items()

    # The name is not asked for again.
    browser.tab_to("Remove")
    browser.press(Keys.ENTER)
    browser.find(".history li", "Bo removed")
    assert call(small, "list_rules")["rules"] == []


def test_editing_a_rule_keeps_what_was_not_touched(browser, small):
    rule = {"action": "GUARANTEE", "topic": "local", "module": "home", "min_share": 0.07}
    rule |= {"segment": {"city": "Paris, Texas"}, "end_time": "2099-01-02T03:04:05Z"}
    call(small, "put_rule", rule=rule, author="Bo")
    browser.open_console(small, "rules")
    browser.find("button", "Edit").click()
    browser.find("[name=note]").send_keys("For the election")
    browser.submit_dialog()
    (edited,) = call(small, "list_rules")["rules"]
    assert edited.items() >= (rule | {"note": "For the election", "author": "Ann"}).items()


def test_a_conflict_is_refused_with_its_reason(browser, small):
    pin = {"action": "PIN", "item_id": "ferry", "module": "home", "slot": 1}
    call(small, "put_rule", rule=pin, author="Bo")
    browser.open_console(small, "front")
    browser.find("tr[data-key=final] button", "Pin").click()
    browser.find(".preview .problem", "Ferry returns")
    assert not browser.find("dialog .primary").is_enabled()

    # Another editor takes slot 2 between the preview and the click.
    browser.find("[name=slot]").send_keys(Keys.UP)
    button = browser.find("dialog .primary:enabled")
    call(small, "put_rule", rule=pin | {"item_id": "", "topic": "local", "slot": 2}, author="Cy")
    button.click()
    browser.find("form > .problem", "local")
    assert [rule["author"] for rule in call(small, "list_rules")["rules"]] == ["Bo", "Cy"]
    assert all("_rule - Failed to load resource" in line for line in browser.complaints())


def test_a_headline_test_is_started_and_ended(browser, small):
    browser.open_console(small, "front")
    browser.find("tr[data-key=ferry] button", "Test").click()
    browser.press("The ferry is back")
    browser.submit_dialog()
    rival = browser.find(".test li", "The ferry is back")
    assert browser.texts(".test .headline") == ["Ferry returns", "The ferry is back"]
    assert sum(int(text.rstrip("%")) for text in browser.texts(".test b")) in (99, 100, 101)
    rival.find_element("tag name", "button").click()
    browser.submit_dialog()
    ferry = call(small, "list_items")["items"][0]
    assert (ferry["title"], ferry["variants"]) == ("The ferry is back", [])


def test_a_headline_test_does_not_bring_back_a_retracted_story(browser, small):
    browser.open_console(small, "front")
    browser.find("tr[data-key=ferry] button", "Test").click()
    browser.press("The ferry is back")
    call(small, "delete_items", ids=["ferry"])
    browser.press(Keys.ENTER)
    browser.find("dialog .problem", "retracted")
    assert [item["id"] for item in call(small, "list_items")["items"]] == ["final"]


def test_markup_stays_text_and_a_script_is_not_a_link(browser, serve):
    arms = f'arms {{ name: "{MARKUP}" }} arms {{ name: "b" }}'
    quota = f'objective {{ quotas {{ topic: "{MARKUP}" min_share: 0.1 }} }}'
    daemon = serve(
        "--clock=client",
        config=f'modules {{ name: "m" {quota} experiment {{ name: "e" {arms} }} }}',
    )
    origin = f"http://{daemon.http_address}"
    hostile = {"id": MARKUP, "title": MARKUP, "url": SCRIPT_URL, "source": MARKUP}
    hostile |= {"topics": [MARKUP], "variants": [{"id": "a"}, {"id": "b", "title": MARKUP + "!"}]}
    plain = {"id": "plain", "title": "W" * 150, "url": "https://example.com/plain"}
    call(origin, "upsert_items", items=[hostile, plain])
    rule = {"action": "BOOST", "item_id": MARKUP, "factor": 2, "note": MARKUP}
    call(origin, "put_rule", rule=rule, author=MARKUP)
    # The hostile story and device come late, so that they rise.
    for minute, story, device in (("00", "plain", "phone"), ("30", MARKUP, MARKUP)):
        visit = {"module": "m", "count": 2, "time": f"2031-05-04T09:{minute}:00Z"}
        visits = [visit | {"user_id": str(n), "attributes": {"device": device}} for n in range(50)]
        clicks = [
            {"type": "click", "item_id": story, "decision_id": reply["decision_id"]}
            for reply in call(origin, "batch_recommend", requests=visits)["responses"]
        ]
        call(origin, "feedback", events=clicks)

    browser.open_console(origin, "front")
    assert browser.texts("a.headline") == [plain["title"]]
    browser.resize(PHONE)
    for page in PAGES:
        browser.turn_to(page)
        assert MARKUP in browser.texts("main")[0], page
        assert not browser.is_too_wide(), page
        browser.assert_all_is_text()
    browser.turn_to("rules")
    browser.find("button", "Edit").click()
    browser.find(".preview p", MARKUP)
    browser.assert_all_is_text()


def test_markup_stays_text_on_the_site(browser, demo):
    story = {"id": MARKUP, "title": MARKUP, "url": SCRIPT_URL, "payload": MARKUP}
    call(demo, "upsert_items", items=[story | {"topics": [MARKUP], "source": MARKUP}])
    pin = {"id": "hostile", "action": "PIN", "item_id": MARKUP, "module": "home", "slot": 3}
    call(demo, "put_rule", rule=pin, author="Ann")
    browser.go(demo, "/site/")
    teaser = browser.find("#featured h3", MARKUP)
    browser.assert_all_is_text()
    teaser.click()
    browser.find("article h1", MARKUP)
    browser.assert_all_is_text()
    call(demo, "delete_rule", id="hostile", author="Ann")
    call(demo, "delete_items", ids=[MARKUP])


def test_a_poll_disturbs_nothing_and_a_hidden_tab_makes_none(browser, daemon, small):
    def polls():
        samples = daemon.metrics().items()
        return sum(count for name, count in samples if re.search("_count.*ListModules", name))

    browser.open_console(small, "reader")
    browser.find("[name=user]").send_keys("half-typ")
    call(small, "upsert_items", items=[{"id": "ferry", "title": "Ferry delayed"}])
    browser.find(".headline", "Ferry delayed")
    browser.press("ed")
    assert browser.find("[name=user]").get_attribute("value") == "half-typed"

    console = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    before = polls()
    time.sleep(5.5)
    assert polls() == before > 0
    call(small, "upsert_items", items=[{"id": "ferry", "title": "Ferry sails"}])
    browser.driver.close()
    browser.driver.switch_to.window(console)
    browser.find(".headline", "Ferry sails")


def test_it_says_when_the_daemon_is_gone(browser, daemon, small):
    browser.open_console(small, "front")
    daemon.kill()
    browser.redraw()
    browser.find("#trouble", "lede is not answering")
    assert "Ferry returns" in browser.texts(".headline")
    browser.driver.get("about:blank")
    assert all("net::ERR_" in line for line in browser.complaints())
