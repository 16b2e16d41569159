"""Files, commits and pull requests, from each agent's own tools."""

import pytest

from exporter.activity import facts
from exporter.activity.recognition import actions
from exporter.archive.summary import summarize
from exporter.model import Conversation, Message, Text
from exporter.settings import Settings
from tests.site.support import reply, used

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-old\n+new\n+more\n*** End Patch"
BLOCK = "<<<<<<< SEARCH\nold\n=======\nnew\nmore\n>>>>>>> REPLACE"
PRINTED = "hook ran\n[fix/it (root-commit) 1a2b3c4] Mend the gate\n 1 file changed"
URL = "https://github.com/acme/shop/pull/12"


def found(messages, source="any", **fields):
    conversation = Conversation(source, "id", messages, cwd="/work", **fields)
    done = actions(messages, conversation.cwd)
    files = [(f.path, f.added, f.removed) for f in facts.files_changed(facts.edits(conversation, done))]
    commits = [(commit.hash, commit.subject) for commit in facts.commits(conversation, done)]
    return files, commits, [opened.url for opened in summarize(conversation, Settings()).pull_requests]


@pytest.mark.parametrize(
    ("edit", "given", "shell"),
    [
        ("Edit", {"file_path": "/work/src/a.py", "old_string": "old", "new_string": "new\nmore"}, "Bash"),
        ("apply_patch", {"input": PATCH}, "shell"),
        (
            "search_replace",
            {"file_path": "src/a.py", "old_string": "old", "new_string": "new\nmore"},
            "run_terminal_cmd",
        ),
        ("replace", {"file_path": "src/a.py", "old_string": "old", "new_string": "new\nmore"}, "run_shell_command"),
        ("replace_in_file", {"path": "src/a.py", "diff": BLOCK}, "execute_command"),
        ("edit", {"filePath": "/work/src/a.py", "oldString": "old", "newString": "new\nmore"}, "bash"),
        (
            "replace_string_in_file",
            {"filePath": "src/a.py", "oldString": "old", "newString": "new\nmore"},
            "run_in_terminal",
        ),
    ],
    ids=["Claude Code", "Codex", "Cursor", "Gemini CLI", "Cline", "OpenCode", "Copilot"],
)
def test_every_agents_work_gives_the_same_facts(edit, given, shell):
    messages = used(edit, given, "Done", "1") + used(edit, given, "No match", "2", is_error=True)
    messages += used(edit, given, "Rejected by the user.", "3")
    messages += used(shell, {"command": "git commit -am x && false"}, PRINTED, "4", is_error=True)
    messages += used(shell, {"command": "gh pr create --fill"}, f"Creating\n{URL}", "5")
    assert found(messages) == ([("src/a.py", 2, 1)], [("1a2b3c4", "Mend the gate")], [URL])


def test_what_was_only_looked_at_is_no_fact():
    messages = used("Bash", {"command": "cat log.txt"}, PRINTED, "1") + used(
        "Bash", {"command": "gh pr view"}, URL, "2"
    )
    assert found(messages) == ([], [], [])


def test_a_commit_that_the_person_typed_and_a_pull_request_by_other_ways_count():
    messages = [Message("event", [Text("! git commit -m x")], kind="command")]
    messages += [Message("event", [Text(PRINTED)], kind="output")]
    messages += used("mcp__github__create_pull_request", {}, f'{{"html_url": "{URL}"}}')
    assert found(messages, details={"pull_requests": URL + "3"})[1:] == (
        [("1a2b3c4", "Mend the gate")],
        [URL, URL + "3"],
    )


def test_aiders_edits_count_where_it_applied_them():
    text = f"Here.\n\nsrc/a.py\n```py\n{BLOCK}\n```\n\nsrc/b.py\n```py\n{BLOCK}\n```"
    notice = Message("event", [Text("Applied edit to src/a.py\nCommit 1a2b3c4 fix: gate")], kind="notification")
    assert found([reply(text), notice], "aider") == ([("src/a.py", 2, 1)], [("1a2b3c4", "fix: gate")], [])


def test_files_are_named_from_the_top_of_the_checkout():
    messages = used("Write", {"path": "a.py", "content": "x"}, "", "1") + used(
        "Write", {"path": "/etc/b", "content": "x"}
    )
    conversation = Conversation("any", "id", messages, cwd="/work/src", details={"repository_root": "/work"})
    assert [edit.path for edit in facts.edits(conversation, actions(messages, "/work/src"))] == ["src/a.py", "/etc/b"]
