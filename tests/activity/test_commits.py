"""Commits and pull requests are found however they were made, and never where they were only looked at."""

import json

import pytest

from exporter.activity import facts
from exporter.activity.recognition import actions
from exporter.model import Conversation
from tests.site.support import used

FULL = "1a2b3c4" + "0" * 33
LOUD = "[main 1a2b3c4] Mend the gate\n 1 file changed, 1 insertion(+)"
LOG = "1a2b3c4 (HEAD -> main) Mend the gate\n9f8e7d6 Build the fence"
URL = "https://github.com/acme/shop/pull/12"
OTHER = "https://github.com/acme/shop/pull/7"


def ran(*commands):
    """Each is a command with its output. An output that starts with `fatal` is of one that failed."""
    return [
        message
        for number, (command, output) in enumerate(commands)
        for message in used("Bash", {"command": command}, output, f"c{number}", is_error=output.startswith("fatal"))
    ]


def found(finder, messages, cwd="/work"):
    return finder(Conversation("any", "id", messages, cwd=cwd), actions(messages, cwd))


@pytest.mark.parametrize(
    "commands",
    [
        [("git commit -qam 'Mend the gate' && git log --oneline -2", LOG)],
        [("git commit -q -F - <<'EOF'\nMend the\ngate\n\nIt's done.\nEOF\ngit log --oneline", LOG)],
        [('git commit --quiet -m "$(cat <<\'EOF\'\nMend the gate\n\nSay "why".\nEOF\n)"; git log --oneline', LOG)],
        [('git -C app commit -m "Mend the gate" >/dev/null && git -C app rev-parse HEAD', FULL)],
        [('git commit -qm "Mend the gate" && git push', "To host:a.git\n   9f8e7d6..1a2b3c4  main -> main")],
        [("git commit -q --amend --no-edit && git log --oneline -2", LOG)],
        [("bash -lc 'git commit -qm \"Mend the gate\"'", ""), ("ls", "a.py"), ("git log --oneline", LOG)],
        [
            ('git commit -qm "Mend the gate"', ""),
            ("git show", f"commit {FULL}\nAuthor: A\nDate:   Mon\n\n    Mend the gate\n"),
        ],
        [("./scripts/release.sh", LOUD)],
        [("git cherry-pick 5555555", LOUD), ("git log --oneline", LOG)],
    ],
)
def test_a_commit_is_listed_once_at_the_command_that_made_it(commands):
    commits = found(facts.commits, ran(*commands))
    assert [(one.hash[:7], one.subject, one.message) for one in commits] == [("1a2b3c4", "Mend the gate", 0)]


@pytest.mark.parametrize(
    "commands",
    [
        [("git log --oneline", LOG)],
        [("grep -A2 'git commit' build.log", LOUD)],
        [("cat > a.sh <<EOF\ngit commit -qm 'Mend the gate'\nEOF\ngit log --oneline", LOG)],
        [("git commit --dry-run -m 'Mend the gate'; git log --oneline", LOG)],
        [("git commit -qm 'Mend the gate'; git log --oneline", f"nothing to commit, working tree clean\n{LOG}")],
        [("git commit -qm 'Mend the gate'", "fatal: no key"), ("git log --oneline", LOG)],
        [("git commit -qm Other; git rev-parse HEAD", f"error: the hook refused\n{FULL}")],
        [("git commit -qm Other && git checkout main && git rev-parse HEAD", FULL)],
        [("pytest tests/test_release.py", LOUD)],
    ],
)
def test_a_commit_that_was_not_made_here_is_not_listed(commands):
    assert found(facts.commits, ran(*commands)) == []


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        (f'gh pr create --title "Mend the gate" --body "After {OTHER}"', URL, [(URL, "Mend the gate")]),
        ("glab mr create -t 'Mend the gate'", f"Creating\n {URL}\n", [(URL, "Mend the gate")]),
        ('gh pr create --title="$TITLE"', URL, [(URL, "")]),
        ("gh pr view 7 --json url -q .url; gh pr create -t Mend", f"{OTHER}\n{URL}", [(URL, "Mend")]),
        ("gh pr create -t One && gh pr create -t Two", f"{OTHER}\n{URL}", [(OTHER, "One"), (URL, "Two")]),
        ("gh api repos/acme/shop/pulls -f head=a -f title=Mend", json.dumps({"html_url": URL}), [(URL, "Mend")]),
        ("gh pr create --fill || true", f'a pull request for branch "a" already exists:\n{URL}', []),
        ("gh api repos/acme/shop/pulls", json.dumps([{"html_url": URL}]), []),
        ("rg 'gh pr create' notes.md", URL, []),
    ],
)
def test_a_pull_request_has_the_title_that_its_command_gave_it(command, output, expected):
    assert [(one.url, one.title) for one in found(facts.pull_requests, ran((command, output)))] == expected


def test_a_tools_pull_request_is_not_one_that_its_description_names():
    answer = json.dumps({"body": f"After {OTHER}", "html_url": URL})
    messages = used("mcp__github__create_pull_request", {"title": "Mend the gate"}, answer)
    assert [(one.url, one.title) for one in found(facts.pull_requests, messages)] == [(URL, "Mend the gate")]


@pytest.mark.parametrize(
    ("path", "cwd", "counts"),
    [
        ("/home/dev/.claude/plans/oven.md", "/work", False),
        ("C:\\Users\\dev\\.claude\\plans\\oven.md", "C:\\work", False),
        ("/private/tmp/claude-501/-work/1f/scratchpad/try.py", "/work", False),
        ("/tmp/body.md", "/work", False),
        ("/tmp/second-checkout/a.py", "/work", True),
        ("/tmp/a.py", "/tmp", True),
        ("/work/docs/plans/oven.md", "/work", True),
        ("/work/.claude/settings.json", "/work", True),
    ],
)
def test_scratch_and_plan_files_are_no_changes_to_the_project(path, cwd, counts):
    assert bool(found(facts.edits, used("Write", {"file_path": path, "content": "x"}), cwd)) == counts
