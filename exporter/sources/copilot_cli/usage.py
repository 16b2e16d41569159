"""Tokens. A reply counts its output at most. The rest stands in a side store, and in the event that ends a run."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from exporter.model import Conversation, Expense, Message, Usage, total_usage
from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig, dig_text, first_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.sqlite import rows
from exporter.sources.common.stores import columns, session_rows
from exporter.sources.common.times import timestamp
from exporter.sources.common.tokens import CAMEL_CASE, assign, expense_of, read_usage, without_cached

STORE = "session-store.db"

_TABLE = "assistant_usage_events"
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def store_index(connection: sqlite3.Connection) -> Json:
    """Rows are only ever added, so their number tells whether a session has new ones."""
    if "session_id" not in columns(connection, _TABLE):
        return {}
    counts = connection.execute(f"SELECT session_id, count(*) FROM {_TABLE} GROUP BY 1")
    return {str(id): {"revision": str(count), "modified": 0} for id, count in counts}


def store_rows(connection: sqlite3.Connection, session: str) -> Iterator[Json]:
    return session_rows(connection, _TABLE, "session_id", session, "rowid")


def stored_requests(part: Part, notes: Notes) -> dict[str, list[Expense]]:
    """By the call or the id of the sub-agent that made them. The session's own have the empty key."""
    found = defaultdict(list)
    for _, row in rows(part, notes):
        if (usage := without_cached(read_usage(row, notes, *_COUNTS))).total:
            request = Expense(usage, dig_text(row, "model"), time=timestamp(row.get("created_at")) or "")
            found[first_text(row, "parent_tool_call_id", "agent_id")].append(request)
    return found


class Meter:
    """Gathers a session's counts while its log is read."""

    def __init__(self) -> None:
        self._replies: dict[str, list[Message]] = defaultdict(list)
        """By the native id of their conversation, with those that said nothing."""
        self._in_run: list[Message] = []
        self._runs: list[dict[str, Usage]] = []
        self._start: object = None

    def replied(self, conversation: Conversation, reply: Message) -> None:
        self._replies[conversation.native_id].append(reply)
        self._in_run.append(reply)

    def end_without_totals(self) -> None:
        """For a run that crashed or still goes on."""
        for reply in self._in_run:
            reply.tokens_are = "part"
        self._in_run = []

    def shutdown(self, data: Json, notes: Notes) -> None:
        """Version 1.0.77 counts on from the run before; earlier ones are reported to start again.

        A total is taken to include the last one if it has the same start, is no smaller, and counts more requests
        than its run made.
        """
        metrics, run, requests = notes.mapping(data, "modelMetrics"), dict[str, Usage](), 0
        for model in metrics:
            counts = notes.mapping(notes.mapping(metrics, model), "usage")
            run[model] = without_cached(read_usage(counts, notes, *CAMEL_CASE))
            requests += notes.count(dig(metrics, model, "requests") or {}, "count")
        if (usage := sum(run.values(), Usage())).total:
            goes_on = self._runs and data.get("sessionStartTime") == self._start and requests > len(self._in_run)
            if goes_on and not (sum(self._runs[-1].values(), Usage()) - usage).total:
                self._runs.pop()
            self._runs.append(run)
            self._start, self._in_run = data.get("sessionStartTime"), []

    def settle(self, conversation: Conversation, stored: list[Expense]) -> None:
        """Puts each request's tokens on a reply of the conversation, once the whole log is read."""
        replies = self._replies[conversation.native_id]
        assign(stored, replies)
        conversation.models = list(dict.fromkeys(reply.model for reply in replies if reply.model))
        conversation.usage = total_usage(replies) if replies else sum((one.usage for one in stored), Usage())
        payer = next((reply for reply in replies if reply.blocks), None)
        for reply in replies:
            if reply.blocks:
                payer = reply
            elif payer:
                payer.also += [expense_of(reply), *reply.also] if reply.usage else reply.also
        if conversation.usage and not conversation.usage.total:
            conversation.usage = None

    def add_totals(self, main: Conversation, children: list[Conversation]) -> None:
        """The runs' totals cover the sub-agents, and miss a run that crashed."""
        totals: dict[str, Usage] = defaultdict(Usage)
        for run in self._runs:
            for model, usage in run.items():
                totals[model] += usage
        whole = sum(totals.values(), Usage())
        for child in children:
            whole -= child.usage or Usage()
            for reply in self._replies[child.native_id]:
                totals[reply.model or ""] -= reply.usage or Usage()
        main.usage_by_model = [Expense(usage, model) for model, usage in totals.items() if usage.total]
        main.models = list(dict.fromkeys([*main.models, *(one.model for one in main.usage_by_model)]))
        if whole.total:
            own = main.usage or Usage()
            main.usage = own + (whole - own)
