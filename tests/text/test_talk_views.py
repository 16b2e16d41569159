"""The talk as each way of reading gives it."""

import pytest

from exporter.model import Memory, Message, Text
from exporter.recall.replies import Replies
from tests.site.support import Parsed, Shelf, reply, talk, used, user
from tests.support import run

PLAN = "# Label the jars\n\n1. Buy **labels**."
MAKER = talk(
    "maker",
    user("Sort *.jam and *.jelly in /home/ada/pantry"),
    *used("Bash", {"command": "ls"}, "a-long-listing", "c1"),
    *used("AskUserQuestion", {"questions": [{"question": "By year?", "options": ["Yes", "No"]}]}, "answered", "c2"),
    user("By fruit", kind="answer"),
    *used("TaskCreate", {"subject": "Count jars"}, "Task #1 created successfully", "c3"),
    *used("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated", "c4"),
    *used("ExitPlanMode", {"plan": PLAN}, "The user doesn't want to proceed with this tool use.", "c5", is_error=True),
    cwd="/home/ada/pantry",
)
FOLLOWER = talk(
    "follower", Message("event", [Text(PLAN)], kind="plan"), reply("Labelled."), started="2026-12-01T10:00:00Z"
)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return Shelf(tmp_path_factory.mktemp("talk"), MAKER, FOLLOWER).build()


def show(shelf, *flags):
    return run("show", "maker", "--out", shelf.root, *flags)


def test_show_gives_the_talk_a_place_in_it_or_its_end(shelf):
    text = show(shelf, "--talk").out
    assert "[1] (Ran 1 command)" in text and "[5] user, answer: By fruit" in text and "a-long-listing" not in text
    last = show(shelf, "--talk", "--last", "2", "--json").json["talk"]
    assert [one["kind"] for one in last] == ["answer", "calls", "plan"]
    around = show(shelf, "--around", "5", "--json").json
    assert (around["first_message"], len(around["messages"])) == (2, 7)
    assert "messages 0 to 11" in run("show", "maker", "--around", "99", "--out", shelf.root, status=1).err


def test_a_model_reads_the_talk_in_one_call(shelf):
    text = Replies(shelf.root).conversation("maker", 0, 0, None, "", True)
    assert "By fruit" in text and "Buy **labels**" in text and "a-long-listing" not in text
    assert text.endswith("This is the end of the conversation.")


@pytest.mark.parametrize("form", ["md", "html"])
def test_an_export_of_the_talk_is_masked_and_holds_no_tool_output(shelf, tmp_path, form):
    for flags in (["--talk"], []):
        run("export", form, "maker", "--to", tmp_path / "out", "--out", shelf.root, *flags)
        text = (tmp_path / "out").read_text("utf-8")
        assert ("a-long-listing" in text) == (not flags)
        assert "By fruit" in text and "~/pantry" in text and "/home/ada" not in text and "<!-- cx:" not in text


def test_the_markdown_shows_plans_questions_and_lists_as_what_they_are(shelf):
    text = next(shelf.root.glob(f"conversations/**/*{MAKER.id[:8]}.md")).read_text("utf-8")
    assert f"<!-- cx:text field=plan -->\n{PLAN}\n" in text
    assert "> ❓ **By year?**\n>\n> - Yes\n> - No\n" in text and "User · answer\n" in text
    assert "> - [ ] Count jars\n" in text and "> - [x] Count jars\n" in text
    assert "```text\nSort *.jam and *.jelly" in text


def test_a_plan_links_its_maker_and_the_conversation_that_carried_it_out(shelf):
    assert f"{FOLLOWER.id}.html#m0" in Parsed(shelf.html(MAKER)).values("href")
    assert f"{MAKER.id}.html#m10" in Parsed(shelf.html(FOLLOWER)).values("href")
    assert '"verdict approved"' in shelf.html(MAKER)


def test_memory_files_link_to_each_other(tmp_path):
    text = "[a](notes/jam.md) [[pickles]] @notes/jam.md `[[pickles]]` [gone](other.md)"
    origins = {"m/MEMORY.md": text, "m/notes/jam.md": "x", "m/pickles.md": "x"}
    index, jam, pickles = (Memory("codex", name, text, machine="m", project="p") for name, text in origins.items())
    links = Parsed(Shelf(tmp_path, index, jam, pickles).build().html(index)).values("href")
    assert [link for link in links if "/" not in link and "#" not in link] == [
        f"{memory.id}.html" for memory in (jam, pickles, jam)
    ]
