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
_STAMPS = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Telegram|WhatsApp|Discord|Slack|Signal|iMessage|WebChat|Matrix|Teams|Google Chat"
_TIME = re.compile(rf"\[(?:{_STAMPS}) [^\]\n]{{0,200}}?\d{{4}}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\] *")
_NOTE = re.compile(r"\[((?:media attached|cron:)[^\]\n]*)\]\s*(?:To send an image back, prefer .*)?")
_MESSAGE_ID = re.compile(r"\n\[message_id: [^\]\n]*\]\Z")
_TASK = re.compile(r"\[Subagent Task\]:?(.*?)(?:\nBegin\. Execute the assigned task.*)?\Z", re.S)
_HEARTBEATS = ("[OpenClaw heartbeat poll]", "Read HEARTBEAT.md if it exists", "Pre-compaction memory flush.")
_NOTICES = ("A new session was started via /new or /reset", "[Subagent Context]", "[System Message]")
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


def prompt(text: str) -> tuple[str, list[tuple[str, str]], bool]:
    """The words, the kind and text of each event that came with them, and whether they are a sub-agent's task."""
    events: list[tuple[str, str]] = []

    def lift(found: re.Match[str]) -> str:
        events.append(("context", found[1]))
        return ""

    def lift_labelled(found: re.Match[str]) -> str:
        if not found[1].startswith(_ROUTING):
            events.append(("context", f"{found[1]}\n{found[2] or found[3] or ''}"))
        return ""

    text = _without_time(text.replace("\r\n", "\n"))
    for pattern in (_INTERNAL, _MEMORY, _TRAILING):
        text = pattern.sub(lift, text)
    if system := _SYSTEM_LINES.match(text := text.strip()):
        events.append(("notification", system[0]))
        text = text[system.end() :]
    if _MARK in text or "(untrusted" in text:
        text = _LABELLED.sub(lift_labelled, text)
    text = _without_time(text)
    while note := _NOTE.match(text):
        text = _without_time(lift(note) + text[note.end() :])
    if text.startswith("[Subagent ") and (task := _TASK.search(text)):
        return task[1].strip(), events, True
    if text.startswith(_HEARTBEATS + _NOTICES):
        return "", [*events, (HEARTBEAT if text.startswith(_HEARTBEATS) else "notification", text)], False
    return _MESSAGE_ID.sub("", text), events, False


def reply(text: str) -> str:
    """Without the marks that steer its delivery. Empty for the replies that mean silence."""
    text = _DIRECTIVE.sub("", text)
    return "" if text.strip() in ("HEARTBEAT_OK", "NO_REPLY") else text


def _without_time(text: str) -> str:
    text = text.strip()
    return text[time.end() :] if (time := _TIME.match(text)) else text
