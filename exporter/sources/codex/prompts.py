"""Tells the person's words from what Codex sends to the model in their name."""

import html
import re
from collections.abc import Iterator

from msgspec import Struct

from exporter.model import Block, Image, Message, Text
from exporter.sources.common.answers import answer_text
from exporter.sources.common.dig import dig_objects, embedded
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.prose import prose, text_of

INTERRUPTED = "Interrupted by the user"

_OPENING = re.compile(r"\s*<([a-z][a-z0-9_-]*(?: instructions)?)(?: [^<>\n]*)?>")
_AGENTS_MD = re.compile(r"\s*# AGENTS\.md instructions(?: for [^\n]*)?(?:\n|\Z)")
_WARNINGS = (
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Warning: Your account was flagged for",
)
_QUIET_TAGS = ("user_instructions", "environment_context", "recommended_plugins", "permissions instructions")
_TOLD_TAGS = (
    "skill", "user_shell_command", "turn_aborted", "subagent_notification", "codex_internal_context", "goal_context",
    "hook_prompt", "user_action",
)  # fmt: skip
# The app and the importer send these as prompts, mirror and all.
_SENT_TAGS = ("heartbeat", "codex_delegation", "task-notification", "local-command-stdout")
_AUTOMATION = re.compile(r"Automation: .*\nAutomation ID: ")
_HANDOVER = re.compile(r"PLEASE IMPLEMENT THIS PLAN:\n|A previous agent produced the plan below to accomplish .*\n")
# Whatever the app or the editor attaches stands under a heading or in a tag of its own, ahead of the request's heading.
_EDITOR = re.compile(r"\s*(?:# [^\n]+:[ \t]*\r?\n|# \w+ (?:mentioned|pasted) by the user:|<[a-z_-]+(?: [^<>\n]*)?>)")
_COMMENT = re.compile(r"^Comment:\s(.*?)(?=^#{1,2} |\Z)", re.MULTILINE | re.DOTALL)
_INIT = "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\n"
_SUMMARY = "Another language model started to solve this problem and produced a summary"
_BOUNDARY = "Side conversation boundary.\n"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*\r?\n?", re.MULTILINE)
_CITATION_OR_CODE = re.compile(
    r"(^```.*?^```|`[^`\n]+`)|<oai-mem-citation>\s*<(?:citation_entries|rollout_ids)>.*?(?:</oai-mem-citation>|\Z)",
    re.DOTALL | re.MULTILINE,
)
_IMAGE_LABEL = re.compile(r"\s*(?:<image(?: [^\n]*)?>|</image>)\s*")
_CWD = re.compile(r"<cwd>(.+?)</cwd>|^Current working directory: (.+)", re.MULTILINE)
_SHELL = re.compile(r"<command>\n?(.*?)\n?</command>\s*<result>\n?(.*)</result>", re.DOTALL)
_SHELL_HEADER = re.compile(r"\A(?:Exit code: 0\n|(Exit code: -?\d+\n))(?:Duration: .*\n)?Output:\n?")


class UserItem(Struct):
    """A `message` with the role `user`. It is judged later, since the event that vouches for it may follow it."""

    key: str
    time: str | None
    blocks: list[Block | None]
    kinds: list[str]
    """One `content_item_kinds` entry for each block, or none in older files."""


def cwd_in(item: UserItem) -> str | None:
    texts = (b.text for b in item.blocks if isinstance(b, Text) and _tag(b.text) == "environment_context")
    return next(((found[1] or found[2]).strip() for text in texts if (found := _CWD.search(text))), None)


def without_citations(reply: str) -> str:
    """A reply without the hidden block in which the model cites its memories. One that is shown as code stays."""
    if "<oai-mem-citation>" not in reply:
        return reply
    return _CITATION_OR_CODE.sub(lambda found: found[1] or "", reply).rstrip()


def judge(
    items: list[UserItem], mirrors: set[str], *, mirrored: bool, voiced: bool
) -> Iterator[tuple[list[Message], bool]]:
    """For each item its messages, and whether it opens a turn.

    `mirrors` are the texts of the `user_message` events or `UserMessage` items beside `items`: only real prompts
    have one. `mirrored` says whether the layout has such events at all, and `voiced` whether speech has
    records of its own.
    """
    texts = [_texts(item) for item in items]
    all_found = bool(mirrors) and mirrors <= {text for some in texts for text in some}
    for item, own in zip(items, texts, strict=True):
        said: list[Block] = []
        events: dict[str, list[Block]] = {}
        opens_turn, said_as = False, None
        has_image = any(isinstance(block, Image) for block in item.blocks)
        for block, kind in zip(item.blocks, item.kinds or [""] * len(item.blocks), strict=True):
            if not isinstance(block, Text):
                said += [block] if block else []
                continue
            text = block.text
            if (has_image or len(item.blocks) > 2) and _IMAGE_LABEL.fullmatch(text):
                continue
            if kind:
                by_person = kind.startswith("user.")
            else:
                passed_over = all_found and mirrors.isdisjoint(own)
                by_person = text.strip() in mirrors or not (passed_over or _looks_injected(text, mirrored))
            if by_person:
                opens_turn = True
                told, words = _split(text, voiced)
                said += prose(Text, words)
                said_as = "answer" if _tag(text) == "send_user_message_question_reply" else said_as
            else:
                told = _event(text, kind)
            if told and told[1]:
                events.setdefault(told[0], []).append(Text(told[1]))
        messages = [Message("event", blocks, item.time, f"{item.key}:{k}", kind=k) for k, blocks in events.items()]
        messages += [Message("user", said, item.time, kind=said_as)] if said else []
        if messages:
            messages[-1].key = item.key  # whatever its role, which a mirror that is yet to be written may change
        yield messages, opens_turn or bool(said)


def _texts(item: UserItem) -> set[str]:
    """What a mirror of the item may read."""
    blocks = [b for b in item.blocks if isinstance(b, Text) and not _IMAGE_LABEL.fullmatch(b.text)]
    return {block.text.strip() for block in blocks} | {text_of(blocks, "").strip()}


def _tag(text: str) -> str:
    """The name of the element that the text opens with, if it also ends like one. Words after it were typed."""
    opening = _OPENING.match(text)
    closed = opening and f"</{opening[1]}>" in text and text.rstrip().endswith(">")
    return opening[1] if opening and closed else ""


def _looks_injected(text: str, mirrored: bool) -> bool:
    tag = _tag(text)
    if tag in _QUIET_TAGS or tag in _TOLD_TAGS or tag.startswith("external_"):
        return True
    # Codex keeps adding tags, whose names have several words. Had the person typed one, there would be a mirror.
    is_stock = text.lstrip().startswith((*_WARNINGS, _SUMMARY, _BOUNDARY)) or bool(_AGENTS_MD.match(text))
    return is_stock or (mirrored and ("_" in tag or "-" in tag) and tag not in _SENT_TAGS)


def _split(text: str, voiced: bool) -> tuple[tuple[str, str] | None, str]:
    """Of what was sent as a prompt: the kind and text of the program's part, and the person's words."""
    if _EDITOR.match(text) and (request := _REQUEST.search(text)):
        context = re.sub(r"^#{1,2} |^</?[a-z-]+-context\b.*>$", "", text[: request.start()].strip(), flags=re.MULTILINE)
        told, words = _split(text[request.end() :].strip("\r\n"), voiced)
        if not (told or words.strip()):  # comments on a diff or a page can be sent with no request
            words = "\n\n".join(comment.strip() for comment in _COMMENT.findall(text[: request.start()]))
        return told or ("context", context.strip()), words
    if text.startswith(_INIT):
        return ("command", "/init"), ""
    tag, body = _tag(text), _body(text)
    if tag == "send_user_message_question_reply" and (answers := answer_text(dig_objects(embedded(body)))):
        return None, answers
    if tag == "realtime_delegation" and (request := re.search(r"<input>(.*?)</input>", body, re.DOTALL)):
        spoken = html.unescape(request[1]).strip()
        return (("context", f"Passed on from the voice chat: {spoken}"), "") if voiced else (None, spoken)
    if tag in _SENT_TAGS or _AUTOMATION.match(text):
        instructions = re.search(r"<instructions>(.*)</instructions>", body, re.DOTALL)
        return ("notification", instructions[1].strip() if instructions else body), ""
    if handover := _HANDOVER.match(text):
        return ("plan", text[handover.end() :].strip()), ""
    return None, text


def _body(text: str) -> str:
    """Without the element that it is, if it is one."""
    tag, text = _tag(text), text.strip()
    return text[text.index(">") + 1 :].removesuffix(f"</{tag}>").strip() if tag else text


def _event(text: str, kind: str) -> tuple[str, str] | None:
    """The kind and text of the event that injected text stands for; None if it is only there for the model."""
    tag, body = _tag(text), _body(text)
    match tag:
        case "turn_aborted":
            return "interruption", INTERRUPTED
        case "user_shell_command" if found := _SHELL.search(body):
            output = _SHELL_HEADER.sub(lambda header: header[1] or "", found[2]).rstrip()
            return "command", f"! {found[1]}\n{output}".rstrip()
        case "user_shell_command":
            return "command", body
        case "subagent_notification":
            return "notification", _agent_status(body)
        case "skill" if found := re.match(r"<name>(.+?)</name>\s*(?:<path>.*?</path>)?", body):
            return "context", f"Skill {found[1]}\n\n{body[found.end() :].strip()}"
        case "user_action" if "<action>review</action>" in body:
            return None  # `exited_review_mode` has the same findings
    if tag in _QUIET_TAGS or _AGENTS_MD.match(text) or kind.endswith(("instructions", "environment_context")):
        return None
    if body.startswith(_SUMMARY):
        return "compaction", body.partition("\n")[2].strip() or body
    return ("notification" if body.startswith(_WARNINGS) else "context"), body


def _agent_status(body: str) -> str:
    match embedded(body):
        case {"status": dict(status)} if status:
            return "\n\n".join(f"Sub-agent {state}: {as_text(told)}" for state, told in status.items())
        case {"status": str(state)}:
            return f"Sub-agent {state}"
    return body
