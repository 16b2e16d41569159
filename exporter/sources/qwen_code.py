"""Qwen Code: one JSON Lines file for each session or sub-agent, whose messages are Gemini CLI's."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.model import Conversation, Message, ToolResult
from exporter.sources.common.base import Item, Snapshot, Source, items_by_key, memory_items
from exporter.sources.common.builder import ContentKeys, linked
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_objects, dig_text
from exporter.sources.common.gemini import GeminiReader, summary_text
from exporter.sources.common.home import File, Home, Scan
from exporter.sources.common.jsonl import log_records, side_file
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import untagged
from exporter.sources.common.times import timestamp

_META = ".meta.json"
_TYPED = (None, "mid_turn_user_message", "realtime_message")
_INJECTED_TAGS = ("system-reminder", "qwen:user-prompt-submit-context")
_QUIET = (
    "ui_telemetry", "at_command", "attribution_snapshot", "file_history_snapshot", "memory_catalog_snapshot",
    "omni_recall", "user_text_elements", "generated_ui_state", "branch_checkpoint", "background_task_completed",
    "session_", "agent_", "goal_", "turn_", "managed_session_", "tool_loop_end",
)  # fmt: skip
"""How the subtypes of system records begin that hold only state, or repeat what another says."""


class QwenCode(Source):
    key = "qwen-code"
    name = "Qwen Code"
    version = 2
    resume = "qwen --resume {id}"
    own_memories = ("QWEN.md",)
    shared_memories = ("AGENTS.md",)

    def locations(self, home: Home) -> Iterable[Path]:
        return [*home.named("QWEN_RUNTIME_DIR"), home.variable("QWEN_HOME") or home.path / ".qwen"]

    def discover(self, roots: list[Path], scan: Scan) -> Iterator[Item]:
        files: list[tuple[str, File]] = []
        for root in roots:
            yield from memory_items(scan, root, "QWEN.md", "AGENTS.md", "memories/**/*.md")
            for project in scan.folders(root / "projects"):
                yield from memory_items(scan, project, "memory/**/*.md")
                for file in scan.files(project / "chats", ".jsonl", depth=1):
                    if "." not in (id := file.name.removesuffix(".jsonl")):
                        files.append((id, file))
                for parent in scan.folders(project / "subagents"):
                    for file in scan.files(parent, (".jsonl", _META)):
                        files.append((f"{parent.name}/{file.name.partition('.')[0]}", file))
        yield from items_by_key(files)

    def parse(self, snapshot: Snapshot, notes: Notes) -> Iterator[Conversation]:
        id, meta = snapshot.facts["id"], side_file(snapshot.parts, _META, notes)
        session = id.rpartition("/")[0]
        reader = _RecordReader(notes)
        for record in log_records(snapshot.parts, ".jsonl", notes):
            with notes.guard():
                reader.read(record)
        nested_in, about = dig_text(meta, "parentAgentId"), reader.about
        details = {"agent_version": about.get("version"), "agent_type": dig_text(meta, "agentType")}
        yield Conversation(
            self.key,
            id,
            _pieces_joined(reader.builder.said),
            title=about.get("title") or dig_text(meta, "description"),
            cwd=about.get("cwd"),
            git_branch=about.get("gitBranch"),
            models=[model] if (model := dig_text(meta, "model")) else [],
            parent=linked(self.key, f"{session}/agent-{nested_in}" if nested_in else session or about.get("parent")),
            parent_call=dig_text(meta, "toolUseId") or None,
            forked_from=linked(self.key, about.get("origin")),
            details={name: value for name, value in details.items() if value},
        )


class _RecordReader:
    def __init__(self, notes: Notes) -> None:
        self._gemini = GeminiReader(QwenCode.key, notes)
        self.builder = self._gemini.builder
        self.about: dict[str, str] = {}
        self._notes, self._keys = notes, ContentKeys()
        self._command = ""
        """A slash command that the next prompt is the expansion of."""

    def read(self, record: Json) -> None:
        notes, key = self._notes, dig_text(record, "uuid") or self._keys.of(record)
        for name in ("cwd", "gitBranch", "version"):
            if value := dig_text(record, name):
                self.about.setdefault(name, value)
        if origin := dig_text(record, "forkedFrom", "sessionId"):
            self.about["origin"] = origin
        self.builder.at(key, timestamp(record.get("timestamp")))
        parts = notes.mappings(notes.mapping(record, "message"), "parts")
        message = {"timestamp": record.get("timestamp"), "type": "user", "content": parts}
        match kind := record.get("type"):
            case "user":
                self._prompt(key, record, message)
            case "assistant":
                self._command = ""
                tokens = {} if origin else _tokens(notes.mapping(record, "usageMetadata"), notes)
                self._gemini.read(
                    key, message | {"type": "gemini", "model": record.get("model"), "tokens": tokens}, False
                )
            case "tool_result":
                self._result(key, record, message)
            case "system":
                self._system(record, dig_mapping(record, "systemPayload"))
            case _:
                notes.unknown("record", kind)

    def _prompt(self, key: str, record: Json, message: Json) -> None:
        shown, command, self._command = dig_text(record, "systemPayload", "displayText"), self._command, ""
        parts = [
            p | {"text": untagged(dig_text(p, "text"), *_INJECTED_TAGS)} if "text" in p else p
            for p in message["content"]
        ]
        text = "\n".join(dig_text(part, "text") for part in parts)
        is_task = record.get("isSidechain") and record.get("externalInputKind") != "notification"
        is_typed = record.get("subtype") in _TYPED and record.get("provenance") in (None, "real_user")
        if command:
            self.builder.event("context", "" if text.strip() == command else text)
        elif is_typed or is_task:
            self._gemini.read(key, message | {"content": parts, "displayContent": shown}, False)
        else:
            self.builder.event("notification", shown or text)

    def _result(self, key: str, record: Json, message: Json) -> None:
        before = len(self.builder.messages)
        self._gemini.read(key, message, False)
        if dig(record, "toolCallResult", "status") in ("error", "cancelled"):
            for block in (block for added in self.builder.messages[before:] for block in added.blocks):
                if isinstance(block, ToolResult):
                    block.is_error = True

    def _system(self, record: Json, payload: Json) -> None:
        match kind := dig_text(record, "subtype"):
            case "rewind":
                self.builder.back_to(dig_text(record, "parentUuid") or None)
            case "custom_title":
                self.about["title"] = dig_text(payload, "customTitle")
            case "parent_session":
                self.about["parent"] = dig_text(payload, "parentSessionId")
            case "chat_compression":
                openings = (dig_text(turn, "parts", 0, "text") for turn in dig_list(payload, "compressedHistory")[:3])
                summary = next((text for text in openings if "<state_snapshot>" in text), "")
                self.builder.event("compaction", summary_text(summary))
            case "slash_command" if payload.get("phase") == "invocation":
                self._command = dig_text(payload, "rawCommand") if payload.get("sentToModel") else ""
                self.builder.event("command", dig_text(payload, "rawCommand"))
            case "slash_command":
                shown = (dig_text(item, "text") for item in dig_objects(payload, "outputHistoryItems"))
                self.builder.event("output", "\n".join(shown))
            case "notification" | "cron":
                self.builder.event("notification", dig_text(payload, "displayText"))
            case _ if not kind.startswith(_QUIET):
                self._notes.unknown("system record", kind)


def _tokens(counts: Json, notes: Notes) -> Json:
    """In Gemini CLI's words. Whether the output includes the thinking depends on the provider; the total tells."""
    given, cached = notes.count(counts, "promptTokenCount"), notes.count(counts, "cachedContentTokenCount")
    output = max(notes.count(counts, "candidatesTokenCount"), notes.count(counts, "totalTokenCount") - given)
    return {"input": given, "output": output, "cached": cached}


def _pieces_joined(messages: list[Message]) -> list[Message]:
    """Lines that share an id are pieces of one message. The last has the count for all."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].key == message.key:
            joined[-1].blocks += [block for block in message.blocks if block not in joined[-1].blocks]
            joined[-1].usage, joined[-1].model = message.usage or joined[-1].usage, message.model or joined[-1].model
        else:
            joined.append(message)
    return joined


SOURCE = QwenCode()
