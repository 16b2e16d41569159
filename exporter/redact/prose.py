"""Secrets in a sentence, as people hand them to an agent: "the password for the NAS is …"."""

import re
from collections.abc import Iterator

from exporter.redact.names import Holds, holds
from exporter.redact.rule import Rule, Span, line_before
from exporter.redact.terms import is_technical_name, names_a_type
from exporter.redact.values import is_hash_or_id, is_password, is_public_key, is_random

_OPENING = r"""(?:\\?["'`]|\*\*|“|&quot;)"""
_KEY = rf"""(?x)
    (?P<noun>(?i:key|token|secret|password|credentials?))
    (?P<between>(?:[ ](?:[A-Za-z(][\w'()/.-]{{0,18}}+|[-=]>?)[,:]?){{0,8}}?)
    (?:[ ]|(?<=:)(?:\r{{0,3}}\n){{1,2}}(?:```\w{{0,10}}\r{{0,3}}\n)?)
    {_OPENING}?(?P<value>[\w+~-][\w+/~-]{{19,500}}+(?:\.[\w+/~-]{{6,500}}+){{0,3}}={{0,2}})(?![\w(/]|\.\w)
"""
_PASSWORD = rf"""(?x)
    (?:(?i:pass(?:word|phrase|code)|pwd?)|密码)
    (?P<link>
        (?:[ ](?:for|of|to|on)(?:[ ][^\s:]{{1,40}}+){{1,4}}?)?(?:[ ](?:is|was|should[ ]be|will[ ]be)(?:[ ]now)?:?|:)
      | (?:[ ](?:is[ ]|was[ ])?(?:set|changed|reset))?[ ]to
      | 's | [是为]
      |
    )(?:[ ]|(?<=[是为]))
    (?P<quote>{_OPENING})?(?P<value>(?(quote)[^\s"'`\\”*]|[^\s"'`\\\x80-\U0010ffff]){{4,64}}+)
"""
_LOGIN = r"""(?x)
    (?i:log[ ]?in[ ](?:with|as)|sign[ ]in[ ](?:with|as)|login:|login[ ]is|(?:credentials|creds)(?::|[ ]are:?))
    (?:\*\*)?[ ]`?[\w.@+-]{2,60}+`?(?:[ ]/[ ]|[:/])`?(?P<value>[^\s"'`\\/\x80-\U0010ffff]{6,64}+)(?!/)
"""
_ABOUT_SOMETHING_ELSE = re.compile(
    r"(?i)\b(?:ids?|hash\w*|sha\d*|commit|digest|checksum|fingerprint|file|branch|session|named?|public|request)\b"
    r"|\b(?:address|contract|mint|ssh-|ecdsa-)|\. | (?:at|by|from|in|of|on)$"
)
_JARGON = re.compile(
    r"(?i)base\d\d|sha-?\d|utf-?\d|argon2|pbkdf2|md5|^aes|oauth2|^\d+(?:[+-]|[a-z]{1,5}$)|^v\d|^[a-z\d]+(?:[-_][a-z\d]+)*[-_][a-z]+$"
    r"|[(\[{<=|]|\.[a-z]|://"
)
"""What a sentence about passwords is likelier to hold than a password: algorithms, lengths, names and code."""
_INTRODUCES = re.compile(r"\b(?:with|and|use|using|the|user(?:name)? \S+) $", re.ASCII)
_PUNCTUATION = ".,;:)?"


def _key(found: re.Match[str]) -> Iterator[Span]:
    """A random value a few words after "key" or "token"."""
    value, between = found["value"], found["between"]
    if not is_random(value, 20) or not re.search(r"\d", value) or _ABOUT_SOMETHING_ELSE.search(between):
        return
    if is_technical_name(value) or is_public_key(value):
        return
    name = " ".join(line_before(found.string, found.end("noun"), 40).split()[-2:])
    holder = holds(name)
    if holder is None:
        return
    if is_hash_or_id(value):
        is_handed_over = between.endswith((" is", ":")) or not between
        if not is_handed_over or (holder is Holds.MAYBE and not re.fullmatch("[0-9a-f]{32}", value)):
            return
    yield *found.span("value"), holder.kind


def _password(found: re.Match[str]) -> Iterator[Span]:
    before = line_before(found.string, found.start(), 40).lower()
    if found[0][0].isascii() and before[-1:].isalnum():
        return
    if not found["link"] and not _INTRODUCES.search(before):
        return
    if found["link"] == " to" and not re.search(r"\b(?:set|change|reset|update)", before):
        return
    if found["link"] != ":":  # a label is an assignment
        yield from _chosen(found)


def _chosen(found: re.Match[str]) -> Iterator[Span]:
    """Only a number or a sign tells a password from the next word of the sentence."""
    value = found["value"].partition("&quot;")[0].rstrip(_PUNCTUATION)
    has_mix = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*].", value.strip("*"))
    is_jargon = _JARGON.search(value) or names_a_type(value)
    if len(value) >= 6 and (has_mix or value.isdigit()) and is_password(value) and not is_jargon:
        yield found.start("value"), found.start("value") + len(value), "password"


RULES = [
    Rule(["key ", "token ", "secret ", "password ", "credential ", "credentials "], _KEY, _key),
    Rule(["password ", "passphrase ", "passcode ", "password's ", "pwd ", "pw ", "密码"], _PASSWORD, _password),
    Rule(["login ", "log in ", "sign in ", "login:", "credentials:", "credentials are", "creds"], _LOGIN, _chosen),
]
