"""Counts each response's tokens once, on the reply that it gave, with the provider and the tier of its time."""

from exporter.model import Expense, Message
from exporter.sources.common.dig import dig_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.tokens import read_usage, without_cached

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class Meter:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._total: Json | None = None
        self._responses: set[str] = set()
        self._has_records = False
        self._charges: list[tuple[int, Expense]] = []
        """With the number of replies so far, or one more while the turn has none: older versions count first."""
        self._turn_start = 0
        self._replies: list[Message] = []
        self._awaits_reply = True
        self._model = self._provider = self._tier = ""

    def follow_settings(self, kind: str, payload: Json) -> None:
        """Takes in any line. Codex's fast mode is the service tier `priority`."""
        if kind == "session_meta":
            self._provider = self._provider or dig_text(payload, "model_provider")
        elif kind == "turn_context":
            self._model = dig_text(payload, "model") or self._model
        elif kind == "event_msg" and payload.get("type") == "thread_settings_applied":
            self._provider = dig_text(payload, "thread_settings", "model_provider_id") or self._provider
            self._tier = dig_text(payload, "thread_settings", "service_tier")

    def new_turn(self) -> None:
        self._turn_start, self._awaits_reply = len(self._charges), True

    def replied(self, reply: Message) -> None:
        reply.provider = None if self._provider in ("", "openai") else self._provider
        reply.speed = None if self._tier in ("", "default", "auto") else self._tier
        self._replies.append(reply)
        self._awaits_reply = False

    def token_count(self, event: Json, *, inherited: bool) -> None:
        info = self._notes.mapping(event, "info")
        total = self._notes.mapping(info, "total_token_usage")
        # The event is sent again whenever the rate limits change.
        if info and (not total or total != self._total) and not (inherited or self._has_records):
            self._charge(self._notes.mapping(info, "last_token_usage"))
        self._total = total or self._total

    def usage_record(self, record: Json) -> None:
        """These count the same tokens as `token_count`, and those of compactions too."""
        if not self._has_records:
            self._has_records = True
            del self._charges[self._turn_start :]
        response = self._notes.text(record, "response_id")
        if not response or response not in self._responses:
            self._responses.add(response)
            self._charge(self._notes.mapping(record, "usage"))

    def finish(self) -> None:
        if self._replies:
            for number, expense in self._charges:
                reply = self._replies[min(number, len(self._replies)) - 1]
                if reply.usage or expense.model not in ("", reply.model):
                    reply.also.append(expense)  # apart, since a request's price depends on its size
                else:
                    reply.usage = expense.usage

    def _charge(self, counts: Json) -> None:
        usage = without_cached(read_usage(counts, self._notes, *_TOKENS))
        if usage.total:
            self._charges.append((len(self._replies) + self._awaits_reply, Expense(usage, self._model)))
