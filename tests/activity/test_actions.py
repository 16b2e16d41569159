"""What a call did, whichever agent made it."""

import pytest

from exporter.activity.pairs import pairs
from exporter.activity.recognition import actions
from exporter.activity.summary import what_was_done
from exporter.model import Message, ToolCall, ToolResult
from tests.site.support import used

PATCH = "*** Begin Patch\n*** Update File: f.py\n@@\n a\n-b\n+c\n*** End Patch"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def action(name, given, output="", **fields):
    return actions(used(name, given, output, **fields), "/work")[0]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Bash", {"command": "ls -l"}),
        ("shell", {"command": ["bash", "-lc", "ls -l"]}),
        ("local_shell", {"command": ["ls", "-l"]}),
        ("exec_command", {"cmd": "ls -l"}),
        ("run_commands", {"commands": ["ls -l"]}),
        *((name, {"command": "ls -l"}) for name in ("run_in_terminal", "run_shell_command", "exec")),
    ],
)
def test_every_agents_shell_call_is_a_command(name, given):
    found = action(name, given)
    assert (found.kind, found.command, found.rest) == ("shell", "ls -l", {})


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Edit", {"file_path": "/work/f.py", "old_string": "a\nb", "new_string": "a\nc"}),
        ("edit", {"filePath": "f.py", "oldString": "a\nb", "newString": "a\nc"}),
        ("str_replace_editor", {"command": "str_replace", "path": "f.py", "old_str": "a\nb", "new_str": "a\nc"}),
        ("MultiEdit", {"file_path": "f.py", "edits": [{"old_string": "a\nb", "new_string": "a\nc"}]}),
        ("StrReplaceFile", {"path": "f.py", "edit": {"old": "a\nb", "new": "a\nc"}}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Update File: f.py\n@@\n a\n-b\n+c\n*** End Patch"}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"]}),
        ("patch", {"patch": "--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n a\n-b\n+c\n"}),
        ("replace_in_file", {"path": "f.py", "diff": "------- SEARCH\na\nb\n=======\na\nc\n+++++++ REPLACE"}),
        ("apply_diff", {"path": "f.py", "diff": "<<<<<<< SEARCH\n-------\na\nb\n=======\na\nc\n>>>>>>> REPLACE"}),
    ],
)
def test_every_agents_edit_is_a_diff_with_a_full_path(name, given):
    found = action(name, given)
    assert (found.kind, found.subject, found.paths) == ("edit", "f.py", ["/work/f.py"])
    hunks = [hunk for hunk in found.changes[0].diff().hunks if hunk[0] != "header"]
    assert hunks == [("kept", " a"), ("removed", "-b"), ("added", "+c")]


def test_a_relative_path_on_windows_is_made_full_in_its_own_way():
    [found] = actions(used("Write", {"path": "src/a.py", "content": "x"}), "C:\\work")
    assert found.paths == ["C:\\work\\src\\a.py"]


@pytest.mark.parametrize(
    "part",
    [
        "*** Add File: {0}\n+x\n",
        "--- a/{0}\n+++ b/{0}\n@@ -0,0 +1 @@\n+x\n",
        "diff --git a/{0} b/{0}\nindex 1..2\n--- /dev/null\n+++ b/{0}\n@@ -0,0 +1 @@\n+x\n",
    ],
)
def test_a_patch_counts_each_of_its_files(part):
    names = [f"a/long/way/down/to/file{number}.py" for number in range(12)]
    found = action("apply_patch", {"input": "".join(map(part.format, names))})
    assert [(change.path, change.diff().added) for change in found.changes] == [(f"/work/{n}", 1) for n in names]
    assert what_was_done([found]) == "Edited 12 files"


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("TodoWrite", {"todos": [{"content": "a", "status": "completed"}, {"content": "b", "status": "in_progress"}]}),
        ("update_plan", {"plan": [{"step": "a", "status": "completed"}, {"step": "b", "status": "in_progress"}]}),
        ("SetTodoList", {"todos": [{"title": "a", "status": "Done"}, {"title": "b", "status": "In Progress"}]}),
        ("read_file", {"path": "f.py", "task_progress": "- [x] a\n- [-] b"}),
        ("update_todo_list", {"todos": "[x] a\n[-] b"}),
    ],
)
def test_every_agents_to_do_list_is_a_list(name, given):
    assert [(task.state, task.text) for task in action(name, given).todos] == [("done", "a"), ("doing", "b")]


@pytest.mark.parametrize(
    "calls",
    [
        [
            ("TaskCreate", {"subject": "a"}, "Task #7 created successfully: a"),
            ("TaskCreate", {"subject": "b"}, "Task #8 created successfully: b"),
            ("TaskUpdate", {"taskId": "7", "status": "completed"}, "Updated task #7 status"),
        ],
        [
            ("TodoWrite", {"todos": [{"id": "1", "content": "a"}, {"id": "2", "content": "b"}]}, ""),
            ("TodoWrite", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}, ""),
        ],
    ],
)
def test_a_list_changed_line_by_line_is_shown_as_it_then_stood(calls):
    found = actions([message for number, call in enumerate(calls) for message in used(*call, call_id=str(number))])
    assert [(task.state, task.text) for task in found[-1].todos] == [("done", "a"), ("open", "b")]
    assert found[0].todos[0].state == "open"


@pytest.mark.parametrize(
    ("name", "given", "kind"),
    [
        ("artifacts", {"command": "create", "title": "Plan", "content": "x"}, "edit"),
        ("str_replace_editor", {"command": "view", "path": "f.py"}, "read"),
        ("mcp__notes__memory", {"command": "list"}, "other"),
        ("mcp__slack__list_channels", {}, "other"),
        ("KillShell", {"shell_id": "1"}, "other"),
        ("mcp__postgres__execute_sql", {"command": "select 1"}, "other"),
        ("never_seen", {"command": "ls -l"}, "other"),
        ("ExitPlanMode", {"plan": "# Steps"}, "plan"),
        ("request_user_input", {"questions": [{"question": "Which?"}]}, "question"),
        ("python", {"input": "print(1)"}, "shell"),
        ("task_v2", {"prompt": "x"}, "agent"),
        ("TaskCreate", {"description": "x"}, "todo"),
        ("google_web_search", {"query": "x"}, "web"),
        ("list_directory", {"path": "."}, "search"),
    ],
)
def test_a_tool_is_known_by_its_whole_name_only(name, given, kind):
    assert action(name, given).kind == kind


@pytest.mark.parametrize(
    ("text", "is_error", "outcome", "line"),
    [
        ("Done", False, "succeeded", "Edited f.py"),
        ("String to replace not found", True, "failed", "Tried to edit f.py"),
        (REFUSED, True, "refused", "Tried to edit f.py"),
        ("patch rejected by user", False, "refused", "Tried to edit f.py"),
    ],
)
def test_an_edit_that_did_not_happen_is_not_told_as_done(text, is_error, outcome, line):
    found = action("apply_patch", {"input": PATCH}, text, is_error=is_error)
    assert (found.outcome, what_was_done([found])) == (outcome, line)


def test_a_run_of_calls_is_told_in_one_line():
    done = [action("Read", {"path": "a.py"}), action("Read", {"path": "b.py"}), action("Bash", {"command": "ls"})]
    done += [action("Write", {"path": "src/a.py", "content": ""}), action("Skill", {"skill": "pdf"})]
    assert what_was_done(done) == "Read 2 files, ran 1 command, wrote a.py, used Skill"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("call:a call:b result:b result:a", [[3], [2]]),
        ("call: call: result: result:", [[2], [3]]),
        ("call:a call:a result:a", [[], [2]]),
        ("call:a result:a result:a", [[1, 2]]),
        ("result:a call:a", [[0]]),
        ("result:x call:a", [[0], []]),
    ],
)
def test_results_find_their_calls_whatever_the_ids(script, expected):
    blocks = [word.split(":") for word in script.split()]
    messages = [
        Message("assistant", [ToolCall(id, "t", {})]) if kind == "call" else Message("tool", [ToolResult(id, "")])
        for kind, id in blocks
    ]
    assert [[place.message for place in pair.results] for pair in pairs(messages)] == expected
