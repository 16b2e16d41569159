"""Joins a new reading of a conversation with what is archived, so that nothing is lost and nothing stands twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from msgspec import Struct, json
from msgspec.structs import replace

from exporter.activity.titles import derived_title, has_derived_title
from exporter.archive import stand_ins
from exporter.archive.bulk import is_same_but_for_bulk
from exporter.archive.hashes import short_hash
from exporter.model import (
    DIRECTIVES,
    RECOVERED,
    Block,
    Conversation,
    Memory,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    total_usage,
)

_LEEWAY = timedelta(seconds=10)
EARLIER = "~"
"""Joins a message's key and a hash in the key of its earlier version."""
_FACTS = ("cwd", "git_branch", "git_remote", "parent", "parent_call", "forked_from")


class Merged(Struct):
    conversation: Conversation
    lost: bool
    """The new reading lacks something that the source was last known to hold."""


def complete(conversation: Conversation) -> Conversation:
    """Fill in from the messages what the source left out."""
    messages = conversation.messages
    times = [time for time in (conversation.started, conversation.updated, *(m.time for m in messages)) if time]
    return replace(
        conversation,
        title=conversation.title if conversation.title.strip() else derived_title(conversation),
        started=min(times, default=None),
        updated=max(times, default=None),
        models=list(dict.fromkeys([*conversation.models, *(m.model for m in messages if m.model)])),
        usage=conversation.usage or total_usage(messages),
    )


def merge(old: Conversation, new: Conversation, *, rewritten: bool = False, reset: bool = False) -> Merged:
    """`rewritten` says that the source did more than grow: only then is a missing message marked as gone.

    Otherwise it came from another machine or another copy that is further along.
    With `reset`, or from a newer parser, the new form of a message replaces the old one.
    """
    if RECOVERED in new.details and RECOVERED not in old.details:
        return Merged(old, lost=False)
    old = _without_stand_ins(old, new)
    recorded_title, new = new.title.strip(), complete(new)
    behind = (new.updated or "") < (old.updated or "")
    better = reset or (new.parser > old.parser and not rewritten and not behind)
    corrected = new.parser > old.parser and not better
    earlier = _corrected(old.messages, new.messages, behind) if corrected else old.messages
    kept, told = _told_once(earlier, new.messages, newer_parser=new.parser > old.parser)
    messages, lost = _messages(kept, told, rewritten, better, behind and not rewritten)

    first, second = (old, new) if behind and not better else (new, old)
    titles = [recorded_title and new.title, "" if has_derived_title(old) else old.title]
    own = next((side for side in (old, new) if side.own_title and not reset), None)
    usages = [new.usage, total_usage(messages), None if better or (corrected and not behind) else old.usage]
    merged = replace(
        new,
        messages=messages,
        title=own.title if own else next(filter(None, titles if first is new else reversed(titles)), ""),
        own_title=own is not None,
        started=min(filter(None, (new.started, None if better else old.started)), default=old.started),
        updated=first.updated or second.updated,
        models=list(dict.fromkeys([*([] if better else old.models), *new.models])),
        usage=max(filter(None, usages), key=lambda usage: usage.total, default=None),
        usage_by_model=first.usage_by_model or second.usage_by_model,
        details=second.details | first.details,
        **{name: getattr(first, name) or getattr(second, name) for name in _FACTS},
    )
    return Merged(complete(merged), lost or earlier != old.messages)


def continuation(old: Conversation, new: Conversation, last_message: str) -> list[Message]:
    """What to append to a body that the user edited: all after the `last_message` written, whatever was cut since."""
    if RECOVERED in new.details and RECOVERED not in old.details:
        return []
    key, _, count = last_message.rpartition(" ")
    present = {message.key for message in old.messages}
    index = next((i for i, message in enumerate(new.messages) if message.key == key), None)
    if index is None or not count.isdecimal():
        later = [m for m in new.messages if (m.time or "") > (old.updated or "") or not m.time]
    else:
        earlier, last, later = new.messages[:index], new.messages[index], new.messages[index + 1 :]
        # A newer parser can split a block that was written as one.
        written = "".join(b.text for m in old.messages if m.key == key for b in m.blocks if isinstance(b, Text))
        rest = [b for b in last.blocks[int(count) :] if not (isinstance(b, Text | Thinking) and b.text in written)]
        if rest:
            later.insert(0, replace(last, key=f"{key}+{count}", blocks=rest, usage=None, also=[]))
        elif later and later[0].key.endswith(DIRECTIVES) and (later[0].time or "") <= (old.updated or ""):
            del later[0]  # an older parser left them in the reply
        later[:0] = _grown(old, earlier, [*earlier, replace(last, blocks=last.blocks[: int(count)])])
    return [message for message in later if message.key not in present]


def _grown(old: Conversation, earlier: list[Message], written: list[Message]) -> Iterator[Message]:
    """What messages before the last have gained. Calls made side by side are recorded after the first one's result.

    A call that the file lacks was cut by the user only if its result was already written.
    """
    archived = {message.key: message.blocks for message in old.messages}
    settled = {b.call_id for m in old.messages for b in m.blocks if isinstance(b, ToolCall)}
    settled |= {b.call_id for m in written for b in m.blocks if isinstance(b, ToolResult)}
    prompts = [index for index, message in enumerate(earlier) if message.role == "user"]
    for message in earlier[prompts[-1] if prompts else 0 :]:
        calls = [(index, b.call_id) for index, b in enumerate(message.blocks) if isinstance(b, ToolCall)]
        if message.key not in archived:
            if (message.time or "") > (old.updated or ""):
                yield message
        elif added := [index for index, id in calls if id not in settled]:
            start = max((index + 1 for index, _ in calls if index < added[0]), default=added[0])
            yield replace(message, key=f"{message.key}+{start}", blocks=message.blocks[start:], usage=None, also=[])


@contextmanager
def title_following_text(document: Conversation | Memory) -> Iterator[None]:
    """A title that came from the talk is made anew after the text changes: cut short, it could hold half
    of a secret."""
    derived = isinstance(document, Conversation) and has_derived_title(document)
    yield
    if derived and isinstance(document, Conversation):
        document.title = derived_title(document)


def _without_stand_ins(old: Conversation, new: Conversation) -> Conversation:
    """Without the messages that were only another conversation's account of this one, or its copy."""
    if RECOVERED in old.details and RECOVERED not in new.details:
        details = {name: value for name, value in old.details.items() if name != RECOVERED}
        return replace(old, messages=[], details=details, usage=None, parser=min(old.parser, new.parser))
    keys = [message.key for message in old.messages]
    if new.parser > old.parser and new.parent and new.forked_from == new.parent and new.messages[0].key in keys:
        title = "" if not old.own_title else old.title
        return replace(old, messages=old.messages[keys.index(new.messages[0].key) :], title=title)
    return old


def _told_once(old: list[Message], new: list[Message], *, newer_parser: bool) -> tuple[list[Message], list[Message]]:
    """Both readings, each without the stand-ins for what the other has in full."""
    old = stand_ins.without_queued_twins(old, new)
    if not newer_parser:
        old = stand_ins.without_calls_told_better(old, new)
        return old, stand_ins.without_calls_told_better(new, [message for message in old if not message.gone])
    by_key = {message.key: message for message in new}

    def is_stand_in(message: Message, call: ToolCall) -> bool:
        """Format 2 did not mark them. Their ids were made from their message's key, and a retry has another time."""
        key = message.key.partition(EARLIER)[0]
        return call.call_id.startswith(f"{key}-") and key in by_key and _same_moment(message, by_key[key])

    return stand_ins.without_calls_told_better(old, new, is_stand_in), new


def _corrected(old: list[Message], new: list[Message], behind: bool) -> list[Message]:
    """Where the parser and the source both changed: the old messages, with those that the parser corrected replaced.

    A correction gives a message another role, or only takes words away or only adds some. An edit does both.
    """
    by_key = {message.key: message for message in new}

    def is_corrected(was: Message, now: Message) -> bool:
        if was.role != now.role:
            return True
        if was.blocks == now.blocks or (behind and _is_same(was, now)):
            return False
        before, after = _words(was), _words(now)
        return before <= after or (after <= before and len(now.blocks) >= len(was.blocks))

    return [by_key[m.key] if m.key in by_key and not m.gone and is_corrected(m, by_key[m.key]) else m for m in old]


def _words(message: Message) -> set[str]:
    texts = (b.text if isinstance(b, Text | Thinking | ToolResult) else str(b) for b in message.blocks)
    return set(re.findall(r"[^\W_]+", " ".join(texts).lower()))


def _messages(
    old: list[Message], new: list[Message], rewritten: bool, better: bool, behind: bool
) -> tuple[list[Message], bool]:
    places = {message.key: index for index, message in enumerate(new)}
    matches = _match(old, new, places, better)
    result = list(new)
    after: dict[int, list[Message]] = defaultdict(list)
    taken, anchor, lost = set(places), -1, False
    for position, message in enumerate(old):
        if (index := matches.get(position)) is not None:
            anchor, current = index, new[index]
            if not better:
                _keep_children(message, current)
            if not better and not _covers(current.blocks, message.blocks):  # cut short inside this message
                result[index], lost = replace(message, key=current.key, gone=False), True
            elif (behind and message.rewound) or (message.time and not current.time and not better):
                rewound = current.rewound or (behind and message.rewound)
                result[index] = replace(current, rewound=rewound, time=current.time or message.time)
            continue
        index = places.get(message.key.partition(EARLIER)[0] if message.gone else message.key)
        if index is not None:
            if not (blocks := [b for b in message.blocks if not _covers(new[index].blocks, [b])]):
                continue
            if message.key in places:  # the source changed it: what is no longer there stays, as an earlier version
                key = message.key + EARLIER + short_hash(json.encode(blocks))[:8]
                message, lost = replace(message, key=key, blocks=blocks, usage=None, also=[], gone=True), True
        lost = lost or not message.gone
        if message.key not in taken:
            taken.add(message.key)
            spot = max(anchor, index - 1) if index is not None else anchor
            after[spot].append(replace(message, gone=message.gone or rewritten))
    return [*after[-1], *(m for i, message in enumerate(result) for m in (message, *after.get(i, ())))], lost


def _keep_children(old: Message, new: Message) -> None:
    """An agent can delete a sub-agent's file before its parent's. The archive still has that conversation."""
    children = {block.call_id: block.child for block in old.blocks if isinstance(block, ToolResult)}
    for block in new.blocks:
        if isinstance(block, ToolResult):
            block.child = block.child or children.get(block.call_id)


def _match(old: list[Message], new: list[Message], places: dict[str, int], better: bool) -> dict[int, int]:
    """For each old message that is still there, its place among the new: by key, or else by its very content."""
    matches = {}
    for position, message in enumerate(old):
        index = places.get(message.key)
        if index is not None and (better or _is_same(message, new[index])):
            matches[position] = index
    if len(matches) < len(old):
        used = set(matches.values())
        free: dict[str, list[int]] = defaultdict(list)
        for index in reversed(range(len(new))):
            if index not in used:
                free[_signature(new[index])].append(index)
        for position, message in enumerate(old):
            candidates = free.get(_signature(message), []) if position not in matches and free else []
            if (index := next((i for i in reversed(candidates) if _same_moment(message, new[i])), None)) is not None:
                candidates.remove(index)
                matches[position] = index
    return matches


def _signature(message: Message) -> str:
    return short_hash(json.encode((message.role, message.blocks), order="sorted"))


def _same_moment(one: Message, other: Message) -> bool:
    """An agent that keeps two accounts of a turn stamps them a little apart, or only one of them."""
    try:
        return abs(datetime.fromisoformat(one.time or "") - datetime.fromisoformat(other.time or "")) <= _LEEWAY
    except (ValueError, TypeError):
        return True


def _is_same(old: Message, new: Message) -> bool:
    return old.role == new.role and (_covers(new.blocks, old.blocks) or _covers(old.blocks, new.blocks))


def _covers(whole: list[Block], part: list[Block]) -> bool:
    """Whether every block of `part` stands in `whole`, as it is or grown."""
    return whole == part or all(any(_extends(candidate, block) for candidate in whole) for block in part)


def _extends(whole: Block, part: Block) -> bool:
    match whole, part:
        case (Text(text), Text(start)) | (Thinking(text), Thinking(start)):
            return text.startswith(start)
        case ToolResult(call, text), ToolResult(earlier_call, start) if call == earlier_call and start in text:
            return True
        case ToolCall(call, name, fields), ToolCall(earlier_call, earlier_name, earlier):
            return (call, name) == (earlier_call, earlier_name) and earlier.items() <= fields.items()
    return whole == part or is_same_but_for_bulk(whole, part)
