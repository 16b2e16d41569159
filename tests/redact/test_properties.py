"""What holds for any text."""

import random
import re

import pytest

from exporter.redact import scanner
from exporter.redact.marks import MARK, mark
from tests import hostile
from tests.redact.fakes import HEX, draw, pem, redact, tokens
from tests.redact.test_finds import PLACED
from tests.redact.test_loose_places import LOOSE

KINDS = sorted({kind for kind, *_ in [*tokens(), *PLACED]} | {"private-key"})
PIECES = [
    *(token for _, token in tokens()),
    *(place.replace("§", secret) for _, secret, place in PLACED + LOOSE),
    *(part for *_, place in PLACED + LOOSE for part in place.split("§")),
    *map(mark, KINDS),
    *pem(size=100),
    *[" ", "\n", "\\n", "=", ": ", '"', "@", "\x1b[0m", draw(24)] * 8,
]


@pytest.mark.slow
def test_redacting_twice_changes_nothing_and_no_find_touches_a_mark():
    rng = random.Random(11)
    for _ in range(4000):
        text = "".join(rng.choices([*PIECES, hostile.text(rng)], k=rng.randint(1, 7)))
        field = rng.choice(["", "", "password", "Authorization", "Cookie", "-u"])
        spans = [found[:3] for found in scanner.find(text, field)]
        edges = [edge for start, end, _ in spans for edge in (start, end)]
        assert edges == sorted(edges) and all(0 <= start < end <= len(text) for start, end, _ in spans)
        assert all(re.fullmatch("[a-z0-9-]+", kind) and not MARK.search(text, start, end) for start, end, kind in spans)
        once = redact(text, field)
        assert scanner.find(once, field) == [] and redact(once, field) == once


@pytest.mark.parametrize("kind", KINDS)
def test_a_mark_is_neither_a_secret_nor_the_name_of_one(kind):
    texts = [place.replace("§", mark(kind)) for *_, place in PLACED + LOOSE]
    texts += [f"{mark(kind)}: {draw(24)}", f"https://{mark(kind)}@example.org"]
    assert [text for text in texts if scanner.find(text)] == []


@pytest.mark.parametrize("unit", ["eyJ-", "sk-", "key=", "token:'", "://a:", "\\", "Bearer ", "cookie:a", pem()[0]])
def test_a_secret_after_a_long_line_of_repeats_is_found(unit):
    kind, token = tokens()[0]
    assert redact(unit * (50_000 // len(unit)) + "\n" * 9 + ". " + token).endswith(f". {mark(kind)}")


def test_a_run_of_secrets_needs_no_pass_for_each():
    """The redactor repeats until nothing is found, which would take quadratic time."""
    for piece in [*dict.fromkeys(PIECES), "pul" + "-" + draw(40, HEX), draw(32, HEX) + "-us" + "12"]:
        text = piece * 12
        for _ in range(3):
            for start, end, kind, *_ in reversed(scanner.find(text)):
                text = text[:start] + mark(kind) + text[end:]
        assert scanner.find(text) == [], piece
