"""What was said and done in a conversation, summed up stretch by stretch."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity import facts
from exporter.activity.commits import Commit, distinct
from exporter.activity.derived import Window
from exporter.activity.facts import FileEdit
from exporter.activity.outcome import Turn
from exporter.activity.plans import PlanFact, plans
from exporter.activity.pull_requests import PullRequest
from exporter.activity.titles import PROMPT_LENGTH, words_after
from exporter.model import Conversation, first_prompt

OPENING_LENGTH = 300

T = TypeVar("T")
Fact = TypeVar("Fact", FileEdit, PlanFact, PullRequest)


class Work(Struct, kw_only=True):
    """Messages have their numbers in the whole conversation."""

    first_prompt: str
    opening: list[str]
    """The first words that are not in the title."""
    last_said: str | None
    """The time."""
    turns: list[Turn]
    prompt_count: int
    edits: list[FileEdit]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    tied: list[PullRequest] = []
    """Those that the agent tied to the conversation, where a call's output first names them."""
    plans: list[PlanFact]


def work_depends_on(head: Conversation) -> object:
    """All that `work_in` reads besides a stretch's messages and carry."""
    return head.title, facts.root_of(head), facts.tied_urls(head)


def work_in(window: Window) -> Work:
    from exporter.activity.exchanges import turns_in  # slow to import

    conversation, said, done, start = window.conversation, window.derived.said, window.derived.done, window.carry.start
    messages = conversation.messages
    return Work(
        first_prompt=first_prompt(messages)[:PROMPT_LENGTH],
        opening=_enough(words_after(conversation.title, said)),
        last_said=messages[said[-1].place.message].time if said else None,
        turns=turns_in(window),
        prompt_count=sum(message.role == "user" for message in messages),
        edits=_moved(facts.edits(conversation, done), start),
        commits=facts.commits(conversation, done, window.carry),
        pull_requests=_moved(facts.pull_requests(conversation, done), start),
        tied=_moved(facts.tied_pull_requests(conversation, done), start),
        plans=_moved(plans(said), start),
    )


def all_work(head: Conversation, each: list[Work]) -> Work:
    """Of the whole conversation, from that of its stretches."""
    tied = _distinct((one for work in each for one in work.tied), lambda one: one.url)
    pull_requests = [one for work in each for one in work.pull_requests]
    pull_requests += (tied.get(url) or PullRequest(url, None, head.updated) for url in facts.tied_urls(head))
    return Work(
        first_prompt=next((work.first_prompt for work in each if work.first_prompt), ""),
        opening=_enough(text for work in each for text in work.opening),
        last_said=next((work.last_said for work in reversed(each) if work.last_said), None),
        turns=[one for work in each for one in work.turns],
        prompt_count=sum(work.prompt_count for work in each),
        edits=[edit for work in each for edit in work.edits],
        commits=distinct([one for work in each for one in work.commits]),
        pull_requests=list(_distinct(pull_requests, lambda one: one.url).values()),
        plans=[plan for work in each for plan in work.plans],
    )


def _enough(texts: Iterable[str]) -> list[str]:
    found: list[str] = []
    for text in texts:
        found.append(text[:OPENING_LENGTH])
        if len(" · ".join(found)) >= OPENING_LENGTH // 2:
            break
    return found


def _moved(found: list[Fact], by: int) -> list[Fact]:
    return [replace(fact, message=(fact.message or 0) + by) for fact in found] if by else found


def _distinct(found: Iterable[T], name: Callable[[T], str]) -> dict[str, T]:
    """The first of each name."""
    first: dict[str, T] = {}
    for one in found:
        first.setdefault(name(one), one)
    return first
