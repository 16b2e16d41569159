"""Conversations and listings, as a reader uses them."""

import re

from playwright.sync_api import expect

from exporter.site.labels import project_page
from tests.browser.documents import BIG, CHILD, LONG, PLANNED, RICH, page_of
from tests.site.support import Shelf
from tests.support import run


def test_a_reader_gets_from_home_to_a_sub_agent_and_back(visit, base):
    page = visit(base, "index.html")
    page.locator(".cards").get_by_role("link", name="acme/shop").click()
    page.get_by_label("Filter by").fill("total wrong")
    page.get_by_role("link", name=RICH.title).click()
    expect(page.get_by_alt_text("chart")).to_have_js_property("naturalWidth", 1)
    page.get_by_role("link", name=CHILD.title).click()
    page.get_by_role("link", name=RICH.title).click()
    expect(page.locator(".child")).to_be_in_viewport()


def test_steps_and_thinking_are_folded_and_the_switch_leaves_what_was_said(visit, local):
    page = visit(local, page_of(RICH))
    expect(page.get_by_text("wombat")).to_be_hidden()
    page.locator("summary", has_text="Read cart.py, edited cart.py, ran 1 command").click()
    page.locator("summary", has_text="pytest").click()
    expect(page.get_by_text("wombat")).to_be_visible()
    page.get_by_label("Only what was said").check()
    said = page.locator(".transcript").inner_text()
    assert (
        "Let me look." in said
        and said.count("edited cart.py") == 1
        and not re.search("pytest|Thinking|Interrupted", said)
    )
    page.reload()
    expect(page.get_by_label("Only what was said")).to_be_checked()


def test_keys_move_unfold_and_search(visit, local):
    page = visit(local, page_of(RICH))
    for key, text in (
        ("j", "total wrong"),
        ("j", "Let me look"),
        ("n", "another way"),
        ("n", "ship"),
        ("p", "another"),
    ):
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_contain_text(text)
    page.keyboard.type("ko")
    expect(page.get_by_text("wombat")).to_be_visible()
    page.keyboard.press("t")
    expect(page.get_by_text("wombat")).to_be_hidden()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("/wombat\n")
    expect(page.locator("#results a")).to_have_text([RICH.title])


def test_times_show_in_the_archives_zone_unless_they_have_none(visit, tmp_path):
    site = Shelf(tmp_path, RICH).write("site.toml", 'timezone = "Asia/Tokyo"').build().site
    page = visit(site.as_uri() + "/", page_of(RICH), timezone_id="America/Los_Angeles")
    assert page.locator(".turn > header time").all_inner_texts() == ["10 Mar 2026, 08:30", "9 Mar 2026, 23:31"]


def test_code_is_copied_as_it_was_written(visit, served):
    page = visit(served, page_of(RICH), permissions=["clipboard-read", "clipboard-write"])
    page.locator("[data-language=python] .copy").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").endswith('# in cents\n    return sum(cart) + 1, "<ok>"')


def test_a_long_conversation_comes_in_pages_with_one_outline(visit, served):
    page = visit(served, page_of(LONG))
    expect(page.locator(".outline a")).to_have_count(2500)
    assert page.locator(".turn").count() == 400
    page.locator(".outline a", has_text="q2400x").click()
    expect(page.locator("#m4800")).to_be_in_viewport()
    expect(page.locator(".pager").first).to_contain_text("Page 13 of 13")
    page.keyboard.press("[")
    expect(page.locator(".pager").first).to_contain_text("Page 12")


def test_a_five_megabyte_output_is_whole_but_laid_out_only_where_it_is_read(visit, local):
    page = visit(local, page_of(BIG) + "#m1")
    expect(page.locator(".cut")).to_have_count(0)
    assert page.locator(".output").text_content().count("\n") == 170_000 - 1
    skipped = "[...document.querySelectorAll('.long pre')].filter(e => getComputedStyle(e).contentVisibility == 'auto')"
    assert page.evaluate(f"{skipped}.length") > 100


def test_a_listing_is_sorted_and_filtered_over_all_its_pages(visit, base):
    page = visit(base, project_page("many"))
    expect(page.locator(".row")).to_have_count(10)
    page.get_by_label("Order").select_option("oldest")
    expect(page.locator(".row time").first).to_have_text("1 Jun 2025, 10:00")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".row")).to_have_count(20)
    page.get_by_label("Filter by").fill("gecko 57")
    expect(page.locator(".row .title")).to_have_text(["About many57"])
    page.reload()
    expect(page.locator(".row .title")).to_have_text(["About many57"])


def test_a_day_of_the_calendar_opens_its_work_from_the_keyboard(visit, local):
    page = visit(local, "index.html")
    page.locator("[data-day='2025-06-28']").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".row .title")).to_have_count(2)


def test_a_listing_takes_the_date_that_it_shows_and_a_files_name(visit, local):
    page = visit(local, "recent/index.html")
    page.get_by_label("Filter by").fill("2 Jun 2025")
    expect(page.get_by_role("status")).to_have_text("3 conversations")
    page.goto(local + "recent/index.html?file=cart.py")
    expect(page.locator(".row .title")).to_have_text([RICH.title])


def test_a_bar_tells_its_value_when_tapped(visit, local):
    page = visit(local, "statistics.html", has_touch=True)
    page.locator(".plot rect").last.dispatch_event("click")
    expect(page.locator(".value:not(:empty)")).to_contain_text(":")


def test_everything_is_readable_without_javascript(visit, local):
    page = visit(local, project_page("many"), java_script_enabled=False)
    page.get_by_role("link", name="Older").click()
    expect(page.locator("[aria-current=page]")).to_have_text("2")
    page.goto(local + page_of(RICH))
    expect(page.locator(".user time")).to_have_text("Mar 9, 2026, 23:30 UTC")
    page.locator(".run > summary").click()
    page.locator("summary", has_text="pytest").click()
    expect(page.get_by_text("wombat")).to_be_visible()
    page.get_by_label("Only what was said").check()
    expect(page.get_by_text("wombat")).to_be_hidden()


def test_the_colour_scheme_follows_the_system_until_switched_and_print_is_light(visit, local):
    page = visit(local, page_of(RICH), color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 21, 24)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert not any(page.locator(part).is_visible() for part in (".bar", ".side", ".foot"))
    page.emulate_media(media="screen")
    page.locator("#scheme").click()
    page.goto(local + "index.html")
    expect(page.locator("body")).to_have_css("background-color", "rgb(252, 252, 250)")


def test_an_exported_page_works_alone(visit, shelf, tmp_path):
    run("export", "html", RICH.id, "--to", tmp_path / "one.html", "--images", "--out", shelf.root)
    page = visit((tmp_path / "one.html").as_uri())
    expect(page.get_by_alt_text("chart")).to_have_js_property("naturalWidth", 1)
    expect(page.locator(".turn.user").first).to_have_css("border-radius", "14px")
    page.keyboard.press("e")
    expect(page.get_by_text("wombat")).to_be_visible()


def test_a_long_plan_folds_and_what_the_person_said_to_it_stays_in_the_talk(visit, local):
    page = visit(local, page_of(PLANNED))
    page.get_by_label("Only what was said").check()
    expect(page.locator(".plan .verdict")).to_have_text("Sent back")
    assert page.locator(".plan").bounding_box()["height"] < 720
    expect(page.locator(".turn.user").last).to_contain_text("Fewer steps, please")
    expect(page.locator(".outline a")).to_have_text(["Plan the move", "Plan: Move the shelves", "Fewer steps, please"])
    page.get_by_text("Show all").click()
    assert page.locator(".plan").bounding_box()["height"] > 1500


def test_the_keys_for_prompts_go_on_across_pages(visit, served):
    page = visit(served, f"conversations/{LONG.id}.3.html")
    page.keyboard.press("p")
    expect(page.locator(":focus")).to_contain_text("q399x")
    page.keyboard.press("n")
    expect(page.locator(":focus")).to_contain_text("q400x")


def test_back_returns_to_the_open_folds_and_the_same_place(visit, base):
    page = visit(base, page_of(RICH), viewport={"width": 1200, "height": 500})
    page.locator(".run > summary").click()
    page.locator("summary", has_text="pytest").click()
    page.locator(".child").scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    page.locator(".child").click()
    page.go_back()
    expect(page.get_by_text("wombat")).to_be_visible()
    assert top > 0 and abs(page.evaluate("scrollY") - top) < 3


def test_back_returns_to_the_rows_that_were_shown(visit, base):
    page = visit(base, project_page("many") + "?sort=oldest")
    for _ in range(2):
        page.get_by_role("button", name="Show more").click()
    page.locator(".row .title").nth(27).click()
    page.go_back()
    expect(page.locator(".row .title").nth(27)).to_be_in_viewport()


def test_on_a_phone_the_switch_and_the_outline_stay_in_reach(visit, local):
    page = visit(local, page_of(LONG) + "#m300", viewport={"width": 320, "height": 640})
    expect(page.get_by_label("Only what was said")).to_be_in_viewport()
    page.get_by_text("Outline").click()
    page.locator(".outline a", has_text="q148x").click()
    expect(page.locator("#m296")).to_be_in_viewport()
    expect(page.locator(".outline ol")).to_be_hidden()


def test_search_takes_the_filters_on_facts(visit, local):
    page = visit(local, "search.html?q=look&file=cart.py")
    expect(page.locator("#results .title")).to_have_text([RICH.title])
