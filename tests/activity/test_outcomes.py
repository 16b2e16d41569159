"""What came of a conversation, in its own words."""

import re

import pytest

from tests.site.support import Shelf, reply, talk, used, user
from tests.support import run

FOUND = "The cart asked for each price twice, because the **cache** key lacked the currency."


def outcome(tmp_path, *messages):
    Shelf(tmp_path, talk("a", *messages))
    return run("list", "--json", "--out", tmp_path).json["items"][0]["outcome"]


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("Done. Perfect! Added a `--dry-run` flag.\n\nAll tests pass. Want me to push?", "Added a --dry-run flag."),
        (
            "Here's a summary:\n\n- [a.py](/x/a.py): retries now back off\n\nVerified:\n- `make ci`",
            "Retries now back off.",
        ),
        (
            "I found two faults in it:\n\n1. The lock is never freed.",
            "I found two faults in it: The lock is never freed.",
        ),
        ("Some long thoughts come first.\n\n## Verdict\n\nThe patch is unsafe.", "The patch is unsafe."),
        ("It uses `a. B` (e.g. in tests).\n\n| a | b |\n|---|---|\n| 1 | 2 |", "It uses a. B (e.g. in tests)."),
        ("缓存键缺少币种，所以价格被请求了两次。要我修吗？", "缓存键缺少币种，所以价格被请求了两次。"),
        ("Commit `4be19c2` broke the cart.\n\n- [x] Write a test for it", "Commit 4be19c2 broke the cart."),
        ("Which file do you mean?", None),
        ("Both changes are implemented and tested. Committed and pushed.", None),
        ("I'll look at the cart first.", None),
    ],
)
def test_it_is_whole_sentences_that_tell_a_result(tmp_path, said, told):
    assert outcome(tmp_path, user("Why is the cart slow?"), reply(said)) == told


def test_closing_chores_and_rewound_turns_do_not_count(tmp_path):
    rewound = [user("Is it the disk?", rewound=True), reply("The disk is to blame for the cart. " * 9, rewound=True)]
    closing = [user("push it"), reply("Pushed."), user("thanks"), reply("Anything else?")]
    told = outcome(tmp_path, user("Why is the cart slow?"), reply(FOUND), *rewound, *closing)
    assert told == FOUND.replace("**", "")


def test_where_the_reply_says_nothing_the_commit_speaks(tmp_path):
    made = used("Bash", {"command": "git commit -a"}, "[main 1a2b3c4] Cache prices by currency", "1")
    assert outcome(tmp_path, user("commit"), *made, reply("Pushed.")) == "Committed “Cache prices by currency”."


def test_it_shows_everywhere_as_text_and_follows_a_new_rule_at_once(machine):
    machine.claude("s1", "Why is the cart slow?", f"{FOUND} It is `<b>` bad.", *["thanks", "Sure."] * 3)
    machine.build(site=True)
    item = machine.show("s1")
    pages = [item["page"], item["talk_path"], "site/index.html", "site/days/2026-03-01.html"]
    texts = [(machine.out / page).read_text("utf-8") for page in (*pages, "conversations/code-shop/README.md")]
    texts += (machine.run("report", "--since", "2026-03-01", *flag).out for flag in ((), ("--detail",)))
    assert all(re.search(r"the cache key lacked the currency\. It is (&lt;b&gt;|\\<b\\>) bad", text) for text in texts)
    machine.settings('[redact.patterns]\nword = "currency"')
    assert "currency" not in machine.run("report", "--since", "2026-03-01", "--json").out
