"""A reader's main path in Firefox, from a folder and from a host."""

import pytest

from tests.browser import firefox
from tests.browser.documents import CHILD, RICH, page_of


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with firefox.started(tmp_path_factory.mktemp("profile")) as started:
        yield started


def in_view(selector):
    box = f"document.querySelector('{selector}')?.getBoundingClientRect()"
    return f"{box}.height > 0 && {box}.bottom > 0 && {box}.top < innerHeight"


def test_a_reader_gets_from_home_through_a_listing_to_a_sub_agent(driver, base):
    driver.new_tab(base + "index.html")
    driver.click("nav a[href='recent/index.html']")
    driver.fill("[name=filter]", "total wrong")
    driver.wait_until("document.getElementById('status').textContent === '1 conversation'")
    driver.click(".row .title")
    driver.click("a.child")
    driver.wait_until(f"document.querySelector('h1')?.textContent === '{CHILD.title}'")


@pytest.mark.parametrize(("word", "place"), [("wombat", ".output"), ("q2222x", "#m4444"), ("u123456x", ".output")])
def test_a_hit_opens_at_its_message_with_its_word_marked(driver, base, word, place):
    driver.new_tab(base + "search.html")
    driver.fill("#query", word)
    driver.wait_for("#results mark")
    driver.click("#results a")
    driver.wait_until(f"{firefox.MARKED} === '{word}'")
    driver.wait_until(in_view(place))


def test_the_colour_scheme_and_the_switch_hold_on_other_pages(driver, base):
    for scheme, only_said in (("dark", "true"), ("", "false")):
        driver.new_tab(base + page_of(RICH))
        driver.click("#scheme")
        driver.click("#only-said")
        driver.new_tab(base + page_of(CHILD))
        driver.wait_until(f"document.documentElement.dataset.scheme === '{scheme}'")
        driver.wait_until(f"document.getElementById('only-said').checked === {only_said}")
