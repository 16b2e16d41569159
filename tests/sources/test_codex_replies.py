"""What Codex's model writes for the app to read is put into words for a person."""

import json

import pytest

from tests.sources.test_codex_records import events, line, read, reply
from tests.support import said

CONTEXT = line("turn_context", cwd="/work/app")
FINDING = {
    "title": "[P1] Close the file",
    "body": "It leaks.\nEach time.",
    "code_location": {"absolute_file_path": "/work/app/a.py", "line_range": {"start": 3, "end": 5}},
}
VERDICT = {"findings": [FINDING], "overall_correctness": "patch is incorrect", "overall_explanation": "One leak."}


def test_a_reviews_verdict_is_a_list_of_findings(tmp_path):
    found = read(tmp_path, CONTEXT, reply(json.dumps(VERDICT)), reply(json.dumps(VERDICT | {"findings": []})))
    head = "**Verdict: patch is incorrect.** One leak.\n\n"
    assert said(found.one, "assistant") == [
        head + "- **[P1] Close the file** (`a.py:3-5`)\n\n  It leaks.\n  Each time.",
        head + "No findings.",
    ]


def test_directives_stand_after_the_reply_as_an_event(tmp_path):
    text = 'Done.\n\n::git-commit{cwd="/work/app"}\n::git-push{cwd="/work/app" branch="fix/it"} ::next-thing{size=2}'
    conversation = read(tmp_path, reply(text)).one
    assert said(conversation, "assistant") == ["Done."]
    assert events(conversation) == [("notification", "Committed · Pushed fix/it · Next thing (size: 2)")]


def test_a_comment_on_code_is_a_finding(tmp_path):
    text = '::code-comment{title="Leak" body="Say \\"close\\"" file="/work/app/a.py" start=3 end=3}'
    assert said(read(tmp_path, CONTEXT, reply(text)).one, "assistant") == ['- **Leak** (`a.py:3`)\n\n  Say "close"']


@pytest.mark.parametrize(
    "text",
    [
        '```\n::git-commit{cwd="/a"}\n```',
        'It ends with ::git-commit{cwd="/a"} each time.',
        "::before{ color: red }",
        json.dumps(VERDICT | {"author": "a schema of the person's own"}),
    ],
)
def test_what_only_looks_like_them_is_left_alone(tmp_path, text):
    conversation = read(tmp_path, reply(text)).one
    assert (said(conversation, "assistant"), events(conversation)) == ([text], [])
