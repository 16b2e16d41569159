"""Tells what only names something from a secret: a type, a variable, an expression, or the name of a stored secret."""

import re

from exporter.redact.names import Holds, holds, words_of
from exporter.redact.rule import Assignment, word_set
from exporter.redact.terms import is_technical_name, names_a_type
from exporter.redact.values import UUID, is_random, wordiness

_IDENTIFIER = re.compile(r"[&*!]?[A-Za-z_]\w{0,80}[?!]?", re.ASCII)
_CAMEL_CASE = re.compile(r"[a-z]{3,}+(?:[A-Z]{1,8}+[a-z]{3,}+)+")
_EXPRESSION = re.compile(
    r"""(?x)
      [&*!@(]{0,2}(?:\\|::|\[\])?(?P<head>[A-Za-z_][\w.]{3,})(?:!?[({\[]|(?:::|->|\\)[A-Za-z_]{3})
    | (?:["'`]).*(?:["'`])(?:[)\]}]*[,;]$|\.[a-z]{3,}\()
    """
)
_OPERATOR = re.compile(r"[!=]=|=>|:=|: ?\S.* =")
_DECLARATION = re.compile(r"(?:\b(?:const|let|var|val|mut|final|readonly|private|public) +|\$|->)\Z")
_ENDS_A_STATEMENT = re.compile(r"[)\]}]*[,;][ \t]*(?:[\r\n]|//|\Z)|\)* ?\{| (?:[|+?]|&&|\|\||\?\?|as) ")
_GOES_ON = re.compile(r" ?[,;)}\]]")
_OPEN_LIST = re.compile(r"(?:[({]|\w[:=] ?[^\s,]+,)\r*\n[^\n]*[ \t]\Z")
_STORED_AS = word_set("ca cert certificate certs credentials existing kube kubernetes password pull ssl tls")
"""The words that make a secret the name of one, as in Helm's `existingSecret` and `imagePullSecret`."""
_RESOURCE = re.compile(r"[a-z][a-z0-9]*(?:[-._][a-z0-9]+)*")
_NUMBERED_RESOURCE = re.compile(r"(?:[a-z]+-)+\d")
_OF_A_RESOURCE = word_set("cert certs config credentials creds secrets tls")
_IN_AN_ARN = re.compile(r"arn:[a-z-]+:secretsmanager:[\w-]*:\d*:\Z")
_PATH = re.compile(r"[A-Za-z]\w*(?:[-+]\w+)*(?:[./:,|\[\]]+\w+(?:[-+]\w+)*)+", re.ASCII)
"""Words joined as in a path or a setting's name. People who make up a secret join them with `-` or `_`."""
_OPENS_SOMETHING = word_set("access admin api auth license master private secret")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")


def is_type(found: Assignment) -> bool:
    """Whether the value names a type or an algorithm. A password in quotes may have such a word in it."""
    if holds(found.name) is Holds.PASSWORD and found.is_quoted and not found.value.islower():
        return False
    return names_a_type(found.value) and not _may_be_made_up(found)


def _may_be_made_up(found: Assignment) -> bool:
    """A secret that a person makes up often says what it is for, as in `"shop-secret-for-hs256"`."""
    words = words_of(found.value)
    return found.is_quoted and found.value.islower() and ("secret" in words or len(words) > 4)


def is_expression(found: Assignment) -> bool:
    """Whether the value is a call, a constructor or a path through modules, or a string with code after it."""
    code = not found.is_quoted and _EXPRESSION.match(found.value)
    return bool(code and (not code["head"] or (wordiness(code["head"]) > 0.7 and _reads_as_code(found.value))))


def _reads_as_code(value: str) -> bool:
    """A generated password can start like a call by chance, but does not go on like one."""
    return wordiness(re.sub(r"""(["']).*\1|\b0x\w+""", "", value)) > 0.6


def is_variable(found: Assignment) -> bool:
    """Whether the value is an identifier in a place where a string would need quotes."""
    if found.is_quoted or not _IDENTIFIER.fullmatch(found.value) or _is_drawn(found.value):
        return False
    if is_declared(found):
        return True
    if _is_chosen(found.value):
        return False
    if _OPERATOR.search(found.sign) or found.has_a_quoted_name:
        return True
    if _DECLARATION.search(found.line_before) or found.name.startswith(("self.", "this.")):
        return True
    if found.sign == "=" and found.after.startswith(";"):  # a connection string
        return False
    is_indented = "\n" in found.sign or (found.starts_its_line and found.before.endswith(("  ", "\t")))
    if is_indented and "." in found.name and found.sign == " = ":
        return True
    if is_indented and (_ENDS_A_STATEMENT.match(found.after) or _OPEN_LIST.search(found.before[-200:])):
        return True
    # A sentence, a log and YAML go on after a value too, so here it must also look like a variable.
    return bool(_GOES_ON.match(found.after)) and (is_technical_name(found.value) or _is_of_several_words(found.value))


def is_declared(found: Assignment) -> bool:
    """Whether the lines before declare or assign a variable that is spelled like the value."""
    head, is_there, tail = found.before.partition(found.value)
    if not is_there or re.match(r"\w", tail) or re.search(r"\w\Z", head[-1:]):
        return False
    return bool(_DECLARATION.search(head[-20:]) or re.match(r"(?:, \w+)? :?= ", tail))


def _is_drawn(value: str) -> bool:
    return is_random(value, 12) and not is_technical_name(value) and not _CAMEL_CASE.fullmatch(value)


def _is_chosen(value: str) -> bool:
    """Whether it looks like a password that a person chose. A variable has at most one digit, at a word's end."""
    return bool(re.search(r"\d\d|\d[a-z]|!$|^[A-Z][a-z]+\d$", value)) and not is_technical_name(value)


def _is_of_several_words(value: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+_?\d?", value)) and wordiness(value) > 0.6


def names_a_secret(found: Assignment) -> bool:
    """Whether the value is the name of an environment variable, of a Kubernetes secret, or of its own constant."""
    value, name, words = found.value, words_of(found.name), words_of(found.value)
    if _IN_AN_ARN.search(found.before[-80:]):
        return True
    if len(name) >= 2 and words == name and re.findall(r"\d", value) == re.findall(r"\d", found.name):
        return not found.is_plainly_set
    if _is_drawn(value):
        return False
    is_a_password = holds(found.name) is Holds.PASSWORD
    if _VARIABLE.fullmatch(value):
        could_be_one = (is_a_password or found.is_plainly_set) and not holds(value)
        return is_technical_name(value) or not (could_be_one or _is_chosen(value))
    if is_a_password:
        return False
    if len(name) >= 3 and "secret" not in name and words[-len(name) :] == name:
        return not found.is_plainly_set
    if _PATH.fullmatch(value) and not _is_chosen(value):
        return not found.is_plainly_set or words[-1:] == name[-1:]
    if found.name in ("secret", "secretKey") and found.sign == ": " and _NUMBERED_RESOURCE.fullmatch(value):
        return True
    if "secret" in name and _RESOURCE.fullmatch(value) and ("-" in value or not _is_chosen(value)):
        before_secret = name[: name.index("secret")]
        if "existing" in name or (not _STORED_AS.isdisjoint(before_secret[-1:]) and _can_name_a_resource(found)):
            return True
    has_a_version = re.search(r"v\d+$", value)  # which a weak secret gets when it is changed
    return not found.is_plainly_set and (
        is_named_like_a_resource(value)
        or (is_technical_name(value) and not has_a_version and not _may_be_made_up(found))
    )


def is_compound_id(found: Assignment) -> bool:
    """Whether it is a key to look something up by, joined from a UUID and other parts."""
    words = words_of(found.name)
    if words[-1:] != ["key"] or not _OPENS_SOMETHING.isdisjoint(words):
        return False
    return bool(UUID.search(found.value[:300])) and not UUID.fullmatch(found.value)


def is_no_assignment(found: Assignment) -> bool:
    """Whether the colon is that of a conditional, of an image's tag, or of the shell's `${NAME:?message}`."""
    if found.before.endswith(("? '", '? "')) and _CAMEL_CASE.fullmatch(found.value):
        return True
    if found.sign != ":":
        return False
    if found.before.endswith("/"):
        return bool(re.fullmatch(r"[a-z-]*\d+(?:\.\d+)+[\w.-]*", found.value))
    return found.before.endswith("${") and found.value.startswith("?")


def is_plain_data(found: Assignment) -> bool:
    """Whether it is a JSON object with nothing random in it. Its own keys are judged one by one."""
    if not re.match(r'\{\\*"', found.value):
        return False
    return not any(is_random(piece, 12) for piece in re.findall(r"[\w+/=-]{12,}", found.value))


def _can_name_a_resource(found: Assignment) -> bool:
    """`PASSWORD_SECRET=pepper` in an env file is a value."""
    return not found.is_plainly_set or is_named_like_a_resource(found.value)


def is_named_like_a_resource(value: str) -> bool:
    """Whether it says what a stored secret is for, as `shop-tls-2` does."""
    return bool(_RESOURCE.fullmatch(value)) and "-" in value and not _OF_A_RESOURCE.isdisjoint(words_of(value))
