"""Cuts a JSON array of any size into the bytes of its objects, holding one at a time."""

import re
from collections.abc import Iterator
from itertools import chain

from exporter.sources.common.jsonl import MAX_LINE

_STRING = rb'"[^"\\]*(?:\\.[^"\\]*)*"'
_INSIDE = re.compile(rb'[^"{}]*(?:%s[^"{}]*)*' % _STRING, re.DOTALL)
_BETWEEN = re.compile(rb'[^"{}\[\]]*(?:%s[^"{}\[\]]*)*' % _STRING, re.DOTALL)
_WRAPPER = re.compile(rb'[^"{\[]*\{.*?(?<!\\)"conversations"\s*:\s*(?=\[)', re.DOTALL)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[\[{]|\Z)")


class CutShortError(Exception):
    """The array does not end. The objects before were whole."""


def elements(chunks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each object with its offset, of `[…]`, of `{"conversations": […]}`, or the one that the file is.

    Only braces and strings are looked at, so invalid JSON inside one object costs no other.
    """
    head = next(chunks, b"")
    if not _OPENING.match(head):
        return
    wrapper = _WRAPPER.match(head, 0, 1 << 16)
    base = wrapper.end() if wrapper else 0
    buffer = bytearray()
    position = start = braces = brackets = awaited = 0
    for chunk in chain([head[base:]], chunks, [None]):
        buffer += chunk or b""
        if len(buffer) > MAX_LINE:
            raise CutShortError(f"one conversation is larger than the limit of {MAX_LINE >> 20} MB")
        if chunk is not None and len(buffer) < awaited:
            continue
        while skipped := (_INSIDE if braces else _BETWEEN).match(buffer, position):
            position = skipped.end()
            mark = bytes(buffer[position : position + 1])
            if mark in (b"", b'"'):
                break
            position += 1
            if mark == b"{":
                start, braces = start if braces else position - 1, braces + 1
            elif mark == b"}" and braces:
                braces -= 1
                if not braces:
                    yield base + start, bytes(buffer[start:position])
            elif mark != b"}":
                brackets += 1 if mark == b"[" else -1
                if not brackets:
                    for _ in chunks:  # to the end, where a zip's checksum is compared
                        pass
                    return
        done = start if braces else position
        del buffer[:done]
        base, position, start = base + done, position - done, 0
        # An unfinished string is read again from its start, so wait until there is twice as much of it.
        awaited = min(2 * len(buffer) - position, MAX_LINE)
    if braces or brackets:
        raise CutShortError("the file is cut short or damaged")
