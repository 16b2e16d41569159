"""Secrets that their place gives away: URLs, HTTP headers and the arguments of well-known commands."""

import base64
import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from exporter.redact.names import PASSWORD_FIELD, holds
from exporter.redact.rule import Rule, Span, line_before
from exporter.redact.values import is_password, is_placeholder, is_random, wordiness

_CREDENTIAL = r"(?P<secret>[\w~+/=|:%-]++(?:\.[\w~+/=|:%-]++)*+)"
_HEADER = r"""(?:\\{0,7}["']\]?)?[ ]?[:=,]>?[ ]{0,8}\[?(?:\\{0,7}["'`])?"""
_ARGUMENT = r"""(?P<quote>\\?["'])?(?P<secret>(?(quote)[^\n"'\\]|[^\s"'`;|\\)\x80-\U0010ffff]){1,200}+)"""
_COOKIE = re.compile(r"""(?<![^\s;])([^\s=;]++)=([^\s;,]++)""")
_SESSION = re.compile(r"(?i)sess|sid\b|auth|token|jwt|login|remember|csrf|xsrf")
_COOKIE_ATTRIBUTES = {"path", "domain", "expires", "max-age", "samesite"}

_DSN_START = re.compile(r"""(?<![^\s"'`=(])([\w.-]{1,60}):(?!//)([^\s"'`]{1,130})$""")
_READS_A_SECRET = (
    r"(?:npx |bunx |pnpm )?(?P<command>vercel env add|(?:wrangler|gh) (?:pages )?secret (?:put|set)"
    r"|docker secret create|gcloud secrets (?:create|versions add)|gh auth login|sudo -S"
    r"|(?:docker|podman|helm registry) login)"
)

_FLAGS = [  # how the flag starts, the rest of it up to the password, the commands in which it means that
    (" -p", "", r"mysql\w*|mariadb[\w-]*|7za?"),
    (" -p", " ", r"sshpass(?= *$)|(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore|export|import)?"),
    (" -p", " ", r"(?i:psexec(?:64)?(?:\.exe)?)|evil-winrm|cqlsh|cypher-shell"),
    (" -P", " ", "sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip"),
    (" -a", " ", "redis-cli|valkey-cli"),
    (" -w", " ", r"ldap(?:search|add|modify|delete|whoami)|add-generic-password"),
    (" -u", r""" ?(?:\\?["'])?[^\s:"']{0,100}:""", "curl"),
    (" --user", r"""[ =](?:\\?["'])?[^\s:"']{0,100}:""", "curl"),
    (" pass:", "", "openssl"),
    (" --body", "[ =]", "gh secret set"),
    (" -b", " ", "gh secret set"),
]


def _url(found: re.Match[str]) -> Iterator[Span]:
    password = found["password"] or ""
    if is_password(password) and password != found["user"] and not re.match(r"\d{2,5}[/?#]", password):
        yield *found.span("password"), "url-password"
    elif is_random(found["user"], 20) and not found.string.startswith(("o", "sentry"), found.end()):
        yield *found.span("user"), "url-password"


def _is_basic(value: str) -> bool:
    try:
        user, _, password = base64.b64decode(value.rstrip("=") + "==").decode().partition(":")
    except ValueError:
        return False
    return (user + password).isprintable() and (is_password(password) or is_random(user))


def _authorization(found: re.Match[str]) -> Iterator[Span]:
    scheme, secret = (found["scheme"] or "").lower(), found["secret"]
    if scheme == "basic":
        if _is_basic(secret) or (found["header"] and is_random(secret)):
            yield *found.span("secret"), "basic-auth"
    elif is_random(secret) or (found["header"] and scheme and _is_short_token(secret)):
        yield *found.span("secret"), "bearer-token"


def _registry_login(found: re.Match[str]) -> Iterator[Span]:
    """Docker's config.json keeps `user:password` in Base64."""
    if _is_basic(found["secret"]):
        yield *found.span("secret"), "secret"


def _is_short_token(value: str) -> bool:
    return len(value) >= 8 and not is_placeholder(value) and bool(re.search(r"\d", value)) and wordiness(value) < 0.8


def _cookies(found: re.Match[str]) -> Iterator[Span]:
    offset = found.start("cookies")
    for cookie in _COOKIE.finditer(found["cookies"]):
        name, value = cookie.groups()
        if name.lower() not in _COOKIE_ATTRIBUTES and (
            is_random(value) or (_SESSION.search(name) and _is_short_token(value))
        ):
            yield offset + cookie.start(2), offset + cookie.end(2), "cookie"


def _argument(commands: str, found: re.Match[str]) -> Iterator[Span]:
    before = found.string[max(0, found.start() - 300) : found.start()].replace("\\\n", " ").replace("\\\r\n", " ")
    command = re.split(r"\n|&&|[|;] ", before)[-1]
    if re.search(rf"(?<![A-Za-z0-9_=-])(?:{commands})(?: |$)", command) and not re.search(
        r"\b(?:run|compose) ", command
    ):
        secret = found["secret"]
        if is_password(secret) and not secret.startswith("-") and not re.fullmatch(r"\d+:\d+", secret):
            yield *found.span("secret"), "password"


def _piped(found: re.Match[str]) -> Iterator[Span]:
    """`echo VALUE | vercel env add NAME`, and other commands that read a secret from their input."""
    name = found["name"] and holds(found["name"])
    is_setting = "env add" in found["command"]  # which may as well be a port or a region
    if is_password(found["secret"]) and (not is_setting or name or is_random(found["secret"])):
        yield *found.span("secret"), name.kind if name else "secret"


def _mysql_dsn(found: re.Match[str]) -> Iterator[Span]:
    """Go's `user:password@tcp(host)/database`, which has no scheme."""
    before = _DSN_START.search(line_before(found.string, found.start()))
    if before and is_password(before[2]) and before[2] != before[1]:
        yield found.start() - len(before[2]), found.start(), "url-password"


def _encoded_url(found: re.Match[str]) -> Iterator[Span]:
    if is_password(unquote(unquote(found["password"]))) and found["password"] != found["user"]:
        yield *found.span("password"), "url-password"


def _typed(found: re.Match[str]) -> Iterator[Span]:
    """A browser's script, as Playwright's tools echo it: the field's name, then what was typed into it."""
    field = line_before(found.string, found.start(), 120).rpartition("page.")[2] + (found["field"] or "")
    if PASSWORD_FIELD.search(field) and is_password(found["secret"].replace(" ", "-")):
        yield *found.span("secret"), "password"


def _sql(found: re.Match[str]) -> Iterator[Span]:
    if is_password(found[1]) and re.search(
        r"(?i)\b(?:user|role|grant|login)\b", line_before(found.string, found.start())
    ):
        yield *found.span(1), "password"


URL_RULES = [
    Rule(
        ["://", r":\/\/"],
        r""":\\?/\\?/(?P<user>[^\s:/?#"'`<>\\]{0,200})"""
        r"""(?::(?P<password>[^\s/"'`<>\\]{1,300}|[A-Za-z0-9+/=]{12,100}))?@(?=[\w\[$<{-])""",
        _url,
    ),
    Rule(["@tcp(", "@unix(", "@cloudsql("], r"@\w+\(", _mysql_dsn),
    Rule(
        ["%3a%2f%2f"],
        r"(?i)%3A%2F%2F(?P<user>[\w.~-]{0,100})%3A(?P<password>(?:[\w.~!*-]|%(?!40|2F)[0-9A-F]{2}){1,300}+)%40",
        _encoded_url,
    ),
]
HEADER_RULES = [
    Rule(
        ["authorization"],
        rf"(?i)(?P<header>authorization){_HEADER}(?:(?P<scheme>[a-z-]{{3,12}}) )?{_CREDENTIAL}",
        _authorization,
    ),
    Rule(["bearer ", "basic "], rf"(?P<header>)(?P<scheme>[Bb]earer|BEARER|Basic) {_CREDENTIAL}", _authorization),
    Rule(['auth"', "auth\\"], rf"""auth{_HEADER}(?P<secret>[A-Za-z0-9+/]{{8,}}+={{0,2}})""", _registry_login),
    Rule(["cookie"], rf"""(?i)cookie(?:{_HEADER}| \\?["'])(?P<cookies>[^\r\n"'`\\]{{1,8000}})""", _cookies),
    Rule([" -b '", ' -b "'], r""" -b ["'](?P<cookies>[^\r\n"'`\\]{1,8000})""", _cookies),
]
COMMAND_RULES = [
    Rule(
        ["echo ", "printf "],
        rf"""(?:echo(?: -n)?|printf(?: \\?["']?%s\\?["']?)?) {_ARGUMENT}(?:\\?["'])?"""
        rf" ?\| ?{_READS_A_SECRET}(?: (?P<name>\w+))?",
        _piped,
    ),
    Rule(
        [".fill(", ".type(", ".pressSequentially("],
        r"""\.\w+\((?P<field>(["']).{1,80}?\2, ?)?(["'])(?P<secret>(?:(?!\3).){1,200}+)\3\)""",
        _typed,
    ),
    Rule(["identified ", "password '"], r"(?i)(?:identified (?:with \w{1,40} )?by|password) '([^'\n]{1,200})'", _sql),
    *(Rule([flag], flag + rest + _ARGUMENT, partial(_argument, commands)) for flag, rest, commands in _FLAGS),
]
