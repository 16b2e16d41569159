"""A title tells its conversation from others, whatever a harness or a habit put around the request."""

import pytest

from exporter.activity.titles import derived_title, has_derived_title
from exporter.model import Conversation
from tests.site.support import reply, used, user

REVIEW = "Review the code changes against the base branch 'main'. The merge base commit is 9f8e7d6."


def title(*messages, branch="main"):
    return derived_title(Conversation("codex", "id", list(messages), cwd="/work", git_branch=branch))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("[[ ## user_query ## ]]\n\nWater the beans", "Water the beans"),
        ("@[System]:\nBe brief.\n\n@[User]:\nWater the beans", "Water the beans"),
        ("---\nname: chore\n---\nWater the beans", "Water the beans"),
        ("You are a careful gardener. Water the beans", "Water the beans"),
        ("why is [acme/shop#12](https://github.com/acme/shop/pull/12) red", "why is acme/shop#12 red"),
        ("why does hooks[name](event) fail", "why does hooks[name](event) fail"),
        ("can you look at\n\n- docs/beans.md", "can you look at docs/beans.md"),
        ("$ make water\nno hose\n\nWhy is there no hose?", "Why is there no hose?"),
        ('Traceback (most recent call last):\n  File "a.py"\nKeyError: beans', "KeyError: beans"),
        ('Review the code changes introduced by commit 1a2b3c4d5e ("Add peas").', "Review of 1a2b3c4: Add peas"),
    ],
)
def test_a_template_a_broken_line_or_pasted_output_is_no_title(prompt, expected):
    assert title(user(prompt)) == expected


def test_a_review_is_named_by_its_branch_and_its_first_finding():
    assert title(user(REVIEW), reply("No findings."), branch="fix/hose") == "Review of fix/hose against main"
    findings = reply("One leak.\n\n- **[P1] Close the tap** (`a.py:3`)")
    assert title(user(REVIEW), findings, branch="fix/hose") == "Review of fix/hose: Close the tap"


def test_a_routine_request_gets_its_branch_its_commit_or_its_file():
    asked, edit = user("commit and push"), used("Write", {"file_path": "/work/src/hose.py", "content": "x"})
    commit = used("Bash", {"command": "git commit -a"}, "[main 1a2b3c4] Add peas", "c2")
    assert title(asked, *commit, branch="fix/hose") == "commit and push · fix/hose"
    assert title(asked, *edit, *commit) == "commit and push · Add peas"
    assert title(asked, *edit) == "commit and push · hose.py"
    assert title(user("Water the beans"), *commit, branch="fix/hose") == "Water the beans"


def test_a_title_that_format_2_derived_is_still_known_as_derived():
    messages = [user("hi"), user("[[ ## user_query ## ]]\n\nWater the beans")]
    assert has_derived_title(Conversation("codex", "id", messages, "[[ ## user_query ## ]]"))
