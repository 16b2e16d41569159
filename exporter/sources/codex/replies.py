"""Puts what the model wrote for the app to read, such as directives and a review's JSON, into words for a person."""

import re
from typing import Any

from exporter.sources.common.dig import dig, dig_objects, dig_text, embedded
from exporter.sources.common.notes import Json

_VALUE = r""""(?:\\"|[^"\n])*"|'(?:\\'|[^'\n])*'|[^\s"'}]+"""
_ATTRIBUTE = re.compile(rf"([\w-]+) *= *({_VALUE})")
_ATTRIBUTES = rf"\{{((?> *[\w-]+ *= *(?:{_VALUE})(?=[ }}]))*) *\}}"
_DIRECTIVE = re.compile(rf"::([a-z][\w-]*){_ATTRIBUTES} *")
_FILE_CITATION = re.compile(rf"(?<!`):codex-file-citation{_ATTRIBUTES}")
_FENCE = re.compile(r" {0,3}(```+|~~~+)")
_HEARTBEAT = re.compile(r"^<heartbeat>\s*<automation_id>.*?<message>(.*?)</message>\s*</heartbeat>\s*\Z", re.S | re.M)
_RECEIPTS = {
    "git-stage": "Staged the changes",
    "git-commit": "Committed",
    "git-create-branch": "Went to the branch",
    "git-push": "Pushed",
    "git-create-pr": "Opened the pull request",
}


def readable(reply: str, cwd: str | None) -> tuple[str, list[str]]:
    """The reply, and a line for each directive that told the app of something done."""
    if "overall_" in reply and (review := _verdict_in(reply)):
        return review_text(review, cwd), []
    if "</heartbeat>" in reply:
        reply = _HEARTBEAT.sub(lambda found: found[1].strip(), reply)
    if ":codex-file-citation{" in reply:
        reply = _FILE_CITATION.sub(lambda found: f"`{_attributes(found[1]).get('path', found[1])}`", reply)
    return _without_directives(reply, cwd) if "::" in reply else (reply, [])


def review_text(review: Json, cwd: str | None) -> str:
    """A review's verdict and its findings, as Markdown."""
    findings = [
        _finding(
            dig_text(one, "title"),
            dig_text(one, "body"),
            _place(dig_text(one, "code_location", "absolute_file_path"), dig(one, "code_location", "line_range"), cwd),
        )
        for one in dig_objects(review, "findings")
    ]
    verdict = dig_text(review, "overall_correctness").strip()
    summary = f"{f'**Verdict: {verdict}.**' if verdict else ''} {dig_text(review, 'overall_explanation').strip()}"
    return "\n\n".join(filter(None, [summary.strip(), *(findings or ["No findings."])]))


def _verdict_in(reply: str) -> Json | None:
    review = embedded(reply.strip().removeprefix("```json").removesuffix("```"))
    is_verdict = isinstance(review, dict) and isinstance(review.get("findings"), list)
    return review if is_verdict and all(key.startswith(("overall_", "findings")) for key in review) else None


def _finding(title: str, body: str, place: str) -> str:
    head = f"- **{' '.join(title.split()) or 'Finding'}**" + (f" (`{place}`)" if place else "")
    lines = (f"  {line}".rstrip() for line in body.strip().split("\n"))
    return "\n".join([head, "", *lines]).rstrip()


def _place(path: str, lines: Any, cwd: str | None) -> str:
    path = path.removeprefix(f"{cwd}/").removeprefix(f"{cwd}\\") if cwd else path
    numbers = dict.fromkeys(str(number) for name in ("start", "end") if (number := dig(lines, name)))
    return f"{path}:{'-'.join(numbers)}" if path and numbers else path


def _without_directives(reply: str, cwd: str | None) -> tuple[str, list[str]]:
    """Only a line of nothing but directives counts, and none in a code fence."""
    lines, receipts, fence, changed = [], [], "", False
    for line in reply.split("\n"):
        if mark := _FENCE.match(line):
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
        if fence or not line.startswith("::") or _DIRECTIVE.sub("", line).strip():
            lines.append(line)
            continue
        changed = True
        for name, written in _DIRECTIVE.findall(line):
            given = _attributes(written)
            if name == "code-comment":
                place = _place(given.get("file", ""), given, cwd)
                lines.append(_finding(given.get("title", ""), given.get("body", ""), place))
            else:
                receipts.append(_receipt(name, given))
    return ("\n".join(lines).strip("\n") if changed else reply), receipts


def _receipt(name: str, given: dict[str, str]) -> str:
    if name in _RECEIPTS:
        return f"{_RECEIPTS[name]} {given.get('url') or given.get('branch', '')}".strip()
    details = ", ".join(f"{key}: {value}" for key, value in given.items())
    return name.replace("-", " ").capitalize() + (f" ({details})" if details else "")


def _attributes(written: str) -> dict[str, str]:
    return {
        name: value[1:-1].replace("\\" + value[0], value[0]) if value[0] in "\"'" else value
        for name, value in _ATTRIBUTE.findall(written)
    }
