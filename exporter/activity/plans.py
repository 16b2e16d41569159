"""The plans of a conversation, and what tells the same plan in another."""

import hashlib

from msgspec import Struct

from exporter.activity.talk import Said
from exporter.activity.titles import plan_heading

_COMPARED = 300  # characters; the program adds words of its own to the end of a plan that it hands over


class PlanFact(Struct, array_like=True):
    message: int
    heading: str
    verdict: str
    handed_over: bool
    """It was made earlier, and this conversation carries it out."""
    fingerprint: str


def plans(said: list[Said]) -> list[PlanFact]:
    found = []
    for plan in said:
        if plan.kind == "plan":
            opening = "".join(plan.text.split())[:_COMPARED].encode(errors="replace")
            fingerprint = hashlib.sha256(opening).hexdigest()[:12]
            heading = plan_heading(plan.text)
            found.append(PlanFact(plan.place.message, heading, plan.verdict or "", plan.handed_over, fingerprint))
    return found
