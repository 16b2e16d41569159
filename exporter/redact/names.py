"""What the name of a variable, key or flag says of its value."""

import re
from enum import Enum
from functools import lru_cache

from exporter.redact.rule import word_set
from exporter.redact.values import UUID, is_hash_or_id, is_password, is_placeholder, is_public_key, is_random, wordiness


class Holds(Enum):
    PASSWORD = "password"
    SECRET = "secret"
    TOKEN = "token"
    API_KEY = "api-key"
    MAYBE = "key"
    """`key` or `auth`, which more often name something harmless."""
    LIKELY = "likely"
    """The telling word is not the last one, as in `API_KEY_WEATHER`."""

    @property
    def kind(self) -> str:
        return "secret" if self in (Holds.MAYBE, Holds.LIKELY) else self.value


TRIGGERS = word_set("""
    pass pwd pswd _pw pw: pw= psk bearer secret token key auth credential creds _pat salt
    _api _sk otp verifier 密码 密钥
""")

PASSWORD_FIELD = re.compile(r"(?i)pass(?:word|wd|phrase|code)|\bpwd\b|密码")
"""In the label or the selector of a form's field."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|密[码钥]")
_QUALIFIERS = word_set("""
    b base data dev development encoded hex live local new old plain plaintext prod production raw stage staging str
    string test v val value confirm confirmation
""")
_OPENS = word_set("""
    access account admin api app application auth client consumer crypto decryption deploy developer enc encrypt
    encryption hmac aes jwt license master private priv secret server service shared sign signing
    subscription unseal
""")
_HARMLESS = word_set("""
    bucket cache cancel cancellation continuation correlation cursor dedup dedupe foreign group hash host
    idempotency index lock lookup message next object page pagination partition primary pub public publishable
    resume routing row s site sort sync unique
""")
_ABOUT_A_SECRET = word_set("""
    account addr address alias arn cert certificate checksum class contract digest dir endpoint etag file filename
    fingerprint guid hash hashed hint id identifier ids kid mint name names owner path pattern prefix program pub
    public ref regex revision sha sid suffix thumbprint type uid uri url uuid version
""")
_OF_A_FORM = word_set("change confirm create forgot input login repeat require reset show update verify weak")
_TELLING = re.compile(r"\b(?:password|passwd|secret|token|apikey|(?:api|access|private|license) key) ")
_OF_A_SERVICE = re.compile(
    r"(?i)(?<![a-z])(?!(?:artifact|asset|blob|build|commit|content|entity|event|file|item|node|query|record"
    r"|request|session|source|state|storage|task|thread|trace"
    r"|contains|delete|find|remove)[_-]?key)[a-z]{4,}[_-]?key$"
)
"""As in `weather_key`, where a bare `key` would as likely hold a hash."""
_HEX_KEY = re.compile(f"{UUID.pattern}|[0-9a-f]{{24,64}}")
_GLUED_PASS = re.compile("(?:admin|ftp|mail|mysql|pg|root|smtp|user)pass|(?!old)[a-z]+pwd")
_VERSIONED = re.compile(r"[A-Za-z@/-]{0,60}\d{1,3}(?:\.\d{1,3})+$")
_NO_KEY = re.compile(r"0x[0-9a-fA-F]{1,8}|[\w.+-]+@[a-z-]+(?:\.[a-z]+)+")
"""A flag's number, or the e-mail address that picks a signing key."""
_CODE_NUMBER = re.compile("0x[0-9a-fA-F]{1,4}(?:_[0-9a-fA-F]{4}){0,3}")
_TEST_RESULT = re.compile(r"(?i:test|bench)|[\d.]+[a-z%]{1,2}$|.*/|#[0-9a-fA-F]{6}$")
"""What follows `pass` where it is the opposite of `fail`: a test's name, a time, a path or a colour."""


def words_of(name: str) -> list[str]:
    """The words of a name in any style, in lower case and without its numbers."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def holds(name: str) -> Holds | None:
    """The last word decides: `db_password` holds a secret, and `password_file` and `max_tokens` do not."""
    words = words_of(name[-80:])
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if last.endswith(("password", "passwd", "passphrase", "storepass", "keypass", "requirepass", "sshpass", "dbpass")):
        return None if before in ("hashed", "has", "is", "show", "forgot") else Holds.PASSWORD
    if last in ("pass", "passcode", "pwd", "pswd", "pw", "psk", "密码") or (
        name.isupper() and _GLUED_PASS.fullmatch(last)
    ):
        return Holds.PASSWORD
    if last.endswith("secret") or last == "密钥":
        return Holds.SECRET
    if before in _HARMLESS or (before == "key" and last == "token"):
        return None
    if (
        last.endswith("token")
        or last in ("credential", "credentials", "creds", "bearer")
        or name.endswith(("_PAT", "_auth"))
    ):
        return Holds.TOKEN
    if (last == "key" and before in _OPENS) or (last.endswith("key") and last[:-3].endswith(tuple(_OPENS))):
        return Holds.API_KEY if "api" in before + last else Holds.SECRET
    if last == "key" and "public" in words[-3:]:
        return None
    if last in ("key", "auth", "salt") and before and name.isupper():
        return Holds.TOKEN if last == "auth" else Holds.API_KEY if last == "key" else Holds.MAYBE
    if last in ("key", "auth", "pat", "sk", "api"):
        return Holds.MAYBE
    return Holds.LIKELY if _is_telling(words) else None


def _is_telling(words: list[str]) -> bool:
    name = " ".join(words)
    if name.endswith(
        ("secret id", "api keys", "oauth verifier", "code verifier", "oauth signature", "otp seed", "totp")
    ):
        return True
    return bool(_TELLING.search(name)) and _ABOUT_A_SECRET.isdisjoint(words[-2:]) and _HARMLESS.isdisjoint(words)


@lru_cache(maxsize=64)  # logs repeat themselves
def is_secret(holder: Holds, name: str, value: str) -> bool:
    """For a value that is known to be a literal, not code."""
    if _CODE_NUMBER.fullmatch(value) or is_public_key(value):
        return False
    if holder is Holds.MAYBE:
        if _OF_A_SERVICE.search(name) and _HEX_KEY.fullmatch(value):
            return is_random(value, 20)
        return is_random(value, 20) and not is_hash_or_id(value)
    if holder is Holds.LIKELY:
        return is_random(value, 20) and bool(re.search("[0-9]", value))
    if is_random(value, 12):
        return True
    if _names_itself(name, value) and not (holder is Holds.PASSWORD and _is_named_after_an_app(name, value)):
        return False
    if holder is Holds.PASSWORD:
        if name.lower().endswith(("pass", "pwd", "pw")) and not (name.isupper() and "_" in name):
            return is_password(value) and len(value) > 5 and _is_mixed(value) and not _TEST_RESULT.match(value)
        return is_password(value) or (name.lower().endswith("phrase") and is_password(value.replace(" ", "-")))
    if len(value) < 8 or not value.isascii() or " " in value or is_placeholder(value):
        return False
    if value.isdigit():
        return len(value) >= 15
    if _NO_KEY.fullmatch(value):
        return False
    if holder is Holds.SECRET:
        return _is_mixed(value) or (name.isupper() and "SECRET" in name)
    is_one_piece = value.isalnum() and value.islower()  # a name would have a sign or a capital between its words
    return _is_mixed(value) and len(value) >= 10 and wordiness(value[:300]) < (0.7 if is_one_piece else 0.5)


def _is_mixed(value: str) -> bool:
    return bool(re.search("[A-Za-z]", value) and re.search("[0-9!@#$%^&*]", value)) and not _VERSIONED.match(value)


def _is_named_after_an_app(name: str, value: str) -> bool:
    """`POSTGRES_PASSWORD=shop_password` is what the server really takes."""
    form = re.fullmatch(r"([a-z]{3,})_?pass(?:word)?", value)
    return bool(form and form[1] not in name.lower() and form[1] not in _HARMLESS | _OF_A_FORM)


def _names_itself(name: str, value: str) -> bool:
    """A constant such as `RESET_PASSWORD = "auth/resetPassword"`, or the name of an environment variable."""
    if not re.fullmatch(r"[A-Za-z_./:-]{1,80}|[a-z_/]+#[a-z_]+", value):
        return False
    if value.isupper() and "_" in value:
        return True
    return not set(words_of(value)).isdisjoint(words_of(name)[-1:]) or "passw" in value.lower()
