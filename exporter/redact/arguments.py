"""Secrets that are passed by position, with no name beside them: in calls and in commands."""

import re
from collections.abc import Iterator

from exporter.redact.rule import Rule, Span, line_before
from exporter.redact.values import is_password, is_random

_QUOTE = r"""\\{0,7}["']"""
_STRING = rf"""{_QUOTE}(?P<secret>[^\s"'\\]{{4,300}}+){_QUOTE}"""
_OTHER = r"[^,()\n]{1,200}+,\s{0,40}+"
_WORD = r"[^\s|;&-][^\s|;&]{0,100}+ "
_LAST_WORD = rf"""(?:{_QUOTE})?(?P<secret>[^\s"'`\\|;/<>-][^\s"'`\\|;\x80-\U0010ffff]{{3,200}}+)"""

_WITH_A_PASSWORD = re.compile(r"(?i)(?<!\w)\Z|(?:user|password|basic|network|plain)\w*\Z")

_CALLS = [  # how the names of the functions end, and how many arguments come before the password
    ("login( BasicAuth( DigestAuth( NtlmAuth( basic_auth( Credential( Credentials( PasswordAuthentication( auth=(", 1),
    ("AuthenticationToken( signInWithEmailAndPassword(", 1),
    ("getConnection( mysqli( mysql_connect( mysqli_connect( PDO( Sequelize( PlainAuth(", 2),
]
_COMMANDS = [  # how the command starts, and the rest of it up to the password
    ("htpasswd -", rf"[A-Za-z]{{0,4}}(?:nb|bn)[A-Za-z]{{0,4}} {_WORD}"),
    ("htpasswd -", rf"[A-Za-mo-z]{{0,4}}b[A-Za-mo-z]{{0,4}} {_WORD}{_WORD}"),
    ("net user ", rf"{_WORD}(?=\S{{4,100}} /)"),
    ("rabbitmqctl ", rf"(?:add_user|change_password) {_WORD}"),
    ("mysqladmin ", r"(?:\S{1,60}+ ){0,6}?password "),
    ("ConvertTo-SecureString ", rf"(?:-String )?(?={_QUOTE})"),
    ("sqlplus ", r"(?:-\w )?\w{1,30}/(?=[^\s@]{4,100}@)"),
    ("echo ", rf"(?:{_QUOTE})?[\w.-]{{1,32}}:(?=\S{{4,100}} ?\| ?(?:sudo )?chpasswd)"),
]


def _password(found: re.Match[str]) -> Iterator[Span]:
    secret = found["secret"]
    if found[0].startswith("sqlplus"):
        secret = secret.rpartition("@")[0]
    is_a_name = re.fullmatch(r"[a-z]{1,7}|[A-Za-z]+(?:[_./-][A-Za-z]+)+|[\w.+-]+@[\w-]+\.[\w.]+", secret)
    if secret.isalpha() and not is_random(secret, 12) and _may_take_no_password(found):
        return
    if is_password(secret) and not is_a_name:
        yield found.start("secret"), found.start("secret") + len(secret), "password"


def _may_take_no_password(found: re.Match[str]) -> bool:
    """Many classes are some sort of credential, and take a client's or a principal's name as their second argument."""
    is_general = found[0].startswith(("Credential", "AuthenticationToken"))
    return is_general and not _WITH_A_PASSWORD.search(line_before(found.string, found.start(), 30))


def _key(found: re.Match[str]) -> Iterator[Span]:
    if is_random(found["secret"], 20) and not re.search("[.:@]", found["secret"]):
        yield *found.span("secret"), "api-key"


RULES = [
    *(
        Rule(names.split(), rf"[\w=]++\(\s{{0,40}}+(?:{_OTHER}){{{before}}}{_STRING}", _password)
        for names, before in _CALLS
    ),
    *(Rule([start], re.escape(start) + rest + _LAST_WORD, _password) for start, rest in _COMMANDS),
    Rule(["client(", "api(", "sdk("], rf"\w++\(\s{{0,40}}+{_STRING}", _key),
    Rule([" login "], rf" login (?:--relogin )?{_LAST_WORD}", _key),  # as in `wandb login`
]
