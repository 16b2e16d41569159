"""What must hold on every kind of page."""

from importlib.resources import files

import pytest
from playwright.sync_api import expect

from exporter.site.labels import project_page, source_page
from tests.browser.documents import EVIL, HOSTILE, MEMORY, RICH, page_of
from tests.site.support import broken_links
from tests.support import run

PAGES = ["index.html", "statistics.html", "search.html", "search.html?q=walrus", project_page("acme/shop")]
PAGES += [source_page("codex"), page_of(RICH), page_of(MEMORY)]
UNFOLD = "document.querySelectorAll('details').forEach((fold) => { fold.open = true; })"
AXE = """axe.run({ preload: false, resultTypes: ["violations"] }).then(({ violations }) => violations
  .filter((one) => ["serious", "critical"].includes(one.impact))
  .flatMap((one) => one.nodes.map((node) => `${one.id}: ${node.html.slice(0, 100)} ${node.failureSummary}`)))"""


def opened(page, url):
    page.goto(url)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.evaluate(UNFOLD)


def test_no_link_is_broken(shelf):
    assert broken_links(shelf.site) == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_no_serious_fault(visit, served, scheme, width):
    axe = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
    page, faults = visit(served, color_scheme=scheme, viewport={"width": width, "height": 900}), {}
    for path in PAGES:
        opened(page, served + path)
        page.evaluate(axe)
        faults[path] = page.evaluate(AXE)
    assert faults == {path: [] for path in PAGES}


def test_no_page_is_wider_than_a_phone(visit, local):
    page = visit(local, "index.html", viewport={"width": 320, "height": 640})
    for path in (*PAGES, page_of(HOSTILE), project_page(EVIL)):
        opened(page, local + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


def test_a_much_wider_font_still_fits_a_phone(visit, local):
    page = visit(local, "index.html", viewport={"width": 320, "height": 640}, bypass_csp=True)
    for path in ("statistics.html", "index.html", "recent/index.html"):
        opened(page, local + path)
        page.add_style_tag(content="* { font-family: monospace !important; letter-spacing: 0.25em !important; }")
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


def test_hostile_text_stays_text_in_every_field(visit, base):
    page = visit(base, "index.html")
    paths = ["index.html", "statistics.html", "search.html?q=gremlin", "recent/index.html?filter=gremlin"]
    for path in (*paths, project_page(EVIL), page_of(MEMORY), page_of(HOSTILE)):
        opened(page, base + path)
        expect(page.locator("main")).to_contain_text(EVIL[3:])
        assert page.locator("body :is(script, iframe, img, [onload], [onerror], [href^=javascript])").count() == 0
    assert page.title().startswith(EVIL)
    assert page.locator("main").text_content().count(EVIL) >= 15


def test_hostile_text_stays_text_in_an_exported_page(visit, shelf, tmp_path):
    run("export", "html", HOSTILE.id, "--to", tmp_path / "one.html", "--images", "--out", shelf.root)
    page = visit((tmp_path / "one.html").as_uri())
    expect(page.locator("h1")).to_have_text(EVIL)
    assert page.locator("body :is(script, iframe, img, svg)").count() == 0


def test_the_policy_stops_a_script_that_got_into_a_page(browser, base):
    page = browser.new_page()
    page.goto(base + page_of(RICH))
    planted = "document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = 1' }))"
    page.evaluate(planted)
    assert page.evaluate("window.ran") is None
    page.close()
