"""Each request is priced with its own model, provider and tier, and a sum says when it is only a part."""

from datetime import UTC, datetime

import genai_prices
import pytest

from exporter.activity.prices import Price, Request, cost_of
from exporter.model import Expense, Usage
from tests.site.support import Parsed, Shelf, reply, talk, user
from tests.support import run

SONNET, HAIKU, TIME = "claude-sonnet-4-5", "claude-haiku-4-5", "2026-12-10T07:00:00Z"
TOKENS = Usage(input=100_000, output=20_000)  # 0.60 dollars with Sonnet, 0.20 with Haiku


def listed(model, time=TIME, **given):
    counts = genai_prices.Usage(input_tokens=TOKENS.input, output_tokens=TOKENS.output)
    moment = datetime.fromisoformat(time).astimezone(UTC)
    return float(genai_prices.calc_price(counts, model, genai_request_timestamp=moment, **given).total_price)


def dollars(model, time=TIME, **fields):
    return cost_of(Request(0, time, model, TOKENS, **fields), {}).dollars


def items(shelf, *command):
    return {item["native_id"]: item for item in run(*command, "--out", shelf.root, "--json").json["items"]}


@pytest.mark.parametrize("tier", ["priority", "flex"])
def test_a_service_tier_has_its_own_price(tier):
    expected = listed("gpt-5.6-sol", price_context={"service_tier": tier})
    assert dollars("gpt-5.6-sol", speed=tier) == pytest.approx(expected) != dollars("gpt-5.6-sol")


def test_a_tier_costs_more_also_before_the_library_first_lists_it():
    july = "2026-07-20T10:00:00Z"
    assert dollars("gpt-5.6-sol", july, speed="priority") == pytest.approx(2 * listed("gpt-5.6-sol", july))


def test_a_tier_with_no_known_price_is_named():
    assert cost_of(Request(0, TIME, HAIKU, TOKENS, speed="warp"), {}) == (0.2, f"the warp speed of {HAIKU}")


@pytest.mark.parametrize(
    ("model", "provider"),
    [("gpt-oss-120b", "lmstudio"), ("ollama/deepseek-chat", None), ("deepseek/deepseek-chat:free", "openrouter")],
)
def test_a_local_or_free_model_costs_nothing(model, provider):
    assert dollars(model, provider=provider) == 0


def test_the_provider_that_served_a_model_sets_its_price():
    assert dollars("glm-5.2", provider="zai-coding-plan") == pytest.approx(listed("glm-5.2", provider_id="zai"))
    assert dollars("glm-5.2", provider="zai") != dollars("glm-5.2", provider="zhipuai")
    own = {"office/glm-5.2": Price(10, 0), "glm-5.2": Price(20, 0)}
    costs = [cost_of(Request(0, TIME, "glm-5.2", TOKENS, provider=name), own).dollars for name in ("office", "zai")]
    assert costs == [1, 2]


def test_side_requests_and_totals_are_priced_with_their_own_models(tmp_path):
    aside = talk("aside", user("Go"), reply("Gone", model=SONNET, usage=TOKENS, also=[Expense(TOKENS, HAIKU)]))
    replies = [reply("One", model=SONNET), reply("Two", model=HAIKU)]
    by_model = [Expense(TOKENS, SONNET), Expense(TOKENS, HAIKU)]
    totals = talk("totals", user("Go"), *replies, usage=TOKENS + TOKENS, usage_by_model=by_model)
    found = items(Shelf(tmp_path, aside, totals), "list")
    assert [(item["cost"], item["cost_partial"]) for item in found.values()] == [(0.8, False)] * 2


@pytest.fixture
def shelf(tmp_path):
    replies = {
        "whole": [reply("Done", model=SONNET, usage=TOKENS)],
        "output": [reply("Done", model=SONNET, usage=Usage(output=20_000))],
        "last-call": [reply("Done", model=HAIKU, usage=TOKENS, tokens_are="part")],
        "uncounted": [reply("Done", model=SONNET)],
        "unpriced": [reply("Done", model=SONNET, usage=TOKENS), reply("Again", model="home-made", usage=TOKENS)],
        "unanswered": [],
    }
    return Shelf(tmp_path, *(talk(name, user("Weed the bed"), *said) for name, said in replies.items()))


def test_a_cost_is_partial_where_tokens_or_prices_are_missing(shelf):
    assert {name: (item["cost"], item["cost_partial"]) for name, item in items(shelf, "list").items()} == {
        "whole": (0.6, False),
        "output": (0.3, True),
        "last-call": (0.2, True),
        "uncounted": (None, True),
        "unpriced": (0.6, True),
        "unanswered": (None, False),
    }


def test_each_place_that_shows_a_sum_says_what_is_missing(shelf):
    pages = [shelf.build().site / name for name in ("statistics.html", "days/2026-03-09.html")]
    texts = [Parsed(page.read_text("utf-8")).text for page in pages]
    texts += (run(command, "--since", "2026-03-01", "--out", shelf.root).out for command in ("stats", "report"))
    for text in texts:
        assert "at least $1.70" in text.lower()
        assert "No price is known for home-made. Some or all tokens of 3 conversations were not recorded." in text
    assert "at least $0.30, estimated at list pricesNot all tokens" in Parsed(shelf.html(talk("output"))).text
    assert "at least" not in shelf.html(talk("whole"))
    (day,) = run("report", "--since", "2026-03-01", "--out", shelf.root, "--json").json["days"]
    assert day["cost_partial"] and day["projects"][0]["cost_partial"]


def test_search_and_list_agree_after_prices_change(shelf):
    assert items(shelf.build(), "search", "weed")["unpriced"]["cost"] == 0.6
    shelf.write("site.toml", '[prices]\n"home-made" = { input = 10, output = 0 }')
    for command in (["search", "weed"], ["list"]):
        item = items(shelf, *command)["unpriced"]
        assert (item["cost"], item["cost_partial"]) == (1.6, False)
