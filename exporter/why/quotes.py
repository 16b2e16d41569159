"""Picks what was said about an edit: the request that led to it, and the agent's reason. Sentences stay whole."""

import re
from collections.abc import Iterator
from math import inf
from typing import Literal

from msgspec import Struct

from exporter.activity import reply_phrases as phrases
from exporter.activity.outcome import fitted
from exporter.activity.statements import Block, blocks, gist, sentences
from exporter.activity.talk import Said, talk
from exporter.activity.title_words import has_content, one_line, request_in, routine_start, without_template
from exporter.activity.titles import plan_heading
from exporter.model import Conversation

Role = Literal["request", "proposal", "go-ahead", "plan", "reason"]
Chosen = tuple[Said, Role, str]

_ROOM = 360
_LOOKED_BACK = 8  # turns
_SHORT = 12  # words; a longer answer says something of its own
_WEIGHT_OF_A_CAUSE = 2
_LEAST_WEIGHT = 1.4  # so a short item of a list needs more than two words in common with the code
_PIECE = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}|[^\W\d_a-zA-Z]{2,}")
_COMMON = frozenset(
    """the and for that this with from not are was but can you all now let will have has its also then when what should
    would could there these those they them into only just use make need more some any one new out how why like does
    add fix func return nil err error string test true false const def self import var""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)\Z")
_ATTACHMENT = re.compile(r"\[[^\]\n]*\]")
_ASSENT = re.compile(
    r"(?i)\A\W*(?:y|yes|yeah?|yep|yup|ok(?:ay)?|sure|agreed?|lgtm|approved?|sounds good|good|great|perfect|go\b"
    r"|proceed|continue|both|all|option|[a-d1-9]\W*\Z|\d[\d, ]*(?:and \d)?\W*\Z)\b"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:do|fix|add|apply|implement|address|make|try|change|update|remove|go with)"
    r" (?:it|that|this|them|those|these|both|all|so|option|#?\d|the (?:first|second|third|last|plan|changes?|fix)\b)"
)
_INQUIRY = re.compile(r"(?i)(?:(?:btw|by the way|also|and),? )?(?:what|when|where|who|which|how)\b.*\?")
_LOOKS = re.compile(r"(?i)(?:now,? )?let me (?:\w+ )?(?:check|look|see|read|verify|run|search|find)\b")
_CAUSE = re.compile(
    r"(?i)\b(?:because|since|so that|so (?:i|it|the|we|they)|(?<=, )so|otherwise|instead of|rather than"
    r"|to (?:avoid|prevent|ensure)|(?:issue|problem|bug|cause|reason)(?: here)? (?:is|was)|root cause"
    r"|which (?:means|caused|causes)|no longer)\b"
)


class Quote(Struct, frozen=True):
    conversation: str
    message: int
    role: Role
    text: str


def quotes(conversation: Conversation, message: int, topic: str) -> list[Quote]:
    """For an edit in that message. `topic` is the code, or the commit's message."""
    said = [one for one in talk(conversation.messages) if not conversation.messages[one.place.message].rewound]
    said, words = _without_attachments(said), _words(topic)
    found = [*_requests([one for one in said if one.place.message <= message], words), *_reason(said, message, words)]
    chosen = {(one.place, role): text for one, role, text in found if text}
    return [Quote(conversation.id, place.message, role, text) for (place, role), text in sorted(chosen.items())]


def _without_attachments(said: list[Said]) -> list[Said]:
    """A picture beside a prompt stands in the talk as a prompt of its own, such as "[Image]"."""
    worded = {one.place.message for one in said if not _ATTACHMENT.fullmatch(one.text)}
    return [one for one in said if not (one.place.message in worded and _ATTACHMENT.fullmatch(one.text))]


def _requests(before: list[Said], topic: set[str]) -> Iterator[Chosen]:
    """What opened the edit's turn. Where that does not say what was wanted, the earlier words that do."""
    turns = [number for number, one in enumerate(before) if _opens_work(one)]
    if not turns:
        return
    last = before[turns[-1]]
    earlier = [before[number] for number in reversed(turns[:-1]) if _is_request(before[number])][:_LOOKED_BACK]
    if last.kind == "plan":
        earlier = [one for one in earlier if one.kind != "plan" and (last.repeated or not last.handed_over)]
    else:
        yield from _answered(last, before[turns[-2] + 1 if turns[1:] else 0 : turns[-1]], topic)
    origin = _origin(last, earlier, topic)
    is_aside = origin and _is_request(last) and _is_inquiry(last) and not _fit(last, topic)
    for one in filter(None, (origin, None if is_aside else last)):
        if one.kind == "plan":
            yield one, "plan", _plan(one.text, topic)
        else:
            yield one, "go-ahead" if _is_go_ahead(one) else "request", _typed(one, topic)


def _origin(last: Said, earlier: list[Said], topic: set[str]) -> Said | None:
    """Among the `earlier` requests, latest first, the one that `last` only carries on."""
    if not earlier:
        return None
    best = max(earlier, key=lambda one: min(_fit(one, topic), 3))
    if last.kind == "plan" or _is_go_ahead(last):
        return best if _fit(best, topic) >= _fit(earlier[0], topic) + 2 else earlier[0]
    needed = _fit(last, topic) + 2 if _is_request(last) else 1
    return best if _fit(last, topic) < 2 and _fit(best, topic) >= needed else None


def _answered(prompt: Said, turn: list[Said], topic: set[str]) -> Iterator[Chosen]:
    """The proposal in the turn before, if the prompt is an answer to it."""
    told = [one for one in turn if one.speaker == "assistant"]
    if not told:
        return
    last, offer = told[-1], _offer(told[-1])
    is_short = len(prompt.text.split()) <= _SHORT // 2 and _is_request(prompt) and prompt.kind != "request"
    if not (_is_go_ahead(prompt) or (offer and (is_short or _agrees(prompt)))):
        return
    if last.kind == "plan":
        yield last, "plan", _plan(last.text, topic)
    elif last.kind == "question":
        yield last, "proposal", _within(offer)
    else:
        words = _passage(last.text, topic)[1] or " ".join(gist(last.text, _ROOM))
        words = " ".join(filter(None, (words, "" if offer in words else offer)))
        last_words = [_closed(one) for one in _prose(last.text) if not one.isascii() or " " in one][-2:]
        yield last, "proposal", _within(words or " ".join(last_words))


def _offer(said: Said) -> str:
    """The question or offer with which the agent ended."""
    if said.kind == "question":
        return one_line(" ".join(asked.text for asked in said.asked))
    closing = _prose(said.text.rstrip().rpartition("\n\n")[2])
    return next((_closed(one) for one in closing if phrases.OFFER.search(one.replace("’", "'"))), "")


def _opens_work(said: Said) -> bool:
    return said.verdict == "approved" if said.kind == "plan" else said.speaker == "user" and said.kind != "shell"


def _agrees(said: Said) -> bool:
    return bool(_ASSENT.match(said.text) or _POINTS_BACK.search(said.text[:100]))


def _is_go_ahead(said: Said) -> bool:
    """Words such as "yes" or "do the second", which mean nothing without what they answer."""
    if said.kind == "answer" or not has_content(said.text[:200]):
        return True
    own = _words(_POINTS_BACK.sub("", _ASSENT.sub("", said.text[:200], count=1)))
    return len(said.text.split()) <= _SHORT and _agrees(said) and len(own) < 3


def _is_request(said: Said) -> bool:
    """Whether it names something in particular, as "commit and push" does not."""
    text = one_line(said.text[:400])
    return said.kind == "plan" or (not _is_go_ahead(said) and len(routine_start(text)) < len(text) - 1)


def _is_inquiry(said: Said) -> bool:
    return bool(_INQUIRY.fullmatch(said.text.strip()))


def _fit(said: Said, topic: set[str]) -> int:
    return len(_words(said.text[:4000]) & topic)


def _typed(said: Said, topic: set[str]) -> str:
    """A long prompt's opening, with the later sentence that bears most on the edit."""
    whole = one_line(without_template(said.text))
    if len(whole) <= _ROOM:
        return whole
    opening = " ".join(fitted(sentences(request_in(said.text) or whole), _ROOM))
    later = [one for one in _prose(said.text) if one not in opening and opening not in one and len(one) <= _ROOM]
    best = max(later, key=lambda one: len(_words(one) & topic - _words(opening)), default="")
    return _within(opening) + (f" […] {best}" if len(_words(best) & topic - _words(opening)) >= 2 else "")


def _within(text: str) -> str:
    """Only pasted output has such long sentences."""
    return text if len(text) <= _ROOM * 2 else f"{text[:_ROOM].rpartition(' ')[0] or text[:_ROOM]} […]"


def _plan(plan: str, topic: set[str]) -> str:
    heading = plan_heading(plan).replace("`", "").rstrip(".")
    told = [one for one in [_passage(plan, topic)[1] or " ".join(gist(plan, _ROOM))] if not one.startswith(heading)]
    return " ".join([f"{heading}." if heading else "", *told]).strip()


def _reason(said: list[Said], message: int, topic: set[str]) -> Iterator[Chosen]:
    """From the turn of the edit, in which the agent may explain itself before it or afterwards."""
    starts = [one.place.message for one in said if _opens_work(one)]
    first = max((start for start in starts if start <= message), default=-1)
    stop = min((start for start in starts if start > message), default=inf)
    replies = [one for one in said if one.kind == "reply" and first < one.place.message < stop]
    lead_up = [one for one in replies if one.place.message <= message][-1:]
    found = []
    for one in replies:
        weight, text = _passage(one.text, topic)
        if text:
            is_placed_well = one in lead_up or one is replies[-1]
            found.append((weight + 0.5 * is_placed_well, -abs(one.place.message - message), one, text))
    last_words = " ".join(map(_closed, fitted(_prose(lead_up[0].text)[-2:], _ROOM))) if lead_up else ""
    if last_words and _CAUSE.search(last_words) and not _LOOKS.match(last_words):
        found.append((_WEIGHT_OF_A_CAUSE + 1, 0, lead_up[0], _within(last_words)))
    if found:
        *_, one, text = max(found, key=lambda each: each[:2])
        yield one, "reason", text
    elif replies and (result := gist(replies[-1].text, _ROOM)):
        yield replies[-1], "reason", " ".join(result)
    elif last_words:
        yield lead_up[0], "reason", _within(last_words)


def _passage(markdown: str, topic: set[str]) -> tuple[float, str]:
    """The sentences of one paragraph that bear most on the topic and best explain it, with their weight."""
    best = _LEAST_WEIGHT, ""
    for block in _paragraphs(markdown):
        told = [_closed(one) for one in sentences(block.text) if _explains(one)]
        for start in range(len(told)):
            passage = " ".join(fitted(told[start:], _ROOM))
            shared, has_cause = len(_words(passage) & topic), bool(_CAUSE.search(passage))
            weight = min(shared, 6) ** 0.75 + _WEIGHT_OF_A_CAUSE * has_cause
            weight -= 0.5 * ((len(passage.split()) < 10) + (block.kind == "item") + (start > 0))
            if shared >= (1 if has_cause else 2) and weight > best[0]:
                best = weight, passage
    return best


def _explains(sentence: str) -> bool:
    """An announcement such as "I'll round once" counts only if it gives a cause."""
    plain = sentence.replace("’", "'")
    if len(plain.split()) < 4 or len(plain) > _ROOM * 1.5 or phrases.OFFER.search(plain) or _LOOKS.match(plain):
        return False
    is_empty = phrases.NO_RESULT.match(plain) or phrases.CHORE.match(plain) or phrases.POINTS_ON.search(plain)
    return not phrases.UNFINISHED.search(plain) and (not is_empty or bool(_CAUSE.search(plain)))


def _closed(text: str) -> str:
    return text if text.rstrip('"”)').endswith((".", "!", "?", "。", "！", "？")) else f"{text.rstrip(':,; ')}."


def _paragraphs(markdown: str) -> Iterator[Block]:
    """With the items of lists. `blocks` reads only a text's start, so each gets a piece."""
    prose = re.sub(r"(?ms)^[ \t]*```.*?^[ \t]*```", "", markdown[:20_000])
    for piece in prose.split("\n\n"):
        yield from (block for block in blocks(piece) if block.kind in ("paragraph", "item"))


def _prose(markdown: str) -> list[str]:
    return [sentence for block in _paragraphs(markdown) for sentence in sentences(block.text)]


def _words(text: str) -> set[str]:
    """The starts of its words, with names such as `roundPrice` taken apart."""
    return {_ENDING.sub("", word)[:5] for piece in _PIECE.findall(text) if (word := piece.lower()) not in _COMMON}
