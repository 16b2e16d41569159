"""Picks from a reply the whole sentences that say what was found, decided or done, as plain text.

The rules that pass a sentence over know English. In another language, a reply's first sentences stand.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, Literal, NamedTuple

import pyromark

from exporter.activity import reply_phrases as phrases
from exporter.activity.outcome import fitted
from exporter.activity.talk import Said

_READ = 1800
"""How many characters of a text are looked at."""
_LONGEST = 420
_QUESTION_ROOM = 240
_HIDDEN = ("CodeBlock", "Table", "BlockQuote")
_BLOCKS = ("Paragraph", "Heading", "Item", "List", *_HIDDEN)
_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_BREAK = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)(?<!\b\d\.)\s+"
    r"|(?<=[.!?][\"”)])\s+|(?<=[。！？])"
)
_HELD = "\ue000"
"""Stands for a space inside code, where no sentence ends."""
_LONG_PATH = re.compile(r"(?<![^\s(\"'])(?:~|[A-Z]:)?(?:[/\\][\w.@-]+){2,}[/\\](?=[\w.@-]+[/\\][\w.@-])")
_CLAUSE = re.compile(r"; | [—–-] |: |, (?:but|so|which|because|while) ")
_RULE = re.compile("─{5,}")
_CLOSED = (".", "!", "?", "。", "！", "？", '."', ".”")

_PLACE_FIRST = re.compile(r"\d+\. |[\w.…/-]*[\w-]+\.[a-z]{1,4}(?::[\d,-]+)?(?:: | [—–-] )(?=\w)")
_SAID_ADDRESS = re.compile(r"(?::| at) https?://[^\s)]*[^\s).,]| \(https?://\S+\)")


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "item", "code"]
    """A table counts as code."""
    text: str


def blocks(markdown: str) -> Iterator[Block]:
    """Of the text's start, without quotations, nested lists, to-dos and code blocks. A link is its words."""
    if len(markdown) > _READ:
        markdown = markdown[:_READ].rpartition("\n")[0] or markdown[:_READ].rpartition(". ")[0]
    words: list[str] = []
    lists, hidden, is_to_do = 0, 0, False
    for event in pyromark.events(markdown.replace(_HELD, " "), options=_OPTIONS):
        name, value = _named(event)
        tag = _named(value)[0] if name in ("Start", "End") else ""
        if name in ("Text", "InlineHtml", "SoftBreak", "HardBreak"):
            words.append(value or " ")
        elif name == "Code":
            words.append(value.replace(" ", _HELD))
        elif name == "TaskListMarker":
            is_to_do = True
        elif tag in _BLOCKS:
            if (text := " ".join("".join(words).split())) and lists < 2 and not hidden and not is_to_do:
                yield Block("item" if lists else "heading" if tag == "Heading" else "paragraph", text)
            words.clear()
            is_to_do = False
            step = 1 if name == "Start" else -1
            lists += step if tag == "List" else 0
            hidden += step if tag in _HIDDEN else 0
            if tag in _HIDDEN and step == 1:
                yield Block("code", "")


def _named(event: Any) -> tuple[str, Any]:
    """pyromark gives a name alone, or a dictionary from a name to its value."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def sentences(text: str) -> list[str]:
    return [one.strip().replace(_HELD, " ") for one in _BREAK.split(text) if one.strip()]


def gist(reply: str, room: int) -> list[str]:
    """Its first statements that fit the room. A section that gives the verdict comes first."""
    verdict = phrases.VERDICT_HEADING.search(reply)
    chosen = fitted(_statements(blocks(reply[verdict.start() :])), room) if verdict else []
    return chosen or fitted(_statements(blocks(reply)), room)


def question_in(said: Said) -> str:
    """What the agent asked or offered at the end of what it said, if that is short."""
    if said.kind == "question":
        asked = [" ".join(one.text.split()) for one in said.asked]
    else:
        closing = list(blocks(said.text.rstrip().rpartition("\n\n")[2])) if said.kind == "reply" else []
        told = sentences(closing[-1].text) if closing else []
        asked = [one for one in told if phrases.OFFER.search(one.replace("’", "'"))][:1]
    return " ".join(fitted((one for one in asked if len(one) <= _QUESTION_ROOM), _QUESTION_ROOM))


def _statements(found: Iterator[Block]) -> Iterator[str]:
    """Words that lead into a list stand together with its first item."""
    lead_in, is_led, is_first = "", False, True
    for block, following in pairwise(chain(_without_asides(found), [Block("code", "")])):
        told = [one for sentence in sentences(block.text) if (one := _statement(sentence, block.kind == "item"))]
        if block.kind != "item":
            lead_in, is_led = "", False
        elif told and (is_led or _stands_alone(told[0])):
            del told[2 if len(told[0]) < 50 else 1 :]
        else:
            continue
        for one in told if block.kind != "heading" else ():
            if not is_first and one.isascii() and len(one.split()) < 4:  # a label, as bold ones are
                continue
            if not one.endswith(":"):
                yield f"{lead_in} {one}" if lead_in else one
                lead_in, is_first = "", False
            elif block.kind == "paragraph" and following.kind == "item" and len(one) < _LONGEST // 3:
                lead_in, is_led = one, True
            elif (is_first or len(one) > 100) and len(one.split()) > 6 and not phrases.UNFINISHED.search(one):
                yield f"{one[:-1]}."
                is_first = False


def _without_asides(found: Iterator[Block]) -> Iterator[Block]:
    """Leaves out the lists under words such as "Verified:", and the lessons that Claude Code sets between rules."""
    is_chore, is_lesson = False, False
    for block in found:
        if _RULE.search(block.text):
            is_lesson = block.text.startswith("★") and len(_RULE.findall(block.text)) == 1
            continue
        if block.kind != "item":
            is_chore = bool(phrases.CHORE.match(block.text)) and len(block.text) < 60
        if not is_lesson and not (block.kind == "item" and is_chore):
            yield block


def _stands_alone(item: str) -> bool:
    """Many items are only the end of a sentence that a heading began."""
    told = _CLAUSE.split(item, maxsplit=1)
    return any(map(phrases.tells_a_deed, told)) or " now " in f" {item.lower()}" or len(item.split()) > 13


def _statement(sentence: str, is_item: bool) -> str:
    """The sentence without its trimmings, or nothing if it tells no result."""
    while opening := phrases.COURTESY.match(sentence.replace("’", "'")) or _PLACE_FIRST.match(sentence):
        sentence = sentence[opening.end() :]
        sentence = sentence[:1].upper() + sentence[1:] if sentence.partition(" ")[0].isalpha() else sentence
    sentence = _LONG_PATH.sub("…/", _SAID_ADDRESS.sub("", sentence))
    plain = sentence.replace("’", "'")
    tells_nothing = phrases.NO_RESULT.match(plain) or phrases.CHORE.match(plain) or phrases.POINTS_ON.search(plain)
    if plain.endswith(("?", "？")) or tells_nothing or phrases.says_only_status(plain):
        return ""
    if len(sentence) > _LONGEST:
        ends = [found.start() for found in _CLAUSE.finditer(sentence, 60, _LONGEST)]
        sentence = f"{sentence[: ends[-1]]}." if ends else ""
    words = len(sentence.split()) if sentence.isascii() else max(len(sentence.split()), _wide(sentence) // 2)
    if sentence.endswith((":", "：")):
        return f"{sentence[:-1]}:" if words > 3 else ""
    if sentence.endswith(_CLOSED):
        return sentence if words > 2 else ""
    return f"{sentence.rstrip(',; ')}." if words > (3 if is_item else 6) else ""  # a short one is a heading in bold


def _wide(text: str) -> int:
    """How many of its characters belong to scripts that need no spaces."""
    return sum(character >= "\u0e00" and character.isalpha() for character in text)
