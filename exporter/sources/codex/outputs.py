"""What a tool answered, taken out of the header or the JSON that Codex wraps it in."""

import json
import re
from collections.abc import Iterable

from msgspec import Struct

from exporter.model import Block, Text
from exporter.sources.codex.content import items_of
from exporter.sources.codex.script_values import Label, Unknown
from exporter.sources.common.dig import dig, embedded
from exporter.sources.common.jsonl import as_text
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.prose import files_of

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time: ))?"  # 0.118 and 0.119 repeat the command
    r"((?:(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count|Total output lines|Script)"
    r"[: ][^\n]*\n)+)Output:(?:\n|\Z)"
)
_FAILED = re.compile(r"^(?:(?:Exit code:|Process exited with code) -?[1-9].*|Script (?:failed|terminated))", re.M)
_RUNNING = re.compile(r"running with (session|cell) ID (\S+)")
_REFUSALS = (
    "failed to parse function arguments", "apply_patch verification failed", "exec command rejected", "patch rejected",
    "exec_command failed", "write_stdin failed", "execution error", "unsupported call", "aborted by user",
    "failed in sandbox",
)  # fmt: skip
_BOOKKEEPING = ("output", "exit_code", "session_id", "chunk_id", "wall_time_seconds", "original_token_count")
_TIMING = re.compile(r'"(?:chunk_id|wall_time_seconds)": ?(?:"\w*"|[\d.e-]+),\s*')


class Output(Struct):
    items: list[str]
    """A script's output has one for each `text()`."""
    failed: bool = False
    verdict: str = ""
    """The line that says how it failed, where that is not among the items."""
    session: str = ""
    cell: str = ""
    """The number by which a command, or a script, is polled while it is still running."""

    @property
    def text(self) -> str:
        return joined(self.items)


def joined(texts: Iterable[str]) -> str:
    """Each starts on a line of its own."""
    *earlier, last = [text for text in texts if text] or [""]
    return "".join(text if text.endswith("\n") else text + "\n" for text in earlier) + last


def output_of(item: Json, notes: Notes) -> tuple[Output, list[Block]]:
    """What an output record says, and the pictures in it."""
    content = item.get("output", item.get("tools"))
    files: list[Block] = []
    failed = item.get("success") is False
    if isinstance(content, dict) and "content" in content:
        content, failed = content["content"], content.get("success") is False
    if isinstance(content, list) and "output" in item:
        blocks = [block or Text("") for block in items_of({"output": content}, "output", notes)]
        texts, files = [block.text for block in blocks if isinstance(block, Text)], files_of(blocks)
    else:
        texts = [as_text(content)]
    output = _unwrapped(texts[0] if texts else "")
    output.items += texts[1:]
    output.failed = output.failed or failed
    return output, files


def _unwrapped(text: str) -> Output:
    if text.startswith("{") and '"output"' in text[:200]:
        match embedded(text):
            case {"output": str(printed), **rest} if rest.keys() <= {"metadata"}:
                code = dig(rest, "metadata", "exit_code")
                return Output([printed], bool(code), f"Exit code: {code}" if code else "")
    if not (header := _HEADER.match(text)):
        return Output([text], text.startswith(_REFUSALS))
    failure, running = _FAILED.search(header[1]), dict(_RUNNING.findall(header[1]))
    items = [body] if (body := text[header.end() :]) else []
    return Output(
        items, bool(failure), failure[0] if failure else "", running.get("session", ""), running.get("cell", "")
    )


def printed_outputs(item: str, origin: Unknown) -> list[tuple[int | None, Output]]:
    """What one item that a script printed says, each with the index of the call that it tells of, if that is known."""
    fields = embedded(item) if origin.members and origin.step is None else None
    if not isinstance(fields, dict) or not fields.keys() <= origin.members.keys():
        return [(origin.step, output) for output in _outputs(item, origin.labels)]
    members = [(key, value, origin.members[key]) for key, value in fields.items()]
    return [(member.step, output) for key, value, member in members for output in _field(key, value, member)]


def _field(key: str, value: object, origin: Unknown) -> list[Output]:
    """Of an object in which a script gathered the answers of several calls."""
    if origin.step is not None and origin.field in ("output", "exit_code", "session_id"):
        return [_answer({origin.field: value})]
    return _in_json(value) or [Output([f"{key}: {as_text(value)}"])]


def _outputs(item: str, labels: Iterable[Label]) -> list[Output]:
    """The answers of commands, as JSON or as text with these labels."""
    if '"output"' in item or '"wall_time_seconds"' in item:
        if found := _in_json(embedded(item)):
            return found
        if '"wall_time_seconds"' in item:  # Codex has cut the output short, and joined its items
            lines = item.split("\n")
            return [one for line in lines for one in _in_json(embedded(line)) or [Output([_TIMING.sub("", line)])]]
    numbers = {}
    for label in labels:
        if values := re.findall(re.escape(label.words) + r"(-?\d{1,9})\b", item):
            numbers[label.field] = values[0 if item.startswith(label.words) else -1]
    return [Output([item], bool(int(numbers.get("exit_code", 0))), session=numbers.get("session_id", ""))]


def _in_json(value: object) -> list[Output]:
    if isinstance(value, dict) and _is_answer(value):
        return [_answer(value)]
    inner = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return [_answer(one) for one in inner] if all(map(_is_answer, inner)) else []


def _answer(fields: Json) -> Output:
    added = {name: inner for name, inner in fields.items() if name not in _BOOKKEEPING}
    items = [json.dumps(added, ensure_ascii=False) if added else "", as_text(fields.get("output"))]
    code, session = fields.get("exit_code"), fields.get("session_id") or ""
    return Output(items, bool(code), f"Process exited with code {code}" if code else "", str(session))


def _is_answer(value: object) -> bool:
    """A script may print a command's answer without its output, and the output by itself."""
    if not isinstance(value, dict) or len(value.keys() & _BOOKKEEPING) < 2:
        return False
    return isinstance(value.get("output"), str) or "wall_time_seconds" in value
