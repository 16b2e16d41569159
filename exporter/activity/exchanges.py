"""Sums each turn up: what the person asked or decided, and what the agent made of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import log1p, sqrt

from exporter.activity.actions import Action, Edit
from exporter.activity.commits import Commit
from exporter.activity.derived import Window
from exporter.activity.outcome import ROOM, Exchange, fitted
from exporter.activity.reply_phrases import tells_a_deed
from exporter.activity.statements import blocks, gist, sentences
from exporter.activity.talk import Said
from exporter.activity.title_words import has_content, one_line, request_in, routine_start, without_template
from exporter.activity.titles import plan_heading

_ASKED_ROOM = 400
_ABOUT_ROOM = 240
_CHORE = re.compile(r"(?i)\b(?:commit|push|ship|rebase|merge|lint|fmt|format|changelog|pr|pull request|clean ?up)s?\b")
_WEIGHT_OF_A_SUBJECT = 3.0
_CHORE_WORDS = 14
_VERDICT = re.compile(
    r"(?i)(?:^|[.,;!?] |\b(?:and|but|ok|so|then|yes|yeah) )"
    r"(?:no\b|nope|don'?t|do not|never|keep|drop|skip|revert|undo|leave|ignore|option \w\b|go with|stick (?:to|with)"
    r"|let'?s (?:not|use|go with|keep|drop|skip|remove|leave|stick|do|switch|call)|i'?d (?:rather|prefer)"
    r"|i prefer|i wouldn'?t"
    r"|(?:i|we) (?:don'?t|do not) (?:want|need|like)|(?:i think )?we should)|\binstead\b|\brather than\b|\bno need\b"
)
_ASSENT = re.compile(r"(?i)(?:yes|yeah|yep|ok(?:ay)?|sure|agreed?|sounds good|go ahead|do it|please do)\b")
_CHECK = re.compile(r"(?i)(?:does|do|is|are|ready|sounds?|looks?|makes?) (?!you want)")
_PAUSE = re.compile(r"(?i)(?:hang on|hold on|wait|stop|one sec|sorry)\b")
_OFFER = re.compile(r"(?i)\A(?:if you(?:'d)? (?:want|like|prefer)|want me|would you|should i|shall i|i can)\b|\?\Z")
_LONGEST_VERDICT = 700
"""A longer prompt is a paste or a new task."""


def exchanges_in(window: Window, commits: list[Commit]) -> list[Exchange]:
    """`commits` are those of the window. Rewound turns are left out."""
    messages, start = window.conversation.messages, window.carry.start
    said = [one for one in window.derived.said if not messages[one.place.message].rewound]
    done = [action for action in window.derived.done if not messages[action.place.message].rewound]
    turns, places, found = list(_turns(said)), [action.place for action in done], []
    for index, turn in enumerate(turns):
        first = bisect_left(places, turn[0].place)
        stop = bisect_left(places, turns[index + 1][0].place) if index + 1 < len(turns) else len(done)
        exchange = Exchange(start + turn[0].place.message, messages[turn[-1].place.message].time, "")
        if turn[0].speaker == "user" or turn[0].handed_over:
            _add_request(exchange, turn[0], turns[index - 1][-1] if index else None)
        _add_result(exchange, turn, done[first:stop], start)
        found.append(exchange)
    _add_subjects(found, commits)
    return found


def _add_subjects(exchanges: list[Exchange], commits: list[Commit]) -> None:
    """Where the reply says little, such as "Pushed.", a commit's subject tells better what was done."""
    starts = [one.message for one in exchanges]
    for commit in commits if exchanges else ():
        exchange = exchanges[max(bisect_right(starts, commit.message) - 1, 0)]
        if commit.subject and exchange.weight < _WEIGHT_OF_A_SUBJECT and not (exchange.is_deed and exchange.asked):
            exchange.result = [f"Committed “{commit.subject.rstrip('.')}”."]
            exchange.result_at, exchange.weight, exchange.is_deed = commit.message, _WEIGHT_OF_A_SUBJECT, False


def _turns(said: list[Said]) -> Iterator[list[Said]]:
    """Each opens with the person's words, or with a plan that was handed over."""
    turn: list[Said] = []
    for one in said:
        is_new = (one.speaker == "user" or one.handed_over) and turn and one.place.message != turn[0].place.message
        if is_new:
            yield turn
            turn = []
        turn.append(one)
    if turn:
        yield turn


def _add_request(exchange: Exchange, said: Said, before: Said | None) -> None:
    if said.handed_over:
        exchange.asked = "" if said.repeated else " ".join(_plan(said.text))
        return
    typed = one_line(without_template(said.text)[: _LONGEST_VERDICT + 1])
    needs_question = said.kind == "answer" or len(typed) < 80 or _ASSENT.match(typed)
    about = _question_in(before) if before and needs_question else ""
    if said.kind in ("refusal", "answer"):
        exchange.decides = said.kind == "answer" or not (typed.endswith("?") or _PAUSE.match(typed))
        exchange.about = about if said.kind == "answer" else ""
    elif before and len(typed) <= _LONGEST_VERDICT and not _is_chore(typed):
        is_assent = bool(about and _ASSENT.match(typed) and not _CHORE.search(about) and not _CHECK.match(about))
        told = (one.rpartition(" but ")[0] if one.endswith("?") else one for one in sentences(typed))
        is_verdict = any(_VERDICT.search(one.replace("’", "'")) for one in told)
        exchange.decides = is_assent or is_verdict
        exchange.about = about if exchange.decides else ""
    if exchange.decides or (has_content(typed[:100]) and not _is_chore(typed)):
        whole = typed if len(typed) <= _ASKED_ROOM else request_in(said.text)
        exchange.asked = _within(" ".join(fitted(sentences(whole), _ASKED_ROOM)), _ASKED_ROOM * 2)


def _within(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[:room].rpartition(' ')[0] or text[:room]} […]"


def _is_chore(prompt: str) -> bool:
    if prompt.startswith("/") and len(prompt.split()) == 1:
        return True
    is_short = len(prompt.split()) <= _CHORE_WORDS
    return is_short and bool(_CHORE.search(prompt)) and (len(prompt.split()) <= 7 or bool(routine_start(prompt)))


def _question_in(said: Said) -> str:
    """What the agent asked or offered at the end of its turn."""
    if said.kind == "question":
        return _within(one_line(" ".join(asked.text for asked in said.asked)), _ABOUT_ROOM)
    closing = list(blocks(said.text.rstrip().rpartition("\n\n")[2])) if said.kind == "reply" else []
    offers = [one for block in closing[-1:] for one in sentences(block.text) if _OFFER.search(one.replace("’", "'"))]
    return offers[0] if offers and len(offers[0]) <= _ABOUT_ROOM else ""


def _add_result(exchange: Exchange, turn: list[Said], done: list[Action], start: int) -> None:
    """A reply that calls follow only tells of the next step, unless it is long."""
    told = [one for one in turn if one.kind in ("reply", "plan") and not one.handed_over]
    last_call = max((action.place for action in done), default=turn[0].place)
    told = [one for one in told if one.place >= last_call or len(one.text) > 600]
    for one in sorted(told[-3:], key=lambda one: (len(one.text) > 250, one.place), reverse=True):
        exchange.result = _plan(one.text) if one.kind == "plan" else gist(one.text, ROOM)
        if exchange.result:
            exchange.result_at = start + one.place.message
            edits = sum(isinstance(action, Edit) and action.took_effect for action in done)
            is_chore = _is_chore(one_line(turn[0].text[:200])) and exchange.message > 0
            exchange.weight = _weight(one, exchange, edits, len(done), is_chore)
            return


def _weight(reply: Said, exchange: Exchange, edits: int, calls: int, is_chore: bool) -> float:
    """Work done counts most, then how much there was to tell."""
    weight = 1.5 * log1p(edits) + 0.5 * log1p(calls) + log1p(min(len(reply.text), 3000) / 200)
    weight *= sqrt(min(len(" ".join(exchange.result)) / 100, 1))
    lead = exchange.result[0]
    opens = reply.kind == "plan" or lead[1:12] in reply.text[:120].replace("`", "").replace("*", "")
    exchange.is_deed = opens and tells_a_deed(lead) and len(lead.split()) > 4
    weight *= 1 if exchange.is_deed else 0.75 if opens or tells_a_deed(lead) else 0.5  # it may not make sense alone
    if is_chore or reply.verdict == "sent back":
        weight *= 0.4
    return round(weight * (0.7 if reply.kind == "plan" else 1), 2)


def _plan(text: str) -> list[str]:
    heading = plan_heading(text).replace("`", "")
    named = [f"Plan: {heading.rstrip('.')}."] if heading and not heading.endswith("…") else []
    further = (one for one in gist(text, ROOM) if not named or not one.startswith(heading.rstrip(".")))
    return fitted([*named, *further], ROOM)
