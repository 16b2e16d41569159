"""Finds the pull requests that commands and tools opened, and none that they only looked at."""

import re

from msgspec import Struct

from exporter.activity.actions import Action
from exporter.activity.command_lines import Invocation, invocations
from exporter.activity.commits import SUBJECT_LENGTH, Commit, Ran
from exporter.activity.title_words import TRUNKS

ADDRESS = re.compile(r"https://[\w.-]+(?:/[\w.-]+){2,8}?/(?:pull|pulls|merge_requests|pull-requests)/\d+")
_MENTIONS = ("pr create", "pr new", "mr create", "mr new", "/pulls", "pull-request", "merge_request.create")
_OPENERS = (("gh", "pr"), ("glab", "mr"), ("tea", "pr"), ("tea", "pulls"))
_OWN_ADDRESS = re.compile(rf'"(?:html_url|web_url|url)": ?"(?!https://api\.)({ADDRESS.pattern})"')
_TITLE = re.compile(r'"title": ?"((?:[^"\\\n]|\\.)*)"')
_EXISTS = re.compile(r"already exists:?\s+\S+")


class PullRequest(Struct):
    url: str
    message: int | None
    time: str | None
    title: str = ""
    """Empty where the conversation does not show it."""
    branch: str = ""
    """Likewise."""

    @property
    def number(self) -> str:
        return self.url.rpartition("/")[2]


def opened_by_command(ran: Ran) -> list[PullRequest]:
    if not any(words in ran.command for words in _MENTIONS):
        return []
    steps = invocations(ran.command)
    opening = [step for step in steps if _opens(step)]
    # A program in another language may run it, with the command in a string.
    is_inside = any(
        "pr create" in " ".join([*s.words, s.piped])
        for s in steps
        if s.program.startswith(("py", "node", "ssh", "tools."))
    )
    if not opening and not is_inside:
        return []
    output = _EXISTS.sub("", ran.output)
    alone = [line for line in map(str.strip, output.split("\n")) if ADDRESS.fullmatch(line)]
    urls = alone or _OWN_ADDRESS.findall(output)[:1] or ([] if ran.failed else ADDRESS.findall(output)[-1:])
    urls = [url for url in dict.fromkeys(urls) if url not in ADDRESS.findall(ran.command)]
    viewing = [step for step in steps if step.program in ("gh", "glab") and step.only_looks]
    if opening and viewing and len(urls) > len(opening):
        urls = urls[-len(opening) :] if steps.index(viewing[0]) < steps.index(opening[0]) else urls[: len(opening)]
    titles = [_title_given(step) for step in opening] if len(opening) == len(urls) else [""] * len(urls)
    shown = _title_shown(output) if len(urls) == 1 else ""
    branches = [_branch_given(step) for step in opening] if len(opening) == len(urls) else [""] * len(urls)
    told = zip(urls, titles, branches, strict=True)
    return [PullRequest(url, ran.message, ran.time, title or shown, branch) for url, title, branch in told]


def opened_by_tool(action: Action, time: str | None) -> list[PullRequest]:
    """The answer repeats the description, which may name other pull requests."""
    output, title = action.output, action.rest.get("title")
    title = _one_line(title) if isinstance(title, str) else _title_shown(output)
    urls = _OWN_ADDRESS.findall(output) or ADDRESS.findall(output)
    head = action.rest.get("head")
    branch = head.rpartition(":")[2] if isinstance(head, str) else ""
    return [PullRequest(url, action.place.message, time, title, branch) for url in urls[:1]]


def branch_of(opened: PullRequest, commits: list[Commit], last_branch: str | None) -> str:
    """As the command named it, else that of the last commit before it, else the conversation's. Never a trunk."""
    before = [commit for commit in commits if commit.branch and (commit.time or "") <= (opened.time or "")]
    last = max(reversed(before), key=lambda commit: commit.time or "", default=None)
    candidates = (opened.branch, last.branch if last else "", last_branch)
    return next((branch for branch in candidates if branch and branch not in TRUNKS), "")


def _opens(step: Invocation) -> bool:
    if step.is_("gh", "api"):
        is_post = "GET" not in step.words and any(word.startswith("head=") for word in step.words)
        return is_post and any(word.endswith("/pulls") for word in step.words)
    if step.is_("git", "push"):
        return any(word.endswith("merge_request.create") for word in step.words)
    creates = any(step.is_(*opener, verb) for opener in _OPENERS for verb in ("create", "new"))
    return (creates or step.is_("hub", "pull-request")) and not {"--help", "--dry-run"} & set(step.words)


def _title_given(step: Invocation) -> str:
    fields = (word.partition("title=")[2] for word in step.words if word.startswith(("title=", "merge_request.title=")))
    title = step.option("t", "title") or next(fields, "")
    return "" if title.startswith("$") else _one_line(title)


def _branch_given(step: Invocation) -> str:
    """A fork's branch is given as OWNER:BRANCH."""
    branch = step.option("H", "head") or ""
    return "" if "$" in branch else branch.rpartition(":")[2]


def _title_shown(output: str) -> str:
    found = _TITLE.search(output)
    return _one_line(found[1].replace('\\"', '"')) if found else ""


def _one_line(title: str) -> str:
    return " ".join(title.split())[:SUBJECT_LENGTH]
