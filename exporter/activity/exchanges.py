"""Sums each turn up: what the person asked or decided, and what the agent made of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from math import log1p, sqrt

from msgspec.structs import replace

from exporter.activity.actions import Action, Edit
from exporter.activity.commits import Commit
from exporter.activity.derived import Window
from exporter.activity.outcome import ROOM, Exchange, Turn, fitted
from exporter.activity.reply_phrases import tells_a_deed
from exporter.activity.statements import gist, question_in, sentences
from exporter.activity.talk import Said
from exporter.activity.title_words import has_content, one_line, request_in, routine_start, without_template
from exporter.activity.titles import plan_heading

_ASKED_ROOM = 400
_CHORE = re.compile(r"(?i)\b(?:commit|push|ship|rebase|merge|lint|fmt|format|changelog|pr|pull request|clean ?up)s?\b")
_WEIGHT_OF_A_SUBJECT = 3.0
_FULL_REPLY, _LONG_REPLY = 250, 600  # characters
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
_LONGEST_VERDICT = 700
"""A longer prompt is a paste or a new task."""


def turns_in(window: Window) -> list[Turn]:
    """Rewound turns are left out."""
    messages, start = window.conversation.messages, window.carry.start
    said = [one for one in window.derived.said if not messages[one.place.message].rewound]
    done = [action for action in window.derived.done if not messages[action.place.message].rewound]
    groups, places, found = list(_turns(said)), [action.place for action in done], []
    bounds = [*(bisect_left(places, group[0].place) for group in groups), len(done)]
    for index, group in enumerate(groups):
        opening, own = group[0], done[bounds[index] : bounds[index + 1]]
        exchange = Exchange(start + opening.place.message, messages[group[-1].place.message].time, "")
        is_request = opening.speaker == "user" or opening.handed_over
        if is_request:
            _add_request(exchange, opening, question_in(groups[index - 1][-1]) if index else window.carry.question)
        edits = sum(isinstance(action, Edit) and action.took_effect for action in own)
        is_chore = is_request and exchange.message > 0 and _is_chore(one_line(opening.text[:200]))
        found.append(Turn(exchange, not is_request, edits, len(own), is_chore))
        _add_result(found[-1], group, own, start)
    return found


def exchanges_of(turns: Iterable[Turn], commits: list[Commit]) -> list[Exchange]:
    """Of the whole conversation. Work done weighs most, then how much there was to tell."""
    whole: list[Turn] = []
    for turn in turns:
        if turn.goes_on and whole:
            whole[-1] = _joined(whole[-1], turn)
        else:
            whole.append(turn)
    found = []
    for turn in whole:
        weight = 1.5 * log1p(turn.edits) + 0.5 * log1p(turn.calls) + log1p(min(turn.reply_length, 3000) / 200)
        found.append(replace(turn.exchange, weight=round(weight * turn.worth * (0.4 if turn.is_chore else 1), 2)))
    _add_subjects(found, commits)
    return found


def _joined(first: Turn, rest: Turn) -> Turn:
    still_counts = first.reply_length > _LONG_REPLY or not rest.calls
    is_better = not rest.exchange.result or rest.reply_length <= _FULL_REPLY < first.reply_length
    told = first if still_counts and is_better else rest
    result = {name: getattr(told.exchange, name) for name in ("result", "result_at", "is_deed")}
    exchange = replace(first.exchange, time=rest.exchange.time, **result)
    edits, calls = first.edits + rest.edits, first.calls + rest.calls
    return Turn(exchange, False, edits, calls, first.is_chore, told.reply_length, told.worth)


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


def _add_request(exchange: Exchange, said: Said, question: str | None) -> None:
    """`question` is None where nothing was said before."""
    if said.handed_over:
        exchange.asked = "" if said.repeated else " ".join(_plan(said.text))
        return
    typed = one_line(without_template(said.text)[: _LONGEST_VERDICT + 1])
    needs_question = said.kind == "answer" or len(typed) < 80 or _ASSENT.match(typed)
    about = question if question and needs_question else ""
    if said.kind in ("refusal", "answer"):
        exchange.decides = said.kind == "answer" or not (typed.endswith("?") or _PAUSE.match(typed))
        exchange.about = about if said.kind == "answer" else ""
    elif question is not None and len(typed) <= _LONGEST_VERDICT and not _is_chore(typed):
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


def _add_result(turn: Turn, said: list[Said], done: list[Action], start: int) -> None:
    """From its last full reply. One that calls follow only tells of the next step, unless it is long."""
    exchange, last_call = turn.exchange, max((action.place for action in done), default=said[0].place)
    told = [one for one in said if one.kind in ("reply", "plan") and not one.handed_over]
    told = [one for one in told if one.place >= last_call or len(one.text) > _LONG_REPLY]
    for reply in sorted(told, key=lambda one: (len(one.text) > _FULL_REPLY, one.place), reverse=True):
        if result := _plan(reply.text) if reply.kind == "plan" else gist(reply.text, ROOM):
            opens = reply.kind == "plan" or result[0][1:12] in reply.text[:120].replace("`", "").replace("*", "")
            exchange.result, exchange.result_at = result, start + reply.place.message
            exchange.is_deed = opens and tells_a_deed(result[0]) and len(result[0].split()) > 4
            turn.reply_length, turn.worth = len(reply.text), _worth(reply, exchange, opens)
            return


def _worth(reply: Said, exchange: Exchange, opens: bool) -> float:
    """A result that does not open its reply may not make sense alone."""
    worth = sqrt(min(len(" ".join(exchange.result)) / 100, 1))
    if not exchange.is_deed:
        worth *= 0.75 if opens or tells_a_deed(exchange.result[0]) else 0.5
    if reply.kind == "plan":
        worth *= 0.3 if reply.verdict == "sent back" else 0.7
    return worth


def _plan(text: str) -> list[str]:
    heading = plan_heading(text).replace("`", "")
    named = [f"Plan: {heading.rstrip('.')}."] if heading and not heading.endswith("…") else []
    further = (one for one in gist(text, ROOM) if not named or not one.startswith(heading.rstrip(".")))
    return fitted([*named, *further], ROOM)
