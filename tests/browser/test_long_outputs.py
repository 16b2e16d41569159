"""A page holds the start of a long output, and fetches the rest from the search index."""

import pytest
from playwright.sync_api import expect

from exporter.model import Message, Text
from tests.browser.conftest import hosted
from tests.site.support import Parsed, Shelf, reply, talk, used, user
from tests.support import run

LOG = (
    "\n\x1b[31m" + "".join(f"step {n} 😀 <b>é\r\n\x1b[{32 if n == 900 else 1}m" for n in range(3000)) + "quokka\x07\n\n"
)
FILE = "".join(f"{n:6}→value_{n} = {n}\n" for n in range(5, 400)) + "\nThe file goes on."
ONE = talk(
    "outputs",
    user("Look"),
    *used("Bash", {"command": "make"}, LOG, "c1"),
    *used("Read", {"file_path": "/a/b.py"}, FILE, "c2"),
    *used("Bash", {"command": "cat blob"}, "x😀" * 40_000, "c3"),
    Message("event", [Text("reminder\n" * 500)], kind="context"),
    reply("Done"),
)
PAGE = f"conversations/{ONE.id}.html"
SHOWN = """() => [...document.querySelectorAll(".output, .lines code")].map((box) =>
  [box.textContent, ...[".ansi1", ".ansi2"].map((name) =>
    [...box.querySelectorAll(name)].map((one) => one.textContent).join(""))])"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("outputs"), ONE).build()


@pytest.fixture(params=["folder", "host"])
def address(request, own):
    with hosted(own.site) as host:
        yield host if request.param == "host" else own.site.as_uri() + "/"


def test_unfolding_shows_what_the_exported_page_holds(visit, own, address, tmp_path):
    run("export", "html", "outputs", "--to", tmp_path / "whole.html", "--out", own.root)
    assert "quokka" in (tmp_path / "whole.html").read_text("utf-8") and "quokka" not in own.html(ONE)
    page, whole = visit(address, PAGE), visit(tmp_path.as_uri() + "/", "whole.html")
    expect(page.locator(".cut")).to_have_count(4)
    page.keyboard.press("e")
    expect(page.locator(".cut")).to_have_count(0)
    assert page.evaluate(SHOWN) == whole.evaluate(SHOWN)
    assert page.locator(".numbers").text_content().split() == [str(number) for number in range(5, 400)]
    page.emulate_media(media="print")
    expect(page.get_by_text("quokka")).to_be_visible()


@pytest.mark.parametrize("word", ["quokka", "value_333"])
def test_a_hit_in_the_rest_opens_at_its_line(visit, own, word):
    page = visit(own.site.as_uri() + "/", f"search.html?q={word}")
    expect(page.locator("#results mark").first).to_be_visible()
    page.locator("#results a").first.click()
    in_view = """() => [...(CSS.highlights.get("found") ?? [])].some((range) => {
      const { left, top } = range.getBoundingClientRect();
      return document.elementFromPoint(left + 1, top + 1)?.contains(range.startContainer);
    })"""
    while not page.evaluate(in_view) and page.evaluate("performance.now()") < 20_000:
        page.wait_for_timeout(50)
    assert page.evaluate(in_view)


def test_without_javascript_the_page_says_where_the_rest_is(own):
    text = Parsed(own.html(ONE)).text
    assert f"more lines in the Markdown: convexport show {ONE.id[:8]} --around 4" in text
    assert "value_399" in run("show", ONE.id[:8], "--around", 4, "--out", own.root).out


def test_a_theme_with_its_own_steps_gets_whole_outputs(tmp_path):
    shelf = Shelf(tmp_path, ONE).write("site.toml", '[site]\ntheme = "mine"\n')
    assert "quokka" in shelf.write("mine/templates/steps.html", "{# mine #}").build().html(ONE)
