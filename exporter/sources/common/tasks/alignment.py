"""Which round of the UI file each reply of the API file belongs to. Either file can lack any stretch."""

from bisect import bisect_right
from typing import Any

from exporter.sources.common.dig import dig_objects, dig_text
from exporter.sources.common.notes import Json
from exporter.sources.common.tasks.ui import Round

_COMPARED = 200


def is_reply(message: Json) -> bool:
    return message.get("role") == "assistant" and not is_summary(message)


def is_summary(message: Json) -> bool:
    return bool(message.get("isSummary") or message.get("isTruncationMarker"))


def align(api: list[Json], rounds: list[Round]) -> dict[int, int]:
    """The index of a round by the index of its reply. Both only ever rise."""
    replies = [index for index, message in enumerate(api) if is_reply(message)]
    requests = [one.request for one in rounds[1:]]
    if all(_is_number(record.get("ts")) for record in (*requests, *(api[index] for index in replies))):
        times = [request["ts"] for request in requests]
        return _rising([(index, bisect_right(times, api[index]["ts"])) for index in replies])
    if not any(_is_number(request.get("conversationHistoryIndex")) for request in requests):
        return _by_order(api, replies, rounds)
    # A request's row is added before its own user message, so it points at the reply before that.
    pairs: list[tuple[int, int]] = []
    for number, request in reversed(list(enumerate(requests, 1))):
        last = request.get("conversationHistoryIndex")
        place = bisect_right(replies, last + 1) if isinstance(last, int) else len(replies)
        if place < len(replies) and (not pairs or replies[place] < pairs[-1][0]):
            pairs.append((replies[place], number))
    return dict(pairs)


def _by_order(api: list[Json], replies: list[int], rounds: list[Round]) -> dict[int, int]:
    """The oldest tasks have only their order, less the middle that was dropped when the context filled."""
    answered = [number for number, one in enumerate(rounds) if number and one.output]
    if len(rounds) - 1 == len(replies):
        answered = list(range(1, len(rounds)))
    pairs, at = {}, 0
    for done, index in enumerate(replies):
        sent = (
            [dig_text(block, "text")[:_COMPARED] for block in dig_objects(api[index - 1], "content")] if index else []
        )
        spare = len(answered) - at - (len(replies) - done)
        candidates = range(at, at + spare + 1) if spare > 0 and sent else ()
        requests = ((n, dig_text(rounds[answered[n]].details, "request")) for n in candidates)
        at = next((n for n, request in requests if all(text in request for text in sent)), at)
        if at < len(answered):
            pairs[index], at = answered[at], at + 1
    return pairs


def _rising(pairs: list[tuple[int, int]]) -> dict[int, int]:
    kept, last = {}, 0
    for index, number in pairs:
        if number > last:
            kept[index] = last = number
    return kept


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
