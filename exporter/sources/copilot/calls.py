"""Tool calls. The response shows where they were made; the rounds in its metadata have arguments and results."""

import re
from typing import Any

from msgspec import Struct

from exporter.model import Block, ToolCall, ToolResult
from exporter.sources.common import openai
from exporter.sources.common.dig import dig, dig_list, dig_objects, dig_text, first_text
from exporter.sources.common.jsonl import as_text, tool_input
from exporter.sources.common.notes import Json
from exporter.sources.copilot.content import Resources, location, markdown, plain, tree_text

INVOCATION = "toolInvocationSerialized"
_REFUSALS = {"0": "Denied by the user.", "5": "Skipped by the user."}


class Call(Struct):
    call: ToolCall
    outcome: list[Block]
    """Its result and the pictures in it; empty if none was recorded."""
    thinking: str = ""


def place_calls(parts: list[Json], metadata: Json, resources: Resources) -> dict[int, list[Call]]:
    """The calls to show at each part of the response, by its index. -1 holds those that have no place."""
    shown = {
        index: _from_part(part, resources)
        for index, part in enumerate(parts)
        if part.get("kind") == INVOCATION and part.get("toolId") != "vscode_editFile_internal"
    }
    recorded = _from_rounds(metadata, resources)
    if not recorded:
        return {index: [call] for index, call in shown.items()}
    # The rounds know nothing of a sub-agent's calls.
    placed = {index: [call] for index, call in shown.items() if parts[index].get("subAgentInvocationId")}
    own = {call.call.call_id: index for index, call in shown.items() if index not in placed}
    # Only recent builds give a part the id of its call. In older ones not even the names agree, just the order.
    places = [own.get(call.call.call_id.partition("__vscode")[0], own.get(call.call.call_id)) for call in recorded]
    certain = len(own) == len(recorded) or any(place is not None for place in places)
    if all(place is None for place in places):
        places = [*own.values(), *[None] * len(recorded)]
    index = -1
    for call, place in zip(recorded, places, strict=False):
        index = index if place is None else place
        placed.setdefault(index, []).append(call)
        if place is not None and certain:
            _complete(call, shown[place])
    return placed


def edit_call(part: Json, call_id: str) -> Call:
    """An edit of which only the new text is known."""
    edits = [edit for group in dig(part, "edits") or () for edit in dig_objects(group)]
    text = "\n".join(dig_text(edit, "text") or as_text(edit.get("edit")) for edit in edits if edit.get("text") != "\n")
    return Call(ToolCall(call_id, "edit", {"path": location(part.get("uri")), "content": text}), [])


def is_edit(call: Call) -> bool:
    return re.search(r"edit|replace_string|apply_patch|create_file", call.call.name) is not None


def _complete(call: Call, shown: Call) -> None:
    """The part knows whether the call failed, and has a result that the rounds may have dropped."""
    for block in shown.outcome:
        if isinstance(block, ToolResult):
            block.call_id = call.call.call_id
            if call.outcome and isinstance(call.outcome[0], ToolResult):
                call.outcome[0].is_error |= block.is_error
    call.outcome = call.outcome or shown.outcome


def _from_rounds(metadata: Json, resources: Resources) -> list[Call]:
    notes, calls = resources.notes, []
    results = notes.mapping(metadata, "toolCallResults")
    for step in notes.mappings(metadata, "toolCallRounds"):
        thinking = markdown(dig(step, "thinking", "text"))
        for recorded in notes.mappings(step, "toolCalls"):
            call = openai.call(recorded, notes)
            result = notes.mapping(results, call.call_id)
            failed = bool(result.get("hasError") or result.get("toolResultError"))
            outcome = _outcome(call.call_id, notes.mappings(result, "content"), failed, resources) if result else []
            calls.append(Call(call, outcome, thinking))
            thinking = ""
    return calls


def _outcome(call_id: str, pieces: list[Json], failed: bool, resources: Resources) -> list[Block]:
    texts, files = [], []
    for piece in pieces:
        value, media_type = piece.get("value"), dig_text(piece, "mimeType")
        is_encoded = piece.get("type") == "embed" and not piece.get("isText") and media_type
        if is_encoded or (media_type and "data" in piece):
            files.append(resources.binary(piece.get("data", value), media_type))
        else:
            texts.append(tree_text(value) if dig(value, "node") else as_text(value) or location(piece.get("uri")))
    return [ToolResult(call_id, "\n".join(filter(None, texts)), failed), *files]


def _from_part(part: Json, resources: Resources) -> Call:
    notes = resources.notes
    call_id, data = notes.text(part, "toolCallId"), notes.mapping(part, "toolSpecificData")
    details, confirmed = part.get("resultDetails"), part.get("isConfirmed")
    arguments = _arguments(data) or tool_input(dig(details, "input"))
    if not arguments and (message := plain(part.get("invocationMessage"))):
        arguments = {"description": message}
    output = dig(details, "output")
    pieces = [{"value": output}] if isinstance(output, str) else dig_objects(output)
    if isinstance(output, dict):
        pieces = [{"mimeType": output.get("mimeType"), "data": output.get("base64Data")}]
    told = dig_text(data, "terminalCommandOutput", "text") or dig_text(data, "result")
    told = told or "\n".join(filter(None, map(_place, dig_list(details))))
    refusal = _REFUSALS.get("0" if confirmed is False else str(dig(confirmed, "type")), "")
    failed = bool(refusal or dig(details, "isError") or dig(data, "terminalCommandState", "exitCode"))
    text = told or refusal or plain(part.get("pastTenseMessage"))
    pieces = pieces or ([{"value": text}] if text or failed else [])
    call = ToolCall(call_id, notes.text(part, "toolId") or "tool", arguments)
    return Call(call, _outcome(call_id, pieces, failed, resources) if pieces else [])


def _arguments(data: Json) -> Json:
    match data.get("kind"):
        case "terminal":
            line = first_text(data.get("commandLine"), "userEdited", "toolEdited", "original")
            return {"command": line or dig_text(data, "command")}
        case "input":
            return tool_input(data.get("rawInput"))
        case "todoList":
            return {"todoList": data.get("todoList")}
        case "subagent":
            return {field: data[field] for field in ("agentName", "description", "prompt") if data.get(field)}
    return {}


def _place(found: Any) -> str:
    line = dig(found, "range", "startLineNumber")
    return f"{location(found)}:{line}" if line else location(found)
