"""What `convexport why` quotes of the conversation that it found."""

import pytest

from exporter.model import Attachment
from tests.site.support import reply, used, user
from tests.why.support import items, session, write

ASKED = "The discount leaves prices with fractions of a cent."
OFFER = "I could round each reduced price to whole cents. Shall I?"


@pytest.fixture
def quoted(tmp_path, checkout):
    def quoted(*messages, others=()):
        (item,) = items(tmp_path, "src/cart.py:2", session("author", "2T11", *messages), *others)
        return [(quote["role"], quote["text"]) for quote in item["quotes"]]

    return quoted


@pytest.mark.parametrize("yes", ["yes", "ok, go ahead", "do it", "Sounds good, thanks!", "option 2", "ja", "继续"])
def test_a_go_ahead_comes_with_the_request_and_the_proposal(quoted, yes):
    found = quoted(user("Rename the logo file"), reply("Renamed."), user(ASKED), reply(OFFER), user(yes), *write())
    assert [role for role, _ in found] == ["request", "proposal", "go-ahead"]
    assert found[0][1] == ASKED and found[1][1].endswith("Shall I?") and "whole cents" in found[1][1]


def test_a_request_of_its_own_stands_alone_though_it_opens_with_ok(quoted):
    asked = "ok now round every discounted price to cents"
    assert quoted(user("Rename the logo file"), reply("Renamed."), user(asked), *write()) == [("request", asked)]


def test_a_question_about_something_else_is_passed_over(quoted):
    found = quoted(user(ASKED), reply("Looking."), user("btw, which port does the server use?"), *write())
    assert found == [("request", ASKED)]


def test_a_file_beside_the_request_is_no_go_ahead(quoted):
    asked = user(ASKED)
    asked.blocks.append(Attachment(path="", name="invoice.pdf"))
    assert quoted(asked, *write()) == [("request", ASKED)]


def test_a_rewound_request_is_passed_over(quoted):
    found = quoted(user(ASKED), user("Round the discount price upwards", rewound=True), *write())
    assert found == [("request", ASKED)]


def test_the_reason_is_the_passage_that_explains_the_code_in_whole_sentences(quoted):
    reason = "I round the price once, because rounding the discount first loses a cent."
    closing = "Done!\n\n" + "The logo looks fine in every theme. " * 60 + f"\n\n{reason}\n\nWant me to commit?"
    assert quoted(user(ASKED), reply("Let me look at the cart."), *write(), reply(closing))[-1] == ("reason", reason)


def test_a_long_request_ends_with_a_sentence(quoted):
    ((_, text),) = quoted(user(f"{ASKED} " + "Customers have written to us about it. " * 40), *write())
    assert text.startswith(ASKED) and text.endswith("about it.") and len(text) < 400


def test_a_plan_that_was_handed_over_comes_with_the_request_that_it_was_made_for(quoted):
    plan = "# Whole cents\n\nRound the reduced price, because a discount leaves fractions."
    planner = session("planner", "2T10", user(ASKED), *used("ExitPlanMode", {"plan": plan}))
    found = quoted(user(f"Implement the following plan:\n\n{plan}"), *write(), others=[planner])
    assert found == [("request", ASKED), ("plan", plan[2:].replace("\n\n", ". "))]
