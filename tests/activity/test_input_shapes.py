"""Inputs that only one agent shapes so."""

import pytest

from exporter.activity.diffs import between, from_patch
from exporter.activity.recognition import actions
from exporter.activity.talk import talk
from tests.site.support import used


@pytest.mark.parametrize(
    ("name", "given"),
    [
        (
            "multi_replace_file_content",
            {"TargetFile": "f.py", "ReplacementChunks": [{"TargetContent": "b", "ReplacementContent": "c"}]},
        ),
        ("edit", {"input": "*** Begin Patch\n[f.py#1A2B]\nPUT 2.=2:\n+c\n*** End Patch"}),
        ("edit", {"path": "f.py", "before": "b", "after": "c"}),
        ("search_replace", {"file_path": "f.py", "content": "<<<<<<< SEARCH\nb\n=======\nc\n>>>>>>> REPLACE"}),
        ("file_system.search_replace", {"file_path": "f.py", "changes": [{"old_string": "b", "new_string": "c"}]}),
        ("Create", {"file_path": "f.py", "content": "c"}),
        ("create_new_file", {"filepath": "f.py", "contents": "c"}),
    ],
)
def test_an_edit_is_a_diff_of_its_file(name, given):
    (change,) = actions(used(name, given, ""), "/work")[0].changes
    diff = from_patch(change.new) if change.form == "patch" else between(change.old, change.new)
    assert (change.path, [lines for kind, lines in diff.hunks if kind == "added"]) == ("/work/f.py", ["+c"])


@pytest.mark.parametrize(
    ("name", "given", "output"),
    [
        ("TodoWrite", {"todos": "1. [completed] Mix\n2. [pending] Bake"}, ""),
        ("Checklist", {"checklist": "- [x] Mix\n- [ ] Bake"}, ""),
        ("todo__todo_write", {"content": "- [x] Mix\n- [ ] Bake"}, ""),
        (
            "todo",
            {"op": "done"},
            "Remaining items (1):\n  - Bake [pending] (Bread)\n  Bread:\n    - [X] Mix\n    - [ ] Bake",
        ),
        (
            "todo_list",
            {"command": "complete"},
            '{"tasks": [{"task_description": "Mix", "completed": true}, {"task_description": "Bake"}]}',
        ),
    ],
)
def test_a_to_do_list_is_followed(name, given, output):
    assert [(task.state, task.text) for task in actions(used(name, given, output))[0].todos] == [
        ("done", "Mix"),
        ("open", "Bake"),
    ]


@pytest.mark.parametrize(
    ("name", "given", "kinds"),
    [
        ("ExitSpecMode", {"plan": "# Bake"}, ["plan"]),
        (
            "write_to_file",
            {"TargetFile": "/h/.gemini/antigravity/brain/b1/implementation_plan.md", "CodeContent": "# Bake"},
            ["plan"],
        ),
        ("write_to_file", {"TargetFile": "/work/implementation_plan.md", "CodeContent": "# Bake"}, []),
    ],
)
def test_a_plan_is_talk_and_a_file_of_the_project_is_not(name, given, kinds):
    assert [one.kind for one in talk(used(name, given, ""))] == kinds
