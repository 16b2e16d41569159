"""What the assistant wrote: thinking, text and calls, native or XML-style."""

import re
from typing import Any

from msgspec import Struct

from exporter.model import Block, Text, Thinking, ToolCall
from exporter.sources.common import anthropic
from exporter.sources.common.dig import dig_list, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import fence, prose

SPEECH = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
"""The tools that are the assistant speaking, and the parameter with its words."""

_TOOLS = "|".join(SPEECH) + (
    "|execute_command|read_file|write_to_file|replace_in_file|apply_patch|search_files|list_files"
    "|list_code_definition_names|browser_action|inspect_site|use_mcp_tool|access_mcp_resource|load_mcp_documentation"
    "|web_fetch|web_search|new_task|new_rule|condense|summarize_task|report_bug|generate_explanation|focus_chain"
    "|use_skill|use_subagents|apply_diff|insert_content|search_and_replace|search_replace|edit|edit_file"
    "|codebase_search|switch_mode|fetch_instructions|update_todo_list|run_slash_command|skill|generate_image"
    "|read_command_output"
)
# A call goes on with a parameter or its own end. A tool's name in a sentence does not.
_OPENING = re.compile(rf"<(thinking|think)>|<({_TOOLS})>(?=\s*(?:</?\w+>|<\w*\Z|\Z))")
_INTERRUPTED = re.compile(r"\[(Response interrupted by [^\]]*)\]\s*\Z")
_NO_RESPONSE = "Failure: I did not provide a response."
_BODIES = ("content", "diff", "args", "input", "patch")


class Reply(Struct):
    blocks: list[Block] = []
    calls: list[tuple[str, str]] = []
    """The id and name of each call that awaits a result, those that are speech too."""
    events: list[tuple[str, str]] = []
    """Kind and text of what the program wrote in the assistant's name."""


def read_reply(message: Json, key: str, notes: Notes, *, xml: bool = True) -> Reply:
    """`key` makes the ids of calls that have none."""
    reply, thoughts = Reply(), [notes.text(message, "reasoning_content"), _details(message.get("reasoning_details"))]
    for block in anthropic.parts(message, notes):
        kind = block.get("type")
        if kind == "text":
            thoughts.append(_details(block.get("reasoning_details")))
            _add_text(reply, notes.text(block, "text"), key, xml)
        elif kind in ("thinking", "reasoning"):
            text = notes.text(block, "thinking") or notes.text(block, "text") or _details(block.get("summary"))
            reply.blocks += prose(Thinking, text)
        elif kind == "tool_use":
            _add_call(reply, anthropic.call(block, notes, f"{key}-{len(reply.calls) + 1}"))
        else:
            reply.blocks += anthropic.blocks([block], notes)
    for thought in thoughts:
        add_thought(reply.blocks, thought)
    return reply


def add_thought(blocks: list[Block], thought: str) -> None:
    """Put reasoning that was recorded apart ahead of the reply, unless the reply has it."""
    known = "".join("".join(block.text.split()) for block in blocks if isinstance(block, Thinking))
    if "".join(thought.split()) not in known:
        blocks.insert(0, Thinking(thought.strip()))


def speech(words: str, options: Any = None) -> str:
    """A question or a plan, with the answers that it offered."""
    listed = embedded(options)
    if isinstance(options, str) and not isinstance(listed, list):
        listed = re.findall(r"<suggest\b[^>]*>(.*?)</suggest>", options, re.DOTALL)
    offered = [(dig_text(option) or first_text(option, "text", "answer")).strip() for option in dig_list(listed)]
    return "\n\n".join(filter(None, (words.strip(), "\n".join(f"- {option}" for option in offered if option))))


def _details(details: Any) -> str:
    return "".join(first_text(detail, "text", "summary") for detail in dig_objects(details))


def _add_call(reply: Reply, call: ToolCall) -> None:
    name, arguments = call.name, call.input
    reply.calls.append((call.call_id, name))
    if name not in SPEECH:
        reply.blocks.append(call)
        return
    words = speech(as_text(arguments.get(SPEECH[name])), arguments.get("options") or arguments.get("follow_up"))
    if command := dig_text(arguments, "command"):
        words += "\n\n" + fence(command, "sh")
    if Text(words) not in reply.blocks:
        reply.blocks += prose(Text, words)


def _add_text(reply: Reply, text: str, key: str, xml: bool) -> None:
    if text.strip() == _NO_RESPONSE:
        reply.events.append(("error", "The model gave no response."))
        return
    if "[Response interrupted by " in text and (cut := _INTERRUPTED.match(text, text.rfind("[Response interr"))):
        text = text[: cut.start()].rstrip()
        if "tool use result" not in cut[1]:  # that is how every reply with a call may end
            reply.events.append(("interruption", cut[1]))
    at = 0
    while xml and (opening := _OPENING.search(text, at)):
        reply.blocks += prose(Text, text[at : opening.start()].strip())
        if tag := opening[1]:
            end = text.find(f"</{tag}>", opening.end())
            if end < 0:  # never closed: it runs up to the first call
                end = next((m.start() for m in _OPENING.finditer(text, opening.end()) if m[2]), len(text))
            reply.blocks += prose(Thinking, text[opening.end() : end].strip())
            at = _after_closing(text, end, tag)
        else:
            arguments, at = _parameters(text, opening.end(), opening[2])
            _add_call(reply, ToolCall(f"{key}-{len(reply.calls) + 1}", opening[2], _flattened(arguments)))
    reply.blocks += prose(Text, text[at:].strip())


def _parameters(text: str, at: int, tool: str) -> tuple[Json, int]:
    """The parameters of the call whose opening tag ends at `at`, and where the call ends.

    It only looks like XML: nothing is escaped, and a call that was interrupted is never closed.
    """
    arguments: Json = {}
    following = re.compile(rf"</{tool}>|<(\w+)>")
    while (tag := following.search(text, at)) and (name := tag[1]):
        end = _value_end(text, tag.end(), name, tool)
        value = text[tag.end() : end]
        arguments[name] = re.sub(r"\A\r?\n|\r?\n\Z", "", value) if name in _BODIES else value.strip()
        at = _after_closing(text, end, name)
    return arguments, tag.end() if tag else len(text)


def _after_closing(text: str, at: int, tag: str) -> int:
    return at + len(f"</{tag}>") if text.startswith(f"</{tag}>", at) else at


def _value_end(text: str, start: int, name: str, tool: str) -> int:
    closing = f"</{name}>"
    if name in _BODIES:
        # A file's body can hold any tag, its own closing one too: it ends where the call does.
        ends = list(re.compile(rf"{closing}(?=\s*(?:<(\w+)>[^<]*</\1>\s*)*</{tool}>)").finditer(text, start))
        for end, later in zip(ends, [*ends[1:], None], strict=False):
            if later is None or f"<{tool}>" in text[end.end() : later.start()]:
                return end.start()
    found = text.rfind(closing, start) if name == "content" else text.find(closing, start)
    return next((end for end in (found, text.find(f"</{tool}>", start)) if end >= 0), len(text))


def _flattened(arguments: Json) -> Json:
    """Roo Code nests the files of a call in `args`. One plain path is shown as a path."""
    only = re.fullmatch(r"\s*<file>\s*<path>([^<]*)</path>\s*</file>\s*", dig_text(arguments, "args"))
    return {"path": only[1].strip()} if only and len(arguments) == 1 else arguments
