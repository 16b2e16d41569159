"""Private keys: whole or cut off at either end, and with anything before each line."""

import re
from collections.abc import Iterator

from exporter.redact.rule import BLANK, Rule, Span
from exporter.redact.values import wordiness

_KIND = "private-key"
_RUN = re.compile(r"(?:[A-Za-z0-9+/=]|\\/)+")
_FENCE = re.compile(r"(?i)-{1,8} ?(BEGIN|END) [A-Z0-9 ]{0,30}$")
_HEADER = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,120}")
_GAP = 300
"""Room between two lines of a key for a line number, grep's file name, quotes or a note on what was cut."""
_LONGEST = 20_000


def _is_body(run: str, shortest: int) -> bool:
    if len(run) < shortest or run == run.lower() or (run == run.upper() and "AAAA" not in run):
        return False
    return "AAAA" in run or wordiness(run[:80]) < 0.75


def _body(text: str, position: int) -> tuple[int, int]:
    """Where the lines of Base64 after `position` start and end; an empty span if there are none."""
    start = end = position
    while True:
        gap = text[end : end + _GAP].partition("---")[0].partition(BLANK)[0]
        if start == end:
            gap = _HEADER.sub(lambda header: " " * len(header[0]), gap)
        line = next((run for run in _RUN.finditer(gap) if _is_body(run[0], 16 if start == end else 32)), None)
        if not line or gap.count("\n", 0, line.start()) > (5 if start == end else 2):
            return start, end + (_last_line(gap, text.startswith("---", end + len(gap))) if start < end else 0)
        whole = _RUN.match(text, end + line.start())
        assert whole
        start, end = whole.start() if start == end else start, whole.end()


def _last_line(gap: str, fenced: bool) -> int:
    """How much of `gap` the short last line takes."""
    lines = gap.split("\n")
    if fenced and len(lines) <= 5:
        kept = "\n".join(lines[:-1]) if len(lines) > 1 else gap
        return max((run.end() for run in _RUN.finditer(kept) if len(run[0]) > 1), default=0)
    runs = _RUN.finditer("\n".join(lines[:3]))
    return max((run.end() for run in runs if _is_body(run[0], 8)), default=0)


def _body_before(text: str, fence: int) -> tuple[int, int]:
    """For a key whose beginning was cut off, as by `tail`. It reads back no further than the fence before."""
    floor = max(0, fence - _LONGEST)
    floor = max(floor, text.rfind("---", floor, fence))
    floor = max(floor, text.rfind(BLANK, floor, fence))
    start = edge = fence
    end = 0
    for run in reversed(list(_RUN.finditer(text, floor, fence))):
        if edge - run.end() > _GAP or text.count("\n", run.end(), edge) > (2 if end else 4):
            break
        if _is_body(run[0], 32):
            start = edge = run.start()
            end = end or run.end()
    return (start, end + _last_line(text[end:fence], True)) if end else (0, 0)


def _fenced(found: re.Match[str]) -> Iterator[Span]:
    text = found.string
    if fence := _FENCE.search(text, max(0, found.start() - 45), found.start()):
        start, end = _body(text, found.end()) if fence[1].upper() == "BEGIN" else _body_before(text, fence.start())
        if start < end:
            yield start, end, _KIND


def _bare(found: re.Match[str]) -> Iterator[Span]:
    yield found.start(), max(found.end(), _body(found.string, found.start())[1]), _KIND


def _putty(found: re.Match[str]) -> Iterator[Span]:
    start, end = _body(found.string, found.end())
    if start < end:
        yield start, end, _KIND


_OPENINGS = (  # how PKCS #1, PKCS #8, SEC 1 and OpenSSH keys start in Base64, then a PEM file encoded once more
    r"MII[A-Za-z0-9+/]{3}IBA(?:A[JK][BC]|DANBgkqhkiG9w0BAQEFAAS)|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|MHcCAQEEI|b3BlbnNzaC1rZXktdjE"
    r"|LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|QUklWQVRFIEtFW|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZBVEU)"
)
RULES = [
    Rule(["private key-", "private key -", "private key block-"], r"(?i)private key(?: block)? ?-{2,8}", _fenced),
    Rule(["MII", "MIGH", "MC4C", "MHcC", "b3BlbnNz", "LS0tLS1C"], f"(?:{_OPENINGS})[A-Za-z0-9+/=]{{24,}}", _bare),
    Rule(["Private-Lines:"], r"Private-Lines: \d+", _putty),
]
