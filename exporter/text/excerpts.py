"""The part of a conversation that `show` is asked for: all of it, its talk, a place in it, or its end."""

from bisect import bisect_left
from typing import Any

from msgspec import Struct

from exporter.activity.talk import Done, Said
from exporter.errors import ConvexportError
from exporter.model import Conversation
from exporter.text.messages import plain_text
from exporter.text.talk import story_of, talk_line

_NEIGHBOURS = 3


class Excerpt(Struct):
    conversation: Conversation
    span: range
    """The numbers of its messages."""
    told: list[Said | Done] | None
    """Where only the talk is wanted."""

    def texts(self) -> list[str]:
        if self.told is not None:
            return [f"[{one.place.message}] {talk_line(one, self.conversation)}" for one in self.told]
        return [f"[{number}] {plain_text(self.conversation.messages[number])}" for number in self.span]

    def fields(self) -> dict[str, Any]:
        """What `show --json` adds to an item."""
        if self.told is not None:
            return {"talk": list(map(_item, self.told))}
        messages = self.conversation.messages[self.span.start : self.span.stop]
        return {"messages": messages, "first_message": self.span.start}


def excerpt(conversation: Conversation, only_talk: bool, around: int | None, last: int | None) -> Excerpt:
    """In the talk, `last` and the neighbours of `around` count only the messages in which something was said."""
    count = len(conversation.messages)
    if around is not None and around >= count:
        raise ConvexportError(f"this conversation has the messages 0 to {count - 1}")
    told = story_of(conversation) if only_talk else None
    numbers = list(range(count)) if told is None else sorted({s.place.message for s in told if isinstance(s, Said)})
    first, end = 0, len(numbers)
    if around is not None:
        middle = bisect_left(numbers, around)
        first, end = max(middle - _NEIGHBOURS, 0), middle + _NEIGHBOURS + 1
    elif last is not None:
        first = max(len(numbers) - last, 0)
    span = range(numbers[first] if first else 0, numbers[end] if end < len(numbers) else count)
    return Excerpt(conversation, span, None if told is None else [one for one in told if one.place.message in span])


def _item(one: Said | Done) -> dict[str, Any]:
    speaker, kind = ("assistant", "calls") if isinstance(one, Done) else (one.speaker, one.kind)
    return {"message": one.place.message, "speaker": speaker, "kind": kind, "text": one.text}
