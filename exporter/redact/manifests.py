"""The values of a Kubernetes secret. They are in Base64, and their names need not say what they hold."""

import base64
import re
from collections.abc import Iterator

from exporter.redact.names import words_of
from exporter.redact.rule import Rule, Span, word_set
from exporter.redact.values import is_placeholder

_LINE_BREAK = r"\r{0,3}\n(?:[ ]{0,8}\d{1,7}[→\t])?[+-]?[ ]{1,40}+"
_QUOTE = r"""(?:\\{0,7}+["'])?"""
_ENTRY = rf"{_LINE_BREAK}{_QUOTE}(?P<name>[\w.-]{{1,253}}+){_QUOTE}: {_QUOTE}(?P<value>[^\s\"'\\,]*+){_QUOTE},?"
_KIND = re.compile(rf"\bkind{_QUOTE}: {_QUOTE}(\w+)|---")
_SERVER = re.compile(r"\w+://[\w.:-]+/?")
_FURTHEST_KIND = 1000
_PUBLIC = word_set("ca cert crt database db host hostname id name namespace port pub region type user username")


def _data(found: re.Match[str]) -> Iterator[Span]:
    if _kind_of(found) != "Secret":
        return
    for entry in re.finditer(_ENTRY, found[0]):
        if _PUBLIC.isdisjoint(words_of(entry["name"])[-1:]) and _encodes_a_value(entry["value"]):
            yield found.start() + entry.start("value"), found.start() + entry.end("value"), "secret"


def _kind_of(found: re.Match[str]) -> str:
    """`kubectl` sorts the keys, which puts `kind` straight after the data. People write it before."""
    following = _KIND.search(found.string, found.end(), found.end() + 80)
    if following and following[1] and "apiVersion" not in found.string[found.end() : following.start()]:
        return following[1]
    return ["", *_KIND.findall(found.string, max(0, found.start() - _FURTHEST_KIND), found.start())][-1]


def _encodes_a_value(encoded: str) -> bool:
    try:
        value = base64.b64decode(encoded, validate=True).decode("latin-1").strip()
    except ValueError:
        return False
    if _SERVER.fullmatch(value):
        return False
    return len(value) >= 4 and ("://" in value or len(value) > 40 or not is_placeholder(value))


RULES = [Rule(["data:", 'data":', 'data\\":'], rf"(?<!\w)data{_QUOTE}:(?: \{{)?(?:{_ENTRY})++", _data)]
