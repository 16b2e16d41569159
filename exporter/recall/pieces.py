"""A conversation in pieces that fit a model's context, each ending with the call that goes on."""

from bisect import bisect_left

from exporter.model import Conversation
from exporter.text.messages import plain_text
from exporter.text.talk import story_of, talk_line

BUDGET = 16_000
"""Characters in one reply: about 4,000 tokens."""
_NEIGHBOURS, _NEIGHBOUR_LENGTH = 3, 1500


class Reader:
    def __init__(self, conversation: Conversation, only_talk: bool) -> None:
        self._conversation, self._only_talk = conversation, only_talk
        self._talk: dict[int, list[str]] = {}
        if only_talk:
            for one in story_of(conversation):
                self._talk.setdefault(one.place.message, []).append(talk_line(one, conversation))
        self._numbers = list(self._talk if only_talk else range(len(conversation.messages)))

    def page(self, start: int, offset: int) -> list[str]:
        pieces: list[str] = []
        room = BUDGET
        for number in self._numbers[bisect_left(self._numbers, start) :]:
            text, begin = self._text(number), offset if number == start else 0
            if pieces and min(len(text), _NEIGHBOUR_LENGTH) > room:
                return [*pieces, f"There is more: {self._call(number)}."]
            pieces += self._part(number, text, begin, room)
            if begin + room < len(text):
                return pieces
            room -= len(text) - begin + 10
        return [*pieces, self._closing(len(self._numbers))]

    def around(self, middle: int, query: str) -> list[str]:
        pieces = []
        index = bisect_left(self._numbers, middle)
        for number in self._numbers[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]:
            text, begin, room = self._text(number), 0, _NEIGHBOUR_LENGTH
            if number == middle:
                room = BUDGET - 2 * _NEIGHBOURS * _NEIGHBOUR_LENGTH
                if len(text) > room:
                    begin = max(0, text.lower().find(query.lower().strip('"')) - room // 3)
            pieces += self._part(number, text, begin, room)
        return [*pieces, self._closing(index + _NEIGHBOURS + 1)]

    def _text(self, number: int) -> str:
        return "\n".join(self._talk[number]) if self._only_talk else plain_text(self._conversation.messages[number])

    def _part(self, number: int, text: str, begin: int, room: int) -> list[str]:
        opening = f"[{number}] (from character {begin}) …" if begin else f"[{number}] "
        pieces = [opening + text[begin : begin + room]]
        if begin + room < len(text):
            pieces.append(f"There is more of this message: {self._call(number, begin + room)}.")
        return pieces

    def _closing(self, index: int) -> str:
        if index < len(self._numbers):
            return f"There is more: {self._call(self._numbers[index])}."
        return "This is the end of the conversation."

    def _call(self, start: int, offset: int = 0) -> str:
        more = (f", offset={offset}" if offset else "") + (", talk=true" if self._only_talk else "")
        return f'read_conversation(id="{self._conversation.id}", start={start}{more})'
