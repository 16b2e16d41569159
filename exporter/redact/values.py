"""Tells a secret from a placeholder, a reference, a word or a piece of code."""

import re
from functools import lru_cache
from itertools import pairwise

from exporter.redact.rule import BLANK, word_set

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}|[aeiou]{4}|q[^ul]|j[^aeious]|[^aeiouyn]x[^aeiouy]|^[^aeiouy]{4}|[bcdfgkpvw]z")
_DIGITS_AMONG_LETTERS = re.compile(r"[A-Za-z][0-9]++(?=[A-Za-z])")
_LOWER_CASE_NAME = re.compile(r"[a-z]{1,16}+(?:[._/:-][a-z]{1,16}+)+")
_PLAIN = re.compile(r"[\w./-]*[,;]?")
_PUBLIC_KEY = re.compile(r"AAAA(?:[BC]3Nza|E2VjZHNh)|M(?:IIBIjAN|IICIjAN|IGfMA0G|FkwEwYH|CowBQYD)|LS0tLS1CRUdJTiBQVUJM")
"""How public keys of SSH and X.509 start in Base64, and a PEM file of one that is encoded once more."""
_MASK = re.compile(r"xxxxx|XXXXX|\*\*\*|\.\.\.|…|•|EXAMPLE|[Ee]xample|REDACTED|[Rr]edacted|(?i:placeholder)|" + BLANK)
_NOTATIONS = r"""
      ^(?:\{[\w@-]+\})?\$(?:2[abxy]?|[156y]|apr1|(?:argon2|pbkdf2|scrypt|bcrypt|sha)[\w-]*)\$  # a password's hash
    | ^(?:pbkdf2_sha\d+|bcrypt_sha256|argon2)\$ | ^\{(?:S?SHA\d*|S?MD5|CRYPT)\}  # as Django and LDAP write it
    | ^urn: | ^\#/[a-z$][a-z]{3}  # a URN or a JSON pointer
    | ^\$[a-z_]{3,}/ | ^/[a-z]{3,}\$[A-Z{]  # a path with a variable in it
    | ^[\#.][a-z]+[_-][a-z_-]+$ | ^[a-z]+\[[a-z-]+=  # a CSS selector
    | ^[a-z_]{3,}(?:\|[a-z_]{3,}(?::[\w,]+)?)+$  # a form's rules, as in required|min:8
    | \[[aA0]-[zZ9] | ^\d{4}-\d\d-\d\dT\d\d: | ^\d+/[a-z]+(?:/[a-z]|$)  # a pattern, a time or a rate
    |
"""
"""Forms that a generated password does not take by chance."""
_REFERENCE = re.compile(
    _NOTATIONS
    + r"""
      \$[{(] | \{\{ | \#\{ | <% | %\(\w+\) | \{[\w.\[\]'"()!:]*\} | ^\$[A-Za-z_:.]+\d?$ | ^\$[A-Z_0-9]+(?!\w)
    | ^<.*>$ | ^<[A-Za-z][a-z\d]*[_/-][\w/-]+$ | ^<(?:[A-Za-z_]+|[A-Z0-9_]+)$
     | ^\[.*\]$ | ^\(.*\)$ | ^%\w+%?$ | ^%[sdv]\W | ^@\w+@$ | ^__\w+__$ | ^[:@*&!][A-Za-z_]+$
    | ^[a-z][a-z0-9+]*:// | ^(?:arn|env|file|vault|ref|secret|keychain|sha\d+|md5): | ^ENC[\[(]
    | ^(?:~|\.\.?|[A-Za-z]:)[/\\] | ^/[a-z_.][a-z_.-]*(?:/|$) | ^/(?:Users|Library|Volumes)/ | ^--?[a-z-]+$
    | \.(?:pem|key|json|txt|ya?ml|toml|env|p12|pfx|jks|crt|pub|py|[jt]sx?|md|html|go|rs|sh)$
    | \[\^ | [aA0]-[zZ9fF]\] | \\[sdw][*+{] | \.[*+]\)? \??$ | \(\?[:iP=!<]
    | ^\$\$[A-Z_]+$ | ^'%[sdv]'$ | ^%\{[a-z] | ^\*+[a-z]+\*+$ | ^"\$\{?\w+\}?"$ | ^" ?\+.*\+ ?"$
    | ^[a-z\d-]+\.(?:com|org|net|io|dev)/ | ^\*\*/
    | \]\(https?: | ^[A-Z]+(?:_[A-Z]+)*_(?:PASSWORD|SECRET|TOKEN|KEY)$
    """,
    re.VERBOSE,
)
_NO_PASSWORD = re.compile(
    _NOTATIONS
    + r"""
      \$\{[A-Za-z_]\w{2,}[}:] | ^\$\(?[A-Z_]+\)?(?![^/:"']) | ^\$\([a-z]+\b | ^\$?\{\{.*\}\}$ | ^<[\w-]+>$ | ^%\w+%$ | ://
    | [aA0]-[zZ9fF]\] | ^\$\(< | ^[A-Za-z_][\w.]{2,}!?[(\[].*[)\]][,;]?$
    | [$#%]\{[A-Za-z][a-z_]{3,}[.:(\[}] | ^(?:\{\d(?:![rs])?\}\W?)+$ | ^[a-z:./_-]+\{\}[a-z:./_{}-]*$
    | ^[&*]?[A-Za-z][a-z]{2,}\w*[,;]$
    | /[a-z][a-z\d_-]{2,}\.[a-z]{2,4}$ | ^[a-z][\w-]{2,}(?:\??\.[a-z]\w{2,}|\[\d+\])+[,;]?$
    """,
    re.VERBOSE,
)
UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]++={0,2}")
_HASH_OR_ID = re.compile(r"(?i:[0-9a-f]+$)|[A-Za-z]{2,12}[_:/-]|.*[:.]")
_ADVICE = word_set("""
    your yours here insert replace enter change changeme changeit changethis todo fixme dummy fake mock mocked
    sample invalid wrong incorrect expired
""")
_WITH_NUMBER = re.compile(r"[A-Za-z]*+[0-9][A-Za-z0-9]*+[!@#$%*]{0,3}")
_NO_CHOICE = re.compile("|".join([*sorted(_ADVICE), "xxx", "example", "redacted", "placeholder"]))
_FILLER = word_set("""
    a access admin an and api app auth bad bar baz bearer client correct current data database db default demo dev
    empty foo foobar from goes hash hashed hidden id in is key keys local long me my name new nil no none not null
    old or other pass passphrase passwd password passwords plain pw pwd qux random real refresh same secret secrets
    secure session set sk some string strong super test testing text the this to token tokens top undefined unset
    use user username valid value very x xx xxx xxxx yyy zzz abc xyz
""")
_COMPOUND = re.compile(
    r"(?:my|your|test|some|new|old|the|db|user|super|top|wrong|fake|dummy|strong|secure|secret|api|access)+"
    r"(?:pass(?:word|wd)?|pwd?|secret|key|token)(?:here)?|your[a-z]+here"
)
_WELL_KNOWN = word_set("""
    true false yes off on nan root guest postgres mysql redis required optional include omit same-origin str bool
    boolean bytes int integer number any object unknown never void char varchar input await async lambda function
    missing present enabled disabled error failed passed found provided unchanged masked encrypted read write
    x-oauth-basic
""")


def wordiness(value: str) -> float:
    """The share of letters and digits that stand in something like a word: near 1 for names, low for keys."""
    pieces = _PIECE.findall(value)
    words = sum(len(piece) for piece in pieces if _is_word(piece.lower()))
    return words / max(1, sum(map(len, pieces)))


@lru_cache(maxsize=4096)
def _is_word(piece: str) -> bool:
    if piece in _FILLER:
        return len(piece) > 1
    vowels = sum(map(piece.count, "aeiouy"))
    return 2 < len(piece) < 24 and vowels * 6 >= len(piece) and not _UNSPEAKABLE.search(piece)


def is_masked(value: str) -> bool:
    return len(set(value)) < 3 or bool(_MASK.search(value))


@lru_cache(maxsize=64)  # several rules ask it of the same value
def is_placeholder(value: str) -> bool:
    """Also true of what only points at a secret: a variable, a template, a path or a pattern."""
    value = value[:300]
    if is_masked(value) or (not value.isalnum() and _REFERENCE.search(value)) or value.lower() in _WELL_KNOWN:
        return True
    words = [piece.lower() for piece in _PIECE.findall(value) if not piece.isdigit()]
    if not words:
        return not value.isdigit() or _is_counting(value)
    if all(word in _FILLER or _COMPOUND.fullmatch(word) for word in words) and sum(map(str.isdigit, value)) < 7:
        return not re.search(r"[!@#$%^&*]", value)
    return (not _ADVICE.isdisjoint(words) and wordiness(value) > 0.6) or _is_counting(value)


def _is_counting(value: str) -> bool:
    """As in `abc123def456`."""
    value = value[:64]
    steps = sum(0 <= ord(second) - ord(first) <= 1 for first, second in pairwise(value))
    return steps >= 0.6 * len(value)


@lru_cache(maxsize=64)
def is_random(value: str, shortest: int = 16) -> bool:
    """Whether it looks drawn by a machine."""
    if len(value) < shortest or not value.isascii() or " " in value:
        return False
    value = value[:300]
    if value.isdigit() or _LOWER_CASE_NAME.fullmatch(value) or is_placeholder(value):
        return False
    longest = max(re.split(r"[\W_]", value), key=len)
    if len(_DIGITS_AMONG_LETTERS.findall(longest)) >= 3:  # no name has them, however well its letters read
        return len(longest) >= min(8, shortest)
    return len(longest) >= min(8, shortest) and wordiness(longest) < 0.7 and wordiness(value) < 0.75


def is_random_bytes(numbers: str) -> bool:
    """For a list in decimal or hexadecimal. Drawn bytes differ, go up and down, and are not all ASCII."""
    values = [int(number, 16 if "x" in number else 10) for number in re.findall(r"0x[0-9a-fA-F]+|[0-9]+", numbers)]
    falls = sum(second < first for first, second in pairwise(values))
    return 127 < max(values) < 256 and len(set(values)) > len(values) / 2 and 0.2 < falls / len(values) < 0.8


def is_public_key(value: str) -> bool:
    return bool(_PUBLIC_KEY.match(value))


def is_hash_or_id(value: str) -> bool:
    """Random as well, and far more common than keys."""
    if _BASE64.fullmatch(value[-300:]) and ("+" in value or value.endswith("=")):
        return False
    return bool(_HASH_OR_ID.match(value[:300]) or UUID.search(value[:300]))


def is_scrambled(value: str) -> bool:
    """As a password manager makes them, with signs that would otherwise end a value or pass for code."""
    if not 10 <= len(value) <= 300 or not value.isascii() or " " in value or _NO_PASSWORD.search(value):
        return False
    kinds = ["a" if c.islower() else "A" if c.isupper() else "1" if c.isdigit() else c for c in value]
    changes = sum(first != second for first, second in pairwise(kinds))
    has_signs = not _PLAIN.fullmatch(value)
    if not has_signs or {"A", "1"}.isdisjoint(kinds):
        return False
    return changes >= 0.3 * len(value) and wordiness(value) < 0.7 and not is_masked(value)


def is_password(value: str) -> bool:
    """People choose words, so all that is asked is that it is not something else."""
    if not 4 <= len(value) <= 8000:
        return False
    if is_word_with_number(value):
        return True
    if is_placeholder(value):
        return False
    if not value.isascii() and not re.search("[0-9]", value):  # a label in a translation
        return False
    return " " not in value


def is_word_with_number(value: str) -> bool:
    """People really use `admin123` and `123456`, so a number makes a password even of a placeholder's words."""
    if len(value) < 5 or not _WITH_NUMBER.fullmatch(value):
        return False
    start = value[:64].lower()
    return len(set(start)) > 2 and not _NO_CHOICE.search(start)
