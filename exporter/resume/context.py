"""Fits a conversation into a model's context: whole, else its talk, else a brief and the end of its talk."""

from typing import Literal

from msgspec import json
from msgspec.structs import replace

from exporter.activity.talk import Done, talk
from exporter.model import Conversation, Message, Text, Thinking
from exporter.text.brief import brief, clipped
from exporter.text.talk import story_of

ROOM = 400_000
"""Characters: about 100,000 tokens, which leaves half of a usual context free."""
Cut = Literal["whole", "talk", "end"]


def fitted(conversation: Conversation) -> tuple[list[Message], Cut]:
    messages = [message for message in conversation.messages if not message.rewound]
    if sum(map(_size, messages)) <= ROOM:
        # A slash command's request and a plan that was handed over are what the person wanted done.
        asked = {said.place.message for said in talk(messages) if said.kind == "request" or said.handed_over}
        return [replace(one, role="user") if n in asked else one for n, one in enumerate(messages)], "whole"
    spoken = _talk(replace(conversation, messages=messages))
    if sum(map(_size, spoken)) <= ROOM:
        return spoken, "talk"
    opening = Message(
        "event", [Text(f"The start of this conversation is left out. In brief:\n\n{brief(conversation)}")]
    )
    kept, room = [], ROOM - _size(opening)
    for message in reversed(spoken):
        if (room := room - _size(message)) < 0:
            break
        kept.append(message)
    return [opening, *reversed(kept)], "end"


def _talk(conversation: Conversation) -> list[Message]:
    messages = []
    for one in story_of(conversation):
        by_person = not isinstance(one, Done) and (one.speaker == "user" or one.handed_over)
        text = f"({one.text})" if isinstance(one, Done) else clipped(one.text, ROOM // 4)
        time, key = conversation.messages[one.place.message].time, "{}-{}".format(*one.place)
        messages.append(Message("user" if by_person else "assistant", [Text(text)], time, key))
    return messages


def _size(message: Message) -> int:
    return sum(len(json.encode(block)) for block in message.blocks if not isinstance(block, Thinking))
