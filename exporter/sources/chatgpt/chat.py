"""One conversation: every branch of its tree, with tool calls told from replies by their recipient."""

from exporter.model import Block, Conversation, Message, Text, Thinking, ToolCall, ToolResult
from exporter.sources.chatgpt.citations import linked, search_results
from exporter.sources.chatgpt.files import Uploads, plots, pointers
from exporter.sources.common.accounts.tree import walk
from exporter.sources.common.dig import dig, dig_list, dig_mapping, dig_text, embedded
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, files_of, prose, text_of
from exporter.sources.common.times import epoch, timestamp

SOURCE_KEY = "chatgpt"

_PAGE = ("title", "url", "text")
_TEXT_FIELDS = {
    "text": ("text",),
    "multimodal_text": (),
    "thoughts": (),
    "reasoning_recap": (),
    "computer_output": (),
    "code": ("text",),
    "execution_output": ("text",),
    "system_error": ("name", "text"),
    "tether_quote": _PAGE,
    "sonic_webpage": _PAGE,
    "tether_browsing_code": ("text",),
    "tether_browsing_display": ("summary", "result"),
    "citable_code_output": ("output_str",),
    "user_editable_context": ("user_profile", "user_instructions"),
    "model_editable_context": ("model_set_context",),
}


def native_id(conversation: Json) -> str:
    return dig_text(conversation, "conversation_id") or dig_text(conversation, "id")


def read(conversation: Json, files: Uploads, notes: Notes) -> Conversation:
    mapping = notes.mapping(conversation, "mapping")
    nodes = {id: notes.mapping(mapping, id) for id in sorted(mapping)}
    listed = {
        child: id for id, node in nodes.items() for child in notes.items(node, "children") if isinstance(child, str)
    }
    parents = {id: notes.text(node, "parent") or listed.get(id, "") for id, node in nodes.items()}
    times = {id: epoch(timestamp(dig(node, "message", "create_time"))) for id, node in nodes.items()}
    model = notes.text(conversation, "default_model_slug")
    messages = []
    reports: set[str] = set()
    calls: dict[str, str] = {}  # for each node, the call that a result below it answers
    for id, rewound in walk(parents, times, notes.text(conversation, "current_node")):
        calls[id] = calls.get(parents[id], "")
        with notes.guard():
            record = notes.mapping(nodes[id], "message")
            if record and (message := _message(id, record, calls, model, files, notes)).blocks:
                message.key, message.time, message.rewound = id, timestamp(record.get("create_time")), rewound
                messages.append(message)
            if (report := _research_report(record)) and report not in reports:
                reports.add(report)
                time = timestamp(record.get("create_time"))
                messages.append(Message("assistant", [Text(report)], time, f"{id}.report", rewound=rewound))
    return Conversation(
        SOURCE_KEY,
        native_id(conversation),
        messages,
        title=notes.text(conversation, "title"),
        started=timestamp(conversation.get("create_time")),
        updated=timestamp(conversation.get("update_time")),
        details={"gizmo_id": gizmo} if (gizmo := notes.text(conversation, "gizmo_id")) else {},
    )


def _research_report(record: Json) -> str:
    """Deep Research keeps its report only in the state of the widget that shows it."""
    widget = dig(record, "metadata", "chatgpt_sdk")
    state = embedded(dig(widget, "widget_state") or dig(widget, "tool_response_metadata", "venus_widget_state"))
    report = dig_mapping(state, "report_message")
    text = "\n\n".join(map(dig_text, dig_list(report, "content", "parts"))).strip()
    return linked(text, dig_mapping(report, "metadata"))


def _message(id: str, record: Json, calls: dict[str, str], model: str, files: Uploads, notes: Notes) -> Message:
    content, metadata = notes.mapping(record, "content"), notes.mapping(record, "metadata")
    role, kind = notes.text(notes.mapping(record, "author"), "role"), notes.text(content, "content_type") or "text"
    blocks = _blocks(record, kind, content, metadata, files, notes)
    text = text_of(blocks)
    rest: list[Block] = files_of(blocks)
    hidden = metadata.get("is_visually_hidden_from_conversation") or kind.endswith("_editable_context")
    model = notes.text(metadata, "model_slug") or model
    recipient = notes.text(record, "recipient") or "all"

    if role == "assistant" and recipient != "all":
        calls[id] = id
        fields = {"code": text} if recipient.startswith("python") else tool_input(text)
        return Message("assistant", [ToolCall(id, recipient, fields), *rest], model=model or None)
    if role == "tool" and (calls[id] or not hidden):
        hits = (
            "\n".join(filter(None, (dig_text(e, f) for f in ("title", "url", "snippet"))))
            for e in search_results(metadata)
        )
        text = "\n\n".join(filter(None, (text, *hits)))
        failed = kind == "system_error" or dig_text(metadata, "aggregate_result", "status").startswith("failed")
        result = [ToolResult(calls[id] or id, text, failed)] if text or calls[id] else []
        return Message("tool", [*result, *rest])
    if role not in ("user", "assistant", "system", "tool"):
        notes.unknown("role", role)
    if hidden or role not in ("user", "assistant") or kind == "system_error":
        return Message("event", blocks, kind="error" if kind == "system_error" else "context")
    if role == "user":
        calls[id] = ""
        return Message("user", blocks)
    if kind == "code" and text:
        language = notes.text(content, "language")
        blocks = [Text(fence(text, language if language.isalnum() and language != "unknown" else "")), *rest]
    else:
        blocks = [Text(linked(block.text, metadata)) if isinstance(block, Text) else block for block in blocks]
    return Message("assistant", blocks, model=model or None)


def _blocks(record: Json, kind: str, content: Json, metadata: Json, files: Uploads, notes: Notes) -> list[Block]:
    if kind not in _TEXT_FIELDS:
        notes.unknown("content", kind)
    fields = (as_text(content.get(name)) for name in _TEXT_FIELDS.get(kind, ("text",)))
    blocks = prose(Text, "\n\n".join(filter(None, fields)))
    for thought in notes.mappings(content, "thoughts"):
        blocks += prose(Thinking, "\n\n".join(filter(None, (notes.text(thought, f) for f in ("summary", "content")))))
    uploads = {
        notes.text(each, "id") or notes.text(each, "name"): each for each in notes.mappings(metadata, "attachments")
    }

    def file(id: str) -> Block:
        upload = uploads.pop(id, {})
        return files.block(id, notes.text(upload, "name"), notes.text(upload, "mime_type"))

    for part in notes.items(content, "parts"):
        if isinstance(part, str):
            blocks += prose(Text, part)
        elif not isinstance(part, dict):
            notes.wrong_type("parts[]", part, "text or an object")
        elif ids := pointers(part):
            blocks += map(file, ids)
        else:
            if part.get("content_type") not in ("audio_transcription", "real_time_user_audio_video_asset_pointer"):
                notes.unknown("part", part.get("content_type"))
            blocks += prose(Text, notes.text(part, "text"))
    blocks += map(file, plots(record))
    return [*blocks, *map(file, list(uploads))]
