"""Secrets of no one provider, which their shape and a word nearby give away together."""

import re
from collections.abc import Iterator

from exporter.redact.rule import Rule, Span, word_set
from exporter.redact.values import is_placeholder, is_random, wordiness

_QUOTE = r"""\\{0,7}["'`]"""
_LABEL = rf"\w{{0,12}}+(?:{_QUOTE}|\*\*)?[ ]?(?:[:=]|is:?)[ ]{{0,8}}+(?:{_QUOTE})?"
_GROUPS = "[a-z2-7]{4}(?: [a-z2-7]{4}){3,7}|[A-Z2-7]{4}(?: [A-Z2-7]{4}){3,7}"
_INFIXES = ["_live_", "_test_", "_prod_", "_api_", "_pat_", "_sk_", "_secret_", "_key_", "_token_"]
_PREFIX = re.compile(r"(?<![\w/.-])(?!(?:pk|pub|cs)\Z)[a-z]{2,12}\Z")
"""Publishable keys and Stripe's checkout sessions have the same shape, and are no secrets."""
_PRIVATE_MEMBER = re.compile(
    rf"(?<![\w-])(?:[dpqk]|d[pq]|qi)(?:{_QUOTE})?\s{{0,4}}:\s{{0,4}}{_QUOTE}([\w-]{{22,}}+={{0,2}})", re.ASCII
)
_LONGEST_WEB_KEY = 4000
_COMMON = word_set("been from have here html http json must only sent that then this used when will with your")


def _prefixed(found: re.Match[str]) -> Iterator[Span]:
    """As in `acme_live_…`, a form that many providers have copied."""
    prefix = _PREFIX.search(found.string, max(0, found.start() - 12), found.start())
    if prefix and is_random(found["rest"], 20):
        yield prefix.start(), found.end(), "api-key"


def _in_groups(found: re.Match[str]) -> Iterator[Span]:
    """Google's app passwords and the seeds of one-time codes are shown in groups of four."""
    is_a_sentence = not _COMMON.isdisjoint(found["value"].lower().split())
    if not is_a_sentence and wordiness(found["value"]) < 0.8 and not is_placeholder(found["value"].replace(" ", "")):
        yield *found.span("value"), "password" if found[0].lower().startswith("pass") else "secret"


def _recovery_phrase(found: re.Match[str]) -> Iterator[Span]:
    words = found["value"].split()
    is_a_sentence = not {"the", "and", "for", "your", "with"}.isdisjoint(words)  # none is in BIP 39's list
    if len(words) % 3 == 0 and len(set(words)) > 8 and not is_a_sentence:
        yield *found.span("value"), "secret"


def _web_key(found: re.Match[str]) -> Iterator[Span]:
    """The private members of a JSON web key. They may stand before its `kty`."""
    text = found.string
    floor = max(0, found.start() - _LONGEST_WEB_KEY)
    start = max(floor, text.rfind("{", floor, found.start()), text.rfind("kty", floor, found.start()))
    for member in _PRIVATE_MEMBER.finditer(text, start, found.end()):
        if is_random(member[1]):
            yield *member.span(1), "private-key"


RULES = [
    Rule(_INFIXES, r"_[a-z]++_(?P<rest>[A-Za-z0-9]{20,}+[\w-]*+)", _prefixed),
    Rule(
        ["password:", "password ", 'password"', "password='", 'password="', "pass:", "pass=", "secret"],
        rf"(?i:pass|secret){_LABEL}(?P<value>{_GROUPS})\b",
        _in_groups,
    ),
    Rule(
        ["mnemonic", "seed phrase", "seed_phrase", "seedphrase", "recovery phrase"],
        rf"(?i:mnemonic|\w{{4,8}}?[ _]?phrase){_LABEL}(?P<value>[a-z]{{3,8}}(?: [a-z]{{3,8}}){{11,23}})\b",
        _recovery_phrase,
    ),
    Rule(["kty"], rf"kty(?:{_QUOTE})?\s{{0,4}}:[^{{}}]*+", _web_key),
]
