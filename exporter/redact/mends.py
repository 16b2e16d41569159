"""The built-in rules that a release has mended. Only their false marks are ever lifted without the user's word."""

from collections.abc import Callable, Sequence

from exporter.redact.alignment import Place
from exporter.redact.marks import BEFORE_FORMAT_3, BY_NAME, DISTINCTIVE, LITERAL_KIND, OWN_RULES

Mend = Callable[[str, Sequence[Place]], bool]
"""Takes a mark's kind and all the places of one text that it hides. Tells whether the rule was wrong to hide it."""


def _before_format_3(kind: str, places: Sequence[Place]) -> bool:
    """Those releases did not note which rule made a mark, so a text must show by itself that it is a false alarm."""
    from exporter.redact.false_alarms import is_known_false_alarm  # slow to import, and needed once for an archive

    if kind not in BY_NAME:
        return False
    known = (is_known_false_alarm(*place) for place in places)
    # A literal had the same mark. Their rules spread only a distinctive text, so any other that spread was a literal.
    return all(known) if kind == LITERAL_KIND and not DISTINCTIVE.fullmatch(places[0].secret) else any(known)


MENDS: dict[str, Mend] = {BEFORE_FORMAT_3: _before_format_3}
"""By the rule's name, as `hidden_by` in the front matter has it. A release that mends a rule adds it here."""


def is_mended(kind: str, rules: Sequence[str], places: Sequence[Place]) -> bool:
    """`rules` made the document's marks of this kind. Beside a rule of the user's, nobody can tell whose one is."""
    return OWN_RULES.isdisjoint(rules) and any(MENDS[rule](kind, places) for rule in rules if rule in MENDS)
