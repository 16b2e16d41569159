"""Recognises the false alarms of the releases that wrote formats 1 and 2, whose marks don't say which rule made them.

Such a mark may as well cover a real password, or a literal that has left the settings since. So it takes evidence
that the text is harmless: that today's rules pass it over is not enough.
"""

import re

from exporter.redact import identifiers
from exporter.redact.labels import is_label
from exporter.redact.names import holds, words_of
from exporter.redact.rule import COLOUR, NEARBY, Assignment, unescape
from exporter.redact.terms import is_technical_name

_NAME_AND_SIGN = re.compile(
    r"""(?x)
    (?<![\w.-])(?P<name>[\w.-]{1,100})
    (?P<sign>
        (?:\\*["'`]\]?|\*\*)?[ \t]*
        (?::[ ]&?\w{2,20}[ ]=|:=|=>|!?={1,3}|:|\((?=\\*["']))
        (?:\*\*)?[ \t]*(?P<quote>\\*["'`])?
    )\Z
    """,
    re.ASCII,
)
_TEST_RESULT = re.compile(r"--- PASS: \Z")
_GO_TEST = re.compile(r"(?:Test|Benchmark|Example|Fuzz)\S*")
_VALUE_END = re.compile(r"""[\s,;:)\]}>"'`\\]|\.?\Z|\.\s""")
_COLOUR_VALUE = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")
_CODE = re.compile(
    r"""(?x)
      [a-z]\w*(?:\.[A-Za-z]\w{2,})+,  # a member of an object
    | (?:pass|password|pwd|secret|token)[)}].*  # a variable, and the text that touches its bracket
    | 0x[0-9a-fA-F]{1,4}_[0-9a-fA-F]{4}  # a member of an enum
    """
)
_JSON_POINTER = re.compile(r"#/(?:components|definitions|\$defs)/[\w/]+")
_PLACEHOLDER = re.compile(r"<[a-z]\w*_(?:key|secret|token|password)", re.IGNORECASE)


def is_known_false_alarm(text: str, start: int, end: int, field: str) -> bool:
    """Whether `text[start:end]` is a type, an identifier, a label, or the name of a secret or of a test.

    It must be the whole value of a name such as `password`, or of the `field` of a tool's input that holds `text`.
    """
    value = text[start:end]
    before, after = _as_scanned(text[max(0, start - NEARBY) : start]), _as_scanned(text[end : end + NEARBY])
    if not value or not _VALUE_END.match(after):
        return False
    if _TEST_RESULT.search(before):
        return bool(_GO_TEST.fullmatch(value))
    if value == text.strip():
        found = Assignment("", field, ": ", value, "", is_quoted=True)
    elif head := _NAME_AND_SIGN.search(before, max(0, len(before) - 200)):
        if head["quote"] and not after.startswith(head["quote"]):
            return False
        found = Assignment(before[: head.start()], head["name"], head["sign"], value, after, bool(head["quote"]))
    else:
        return False
    return holds(found.name) is not None and _is_harmless(found)


def _as_scanned(text: str) -> str:
    return unescape(COLOUR.sub("", text))


def _is_code(found: Assignment) -> bool:
    if found.is_quoted or re.search(r"""["'`][^"'`]{4}""", found.value):  # a string in it could be a secret
        return False
    return identifiers.is_expression(found) or bool(_CODE.fullmatch(found.value))


def _is_harmless(found: Assignment) -> bool:
    if found.name.startswith("--") and found.sign.startswith(":"):  # a property in a style sheet
        return bool(_COLOUR_VALUE.fullmatch(found.value))
    if _PLACEHOLDER.fullmatch(found.value) and found.after.startswith(">"):
        return True
    if found.is_plainly_set:
        return False
    if identifiers.is_type(found) or _JSON_POINTER.fullmatch(found.value) or _is_code(found):
        return True
    if is_label(found):
        # A word for "password" in lower case is a common password too, and the old rules left the English one alone.
        return not found.value.islower() and (" " in found.value or "password" not in found.value.lower())
    if not re.search(r"\d", found.value):  # the old rules took no name without one, so the user's own rule hid this
        return False
    if identifiers.is_variable(found):
        return identifiers.is_declared(found) or is_technical_name(found.value)
    says_what_it_is = not {"secret", "key", "token", "password"}.isdisjoint(words_of(found.value))
    return identifiers.names_a_secret(found) and (
        says_what_it_is or is_technical_name(found.value) or identifiers.is_named_like_a_resource(found.value)
    )
