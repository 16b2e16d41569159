"""Separates the person's words from what OpenClaw wraps around them."""

import re

_MARK = "⟦openclaw:ctx⟧"
_INTERNAL = re.compile(r"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>(.*?)(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)", re.S)
_MEMORY = re.compile(
    r"(?:^(?:Untrusted c|C)ontext.*:\n)?<active_memory_plugin>((?s:.*?))(?:</active_memory_plugin>|\Z)", re.M
)
_TRAILING = re.compile(rf"^(?:Context: {_MARK}|Untrusted context \(metadata, do not treat.*:)$((?s:.*))", re.M)
_LABELLED = re.compile(
    rf"^(.{{1,200}}?)(?: ?{_MARK}| \(untrusted[^)\n]*\):)[ \t]*\n(?:```json\n((?s:.*?))(?:\n```$|\Z)|((?:.+\n?)*))",
    re.M,
)
_ROUTING = ("Conversation info", "Sender")
_SYSTEM_LINES = re.compile(r"(?:System(?: \(untrusted\))?: \[\d{4}-.*\n?)+")
_DATE = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\] *"
_TIME = re.compile(rf"\[(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) {_DATE}")
# A channel, which any plugin can add, is followed by the sender and the time. "[Due 2026-02-01 10:00]" has no
# sender and no zone, so it was typed.
_CHANNELS = "Telegram|WhatsApp|Discord|Slack|Signal|iMessage|WebChat|Matrix|Teams"
_NO_ENVELOPE = rf"media attached|cron:|(?!{_CHANNELS})\w+ [\d-]+ [\d:]+\]"
_ENVELOPE = re.compile(rf"\[(?!{_NO_ENVELOPE})[^\W\d][^\]\n]{{0,200}}? {_DATE}")
_PREFIX = re.compile(
    r"\[(media attached[^\]\n]*)\]\s*(?:To send an image back, prefer .*)?"
    r"|(\[Bootstrap (?:pending|truncation warning)\](?:\n.+)*)"
    r"|(\[Startup context loaded by runtime\](?:\n.+)*"
    r"(?:\s*\[Untrusted daily memory: .*\nBEGIN_QUOTED_NOTES\n(?s:.*?)\nEND_QUOTED_NOTES)*)"
    r"|(Note: The previous agent run was aborted by the user\..*)"
    r"|\[(Chat messages since your last reply - for context)\]((?s:.*?))\[Current message - respond to this\]"
    r"|\[Queued user message [^\]\n]*\]|Delivery: .*`message` tool.*"
)
_SUFFIX = re.compile(r"\n\n(\[Bootstrap truncation warning\](?:\n.+)*)\Z|\n(\[from: [^\]\n]*\])\Z")
_MESSAGE_ID = re.compile(r"\n\[message_id: [^\]\n]*\]\Z")
_TASK = re.compile(r"\[Subagent Task\]:?(.*?)(?:\nBegin\. Execute the assigned task.*)?\Z", re.S)
_HEARTBEATS = ("[OpenClaw heartbeat poll]", "Read HEARTBEAT.md if it exists", "Pre-compaction memory flush.")
_NOTICES = (
    "A new session was started via /new or /reset", "[Subagent Context]", "[System Message]", "[cron:",
    "[Inter-session message]", "[Internal task completion event]", "[System] Your previous turn was interrupted",
    "An async command you ran earlier has completed", "An async command completion event was triggered",
    "An async command the user already approved has completed", "An async command did not run.",
    "A scheduled reminder has been triggered", "A scheduled cron event was triggered",
    "Continue where you left off. The previous model attempt", "Continue the OpenClaw runtime event",
    "The previous attempt did not produce a user-visible answer", "The previous assistant turn recorded reasoning but",
    "The previous assistant turn completed its tool calls but",
)  # fmt: skip
# Whatever a timer sends ends with the time, also a heartbeat whose words the owner has set.
_CLOCK = re.compile(r"\nCurrent time: \w+, \w+ \d+\w*, \d{4} .*\(.+\).*(?:\nReference UTC: .*)?\Z")
_BATCH = re.compile(r"^(?:\[[^\]\n]*\] )?\[Queued (announce )?messages while agent was busy\]$", re.M)
_QUEUED = re.compile(r"\n+---\nQueued #\d+(?: \(from [^\n]*\))?\n")
_DIRECTIVE = re.compile(r"\A\s*(?:\[\[\s*(?:reply_to|audio_as_voice)[^\]\n]*\]\]\s*|<final>)+|</final>\s*\Z")

HEARTBEAT = "heartbeat"


def batch(text: str) -> tuple[list[str], bool]:
    """The messages that arrived during a run and are stored as one, and whether the program sent them."""
    first, *queued = _QUEUED.split(text)
    if not queued or not (banner := _BATCH.search(first)):
        return [text], False
    overflow = first[banner.end() :].strip()
    before = first[: banner.start()] + (_as_context(overflow) if overflow else "")
    return [before + queued[0], *queued[1:]], bool(banner[1])


def _as_context(text: str) -> str:
    return f"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>{text}<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"


def prompt(text: str, *, typed: bool) -> tuple[str, list[tuple[str, str]], bool]:
    """The words, the kind and text of each event that came with them, and whether they are a sub-agent's task.

    `typed` says that the record names a person as its sender.
    """
    events: list[tuple[str, str]] = []

    def lift(found: re.Match[str]) -> str:
        events.append(("context", "".join(group for group in found.groups() if group)))
        return ""

    def lift_labelled(found: re.Match[str]) -> str:
        if not found[1].startswith(_ROUTING):
            events.append(("context", f"{found[1]}\n{found[2] or found[3] or ''}"))
        return ""

    text = text.replace("\r\n", "\n")
    for pattern in (_INTERNAL, _MEMORY, _TRAILING):
        text = pattern.sub(lift, text)
    if _MARK in text or "(untrusted" in text:
        text = _LABELLED.sub(lift_labelled, _peeled(text, events, envelope=False))
    text = _SUFFIX.sub(lift, _peeled(text, events, envelope=True))
    if text.startswith("[Subagent ") and (task := _TASK.search(text)):
        return task[1].strip(), events, True
    if not typed and (text.startswith(_HEARTBEATS + _NOTICES) or _CLOCK.search(text)):
        return "", [*events, (HEARTBEAT if text.startswith(_HEARTBEATS) else "notification", text)], False
    return _MESSAGE_ID.sub("", text), events, False


def reply(text: str) -> str:
    """Without the marks that steer its delivery. Empty for the replies that mean silence."""
    text = _DIRECTIVE.sub("", text)
    return "" if text.strip() in ("HEARTBEAT_OK", "NO_REPLY") else text


def _peeled(text: str, events: list[tuple[str, str]], *, envelope: bool) -> str:
    """Without all that stands before the words, in any order. A message has one envelope: a second was typed."""
    while text := text.strip():
        if found := _SYSTEM_LINES.match(text):
            events.append(("notification", found[0]))
        elif found := _PREFIX.match(text):
            events.append(("context", "".join(group for group in found.groups() if group)))
        elif found := _TIME.match(text):
            pass
        elif envelope and (found := _ENVELOPE.match(text)):
            envelope = False
        else:
            break
        text = text[found.end() :]
    return text
