"""The search page."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from exporter.archive.filters import Filters
from exporter.commands.serve import make_server
from exporter.search.finder import search
from exporter.search.words import composed, terms, words
from tests.browser.documents import RICH, page_of
from tests.recall import history
from tests.search.examples import CASES
from tests.search.questions import HISTORY, OTHERS, QUESTIONS
from tests.site.support import Shelf, talk, user

SEARCH = """async (given) => {
  const form = document.getElementById("search"), results = document.getElementById("results");
  for (const field of form.elements) field.value = given[field.name] ?? "";
  form.requestSubmit();
  while (results.ariaBusy === "true") await new Promise((go) => setTimeout(go, 2));
  const texts = (hit, selector) => [...hit.querySelectorAll(selector)].map((one) => one.textContent);
  return [...results.children].map((hit) => [
    hit.querySelector("a").getAttribute("href"), ...texts(hit, ".snippet, .lacks"), texts(hit, ".snippet mark"),
  ]);
}"""


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("asked") / "a", *HISTORY).build()


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/"
        server.shutdown()


def assert_same_hits(page, root, query, match, **filters):
    hits = search(root, query, Filters(**filters), match=match)
    shown = page.evaluate(SEARCH, {"q": query, "match": match.replace("best", ""), **filters})
    pages = [hit.document["page"].removeprefix("site/") for hit in hits[:50]]
    assert [link.partition("#")[0] for link, *_ in shown] == pages, query
    assert " ".join(hits.notes) in page.locator("#status").text_content()
    for hit, (link, snippet, lacks, marks) in zip(hits[:8], shown, strict=False):
        assert (link.partition("#")[2], lacks.removeprefix("Lacks: ")) == (hit.anchor, ", ".join(hit.lacks)), query
        if hit.anchor:
            assert (snippet, marks) == (hit.snippet, [hit.snippet[start:end] for start, end in hit.marks]), query


@pytest.mark.parametrize("match", ["all", "best"])
def test_the_browser_gives_the_hits_and_snippets_of_the_command_line(visit, local, shelf, match):
    page = visit(local, "search.html")
    for query, filters, _ in [*CASES, ("the", {}, 0), ("a* the", {}, 0), ("u16999*", {}, 0), ("about -gecko", {}, 0)]:
        assert_same_hits(page, shelf.root, query, match, **filters)


def test_the_browser_answers_questions_as_the_command_line_does(visit, asked):
    page = visit(asked.site.as_uri() + "/", "search.html")
    for query in (*QUESTIONS, *OTHERS):
        assert_same_hits(page, asked.root, query, "best")
    assert_same_hits(page, asked.root, "", "best", project="bakery")


def test_a_question_shows_the_passage_that_answers_it_and_opens_there(visit, tmp_path):
    shelf = Shelf(tmp_path / "a", *history.HISTORY).build()
    page = visit(shelf.site.as_uri() + "/", "search.html")
    for query in ("Did we store loyalty points in Redis?", "how large is a batch of flour orders", *history.UNKNOWN):
        assert_same_hits(page, shelf.root, query, "best")
    # "line" stands in every paragraph before the answer.
    assert_same_hits(page, shelf.root, "Why does the printer drop the last line of a receipt?", "best")
    expect(page.locator(".snippet").first).to_contain_text(history.CAUSE)
    page.set_viewport_size({"width": 500, "height": 500})
    page.locator("#results a").first.click()
    expect(page.locator("#m1").get_by_text("buffer has drained")).to_be_in_viewport()


def test_a_hit_shows_its_other_places_and_a_sub_agent_is_marked(visit, asked):
    page = visit(asked.site.as_uri() + "/", "search.html?q=telemetry")
    expect(page.locator(".row", has_text="Sub-agent").locator(".role")).to_have_text("Task")
    page.get_by_role("button", name="Other places").click()
    expect(page.locator(".places a")).to_contain_text("Telemetry blocks the exit")
    page.keyboard.press("Enter")
    page.wait_for_url("**#m4")


def test_serve_searches_by_meaning(visit, asked, model):
    with serving(server := make_server(asked.archive, 0)) as address:
        page = visit(address, server.url.removeprefix(address))
        page.goto(address + "search.html")
        assert_same_hits(page, asked.root, "billing amounts inaccurate, pennies missing", "meaning")
        expect(page.locator("#results .snippet").first).to_contain_text("off by a cent")


class _Caching(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def send_head(self):
        del self.headers["If-Modified-Since"]  # it counts in seconds, and a test is quicker
        return super().send_head()


def test_a_reload_shows_a_rebuilt_site_behind_a_caching_server(visit, tmp_path):
    shelf = Shelf(tmp_path / "a", talk("old", user("otter")), talk("other", user("heron"))).build()
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(_Caching, directory=shelf.site))) as address:
        pages = [visit(address, path) for path in ("search.html?q=otter", "recent/index.html?filter=otter")]
        for page in pages:
            expect(page.get_by_role("status")).to_contain_text("1 ")
        shelf.write("site.toml", '[site]\ntheme = "mine"').write("mine/static/custom.css", "main { opacity: 0.9 }")
        shelf.put(talk("new", user("an otter again"))).build()
        for page in pages:
            page.reload()
            expect(page.get_by_role("status")).to_contain_text("2 ")
            expect(page.locator("main")).to_have_css("opacity", "0.9")


@pytest.mark.parametrize("earlier", [1, 500])
def test_a_fresh_hit_opens_a_fresh_page_behind_a_caching_server(visit, tmp_path, earlier):
    said = [user(f"otter {number}") for number in range(earlier)]
    more = [*(user(f"stoat {number}") for number in range(60)), user("a heron at last")]
    shelf = Shelf(tmp_path / "a", talk("growing", *said)).build()
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), partial(_Caching, directory=shelf.site))) as address:
        page = visit(address, f"{page_of(talk('growing'))}#m{earlier - 1}")
        expect(page.locator(f"#m{earlier - 1}")).to_be_in_viewport()
        shelf.put(talk("growing", *said, *more)).build()
        page.goto(address + "search.html?q=heron")
        expect(page.locator("#results mark")).to_have_text("heron")
        page.locator("#results a").click()
        expect(page.locator(f"#m{earlier + 60}")).to_be_in_viewport()


def test_the_browser_splits_and_folds_words_as_python_does(visit, local):
    ranges = (range(0x20, 0x52F), range(0x5D0, 0x670), range(0x900, 0x970), range(0xE00, 0xE60), range(0x1E00, 0x2190))
    ranges += (range(0x3000, 0x3100), range(0xAC00, 0xAC40), range(0xFB00, 0xFB07), range(0xFE00, 0xFFEF))
    text = " ".join(f"a{chr(code)}B" for some in ranges for code in some)
    text = composed(text + " XMLHttpRequest utf8Decode E0308 ΟΔΟΣ 𝐀𝐁 𠮷野家 " + "longWord" * 9 + " " + "𐐀" * 60)
    script = "(text) => convexport.words.located(text).map(([word]) => convexport.words.terms(word))"
    assert [set(one) for one in visit(local, "search.html").evaluate(script, text)] == list(map(terms, words(text)))


def test_hits_come_as_you_type_and_the_address_keeps_query_and_filters(visit, base):
    page = visit(base, "search.html")
    page.keyboard.type("walr")
    expect(page.locator("#results a")).to_have_count(5)
    expect(page.locator("#results mark").first).to_have_text("Walrus", ignore_case=True)
    page.get_by_label("Project").select_option("数据 平台")
    expect(page.locator("#results a")).to_have_text(["About answered"])
    assert page.url.endswith("?" + urlencode({"q": "walr", "project": "数据 平台"}))
    page.reload()
    expect(page.locator("#results a")).to_have_text(["About answered"])


def test_a_hit_opens_by_keyboard_at_its_message_unfolded(visit, base):
    page = visit(base, page_of(RICH))
    page.get_by_label("Only what was said").check()
    page.goto(base + "search.html?q=wombat")
    expect(page.locator("#results a")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("wombat failed")).to_be_in_viewport()


def test_a_hit_opens_on_a_later_page(visit, base):
    page = visit(base, "search.html?q=q2222x")
    page.locator("#results a").click()
    expect(page.locator("#m4444")).to_be_in_viewport()


def test_a_hit_deep_in_a_long_output_is_scrolled_to_and_marked(visit, local):
    page = visit(local, "search.html?q=u123456x")
    page.locator("#results a").click()
    page.wait_for_url("**/conversations/*")
    seen = """async () => {
      for (let frame = 0; frame < 60; frame++) await new Promise(requestAnimationFrame);
      const [range] = CSS.highlights.get("found"), { x, y } = range.getBoundingClientRect();
      return document.elementFromPoint(x + 2, y + 2) === range.startContainer.parentElement && String(range);
    }"""
    assert page.evaluate(seen) == "u123456x"


def test_further_hits_and_their_snippets_load_on_demand(visit, local):
    page = visit(local, "search.html?q=gecko")
    expect(page.get_by_role("status")).to_have_text("60 hits")
    assert page.locator(".snippet:empty").count() > 30
    page.get_by_role("button", name="Show more").click()
    page.locator("#results li").nth(59).scroll_into_view_if_needed()
    expect(page.locator(".snippet").nth(59)).to_contain_text("gecko")
    page.locator("#results a").nth(59).click()
    page.wait_for_url("**/conversations/*")
    page.go_back()
    expect(page.locator("#results li").nth(59)).to_be_in_viewport()


def test_a_rare_word_loads_a_small_part_of_the_index(visit, served, shelf):
    page = visit(served, "search.html?q=capybara")
    expect(page.locator("#results a")).to_have_text(["AGENTS.md"])
    entries = page.evaluate("performance.getEntriesByType('resource').map((one) => [one.name, one.decodedBodySize])")
    loaded = sum(size for name, size in entries if "/search/" in name)
    assert 0 < loaded < sum(path.stat().st_size for path in shelf.site.glob("search/*/*")) / 10
