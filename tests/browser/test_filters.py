"""The calendar, and the filters of listings and search, which keep what the command line's do."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.documents import page_of
from tests.site.support import Shelf, broken_links, talk, used, user
from tests.support import run

NOW = datetime(2026, 3, 12, 9, tzinfo=UTC)
PARENT = talk(
    "parent",
    user("Mend the gate", time="2026-03-02T10:00:00Z"),
    *used("Write", {"file_path": "/work/src/gate.py", "content": "x"}, "", "1"),
    *used("Bash", {"command": "git commit"}, "[main 1a2b3c4] Oil the hinge", "2"),
    cwd="/work",
    started="2026-03-02T10:00:00Z",
)
CHILD = talk(
    "child",
    user("Mend the latch", time="2026-03-03T10:00:00Z"),
    *used("Bash", {"command": "git commit"}, "[main 5d6e7f8] File the latch", "1"),
    *used("Write", {"file_path": "/work/src/latch.py", "content": "x"}, "", "2"),
    cwd="/work",
    parent=PARENT.id,
    started="2026-03-03T10:00:00Z",
)
OLD = talk("old", user("Mend the 3d printer"), started="2023-01-01T10:00:00Z")
LATE = talk("late", user("Mend the roof"), started=f"{NOW - timedelta(1):%Y-%m-%dT%H:%M:%SZ}")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    shelf = Shelf(tmp_path_factory.mktemp("filters"), PARENT, CHILD, OLD, LATE)
    run("note", CHILD.id, "--tag", "rusty", "--out", shelf.root)
    return shelf.build()


@pytest.fixture
def top(own):
    return own.site.as_uri() + "/"


@pytest.fixture
def page(visit, top):
    page = visit(top, "index.html")
    page.clock.set_fixed_time(NOW)
    return page


def expect_rows(page, *documents):
    expect(page.locator(".row .title")).to_contain_text([one.title for one in documents])
    expect(page.locator(".row")).to_have_count(len(documents))


def test_the_calendar_leads_to_other_years(page, own):
    page.get_by_role("link", name="2023", exact=True).click()
    expect(page.locator(".calendar rect")).to_have_count(365)
    page.locator("[data-day='2023-01-01']").click()
    expect_rows(page, OLD)
    assert broken_links(own.site) == []


@pytest.mark.parametrize(("day", "maker", "message"), [("2026-03-02", PARENT, 3), ("2026-03-03", CHILD, 1)])
def test_a_days_commit_leads_to_where_it_was_made_also_by_a_sub_agent(page, day, maker, message):
    page.locator(f"[data-day='{day}']").click()
    expect_rows(page, PARENT)
    page.locator(".commits a").click()
    page.wait_for_url(f"**/{page_of(maker)}#m{message}")


def test_a_sub_agents_tag_leads_to_it(page, top):
    page.goto(top + page_of(CHILD))
    page.get_by_role("link", name="rusty").click()
    expect_rows(page, CHILD)


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("file", "/work/src/gate.py", [PARENT]),
        ("file", "/src/gate.py", []),
        ("file", "./src/latch.py", [CHILD]),
        ("file", "/work/src/", [CHILD, PARENT]),
        ("commit", "5d6e7f8" + "a" * 33, [CHILD]),
    ],
)
def test_a_filter_keeps_what_it_does_on_the_command_line(page, top, own, name, value, found):
    listed = run("list", f"--{name}", value, "--out", own.root, "--json").json["items"]
    assert [item["id"] for item in listed] == [one.id for one in found]
    for path in ("recent/index.html", "search.html"):
        page.goto(f"{top}{path}?{urlencode({name: value})}")
        expect(page.get_by_role("status")).not_to_be_empty()
        expect_rows(page, *found)


def test_a_listing_takes_a_day_in_many_spellings(page, top):
    spellings = {key: [PARENT] for key in ("2026-03-03", "20260303", "3 Mar", "March 3rd", "03/03/2026", "3.3.2026")}
    spellings |= {"January 2023": [OLD], "2026-03": [LATE, PARENT], "yesterday": [LATE], "today": []}
    spellings |= {"2w": [LATE, PARENT], "3d": [LATE, OLD]}
    for text, found in spellings.items():
        page.goto(f"{top}recent/index.html?{urlencode({'filter': text})}")
        expect(page.get_by_role("status")).not_to_be_empty()
        expect_rows(page, *found)


def test_the_search_page_takes_a_span_in_its_address(page, top):
    page.goto(top + "search.html?q=mend&since=1w&until=yesterday")
    expect_rows(page, LATE)
    expect(page.locator("[name=since]")).to_have_value("2026-03-05")


@pytest.mark.parametrize("match", ["", "all"])
def test_a_full_hash_finds_the_commit_that_git_printed_short(page, top, match):
    page.goto(f"{top}search.html?q=1a2b3c4{'d' * 33}&match={match}")
    expect_rows(page, PARENT)
    expect(page.locator("#results mark")).to_have_text("1a2b3c4")
