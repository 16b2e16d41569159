"""A tool's input as a person reads it (a shell fence, a diff, a list of fields), and back."""

import json
import re
import shlex
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from exporter.activity.actions import Role
from exporter.activity.fields import PATH, old_and_new
from exporter.activity.recognition import script_of
from exporter.archive.markdown import syntax
from exporter.archive.markdown.syntax import fence, fits_inline, span
from exporter.model import ToolCall

_HEADLINE_FIELDS = ("description", *PATH, "pattern", "query", "url")
_SEPARATOR = " · "
_FOLD_AFTER_LINES = 40
_DIFFED_LINES = 400
_PLAIN_WORDS = re.compile(r"[^\W_](?:[^\W_]|[ ,.'()/:+-])*")
_FIELD = re.compile(r"- ([^\s:]+)(?::( `.*`)?| = (`.*`))")
_STEP = re.compile(r"\[(\d+)\]|\.?([^.\[]+)")


def write_call(call: ToolCall, roles: dict[str, Role], folded: bool = False) -> str:
    """Long input is `folded` where a view of it follows."""
    fields = dict(call.input)
    head = next((f for f in _HEADLINE_FIELDS if isinstance(fields.get(f), str) and fits_inline(fields[f])), None)
    path = next((fields[f] for f in PATH if isinstance(fields.get(f), str)), "")
    suffix = re.search(r"\.([A-Za-z0-9]{1,10})\Z", path[-11:])
    text = f"🔧 **{syntax.label(call.name) or 'Tool'}**".replace(_SEPARATOR, " ")
    if head:
        value = fields.pop(head)
        text += _SEPARATOR + (value if head == "description" and _PLAIN_WORDS.fullmatch(value) else span(value))
    pieces: list[str] = []
    previous = ""
    language = suffix[1].lower() if suffix else "text" if path else ""
    for piece in _fields(fields, "", roles, language):
        in_list = piece.startswith("- ") and previous.startswith("- ") and "\n" not in previous
        pieces += ("\n" if in_list else "\n\n", piece)
        previous = piece
    body = "".join(pieces)
    if folded and len(body) > syntax.INLINE_LENGTH:
        body = "\n\n" + syntax.fold("Input", body.lstrip("\n"))
    return f"{syntax.marker('call', id=call.call_id, name=call.name, head=head)}\n{text}{body}"


def read_call(attributes: syntax.Attributes, content: str) -> tuple[ToolCall, str]:
    """The call, and any lines that are not part of it."""
    fields: dict[str, Any] = {}
    first = content.partition("\n")[0]
    if "head" in attributes:
        value = first.partition(_SEPARATOR)[2]
        fields[attributes["head"]] = syntax.read_span(value) if value.startswith("`") else value
    position, others = len(first) + 1, []
    while position < len(content):
        if content.startswith("```", position):
            info, text, end = syntax.read_fence(content, position)
            _read_fenced(fields, info[1], syntax.parse_attributes(info[2:]), text)
        else:
            end = found if (found := content.find("\n", position)) >= 0 else len(content)
            line = content[position:end]
            if field := _FIELD.fullmatch(line):
                if field[2] or field[3]:
                    value = syntax.read_span(line)
                    _place(fields, field[1], value if field[2] else json.loads(value))
            elif not line.startswith(("<details><summary>", "</details>")):
                others.append(line)
        position = end + 1
    return ToolCall(attributes.get("id", ""), attributes.get("name", ""), fields), "\n".join(others)


def _fields(fields: dict[str, Any], prefix: str, roles: dict[str, Role], language: str = "") -> Iterator[str]:
    pair = old_and_new(fields) if "replacement" in roles.values() else None
    for key, value in fields.items():
        path, role = prefix + _name(key), None if prefix else roles.get(key)
        if pair and key in pair:
            if key == pair[0]:
                yield _long(_diff(value, fields[pair[1]]), f"diff {path} new={pair[1]}", "Diff")
        elif role == "command" and key != "commands" and (shell := _shell(value)):
            yield _long(shell[0], f"sh {path}{shell[1]}", "Command")
        elif role == "patch" and isinstance(value, list):  # a program's name, then the patch
            yield from _value(value[0], f"{path}[0]", roles)
            yield _long(value[1], f"diff {path}[1]", "Patch")
        elif role == "patch":
            yield _long(value, f"diff {path}", "Patch")
        elif role == "program":
            yield syntax.fold("Script", fence(value, f"js {path}"))
        elif role == "content" and language:
            yield _long(value, f"{language} {path}", "Content")
        else:
            yield from _value(value, path, roles)


def _value(value: Any, path: str, roles: dict[str, Role]) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield f"- {path}: {span(value)}" if fits_inline(value) else _labelled(value, path, f"text {path}")
        return
    compact = json.dumps(value, ensure_ascii=False)
    if "\\" in compact and isinstance(value, dict):  # JSON would hide the real characters from grep
        yield from _fields(value, path + ".", roles)
    elif "\\" in compact and isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _value(inner, f"{path}[{index}]", roles)
    elif fits_inline(compact):
        yield f"- {path} = {span(compact)}"
    elif isinstance(value, list):
        rows = ",\n".join("  " + json.dumps(inner, ensure_ascii=False) for inner in value)
        yield _labelled(f"[\n{rows}\n]", path, f"json {path} json")
    else:
        yield _labelled(json.dumps(value, ensure_ascii=False, indent=2), path, f"json {path} json")


def _labelled(text: str, path: str, info: str) -> str:
    return _long(text, info, path) if text.count("\n") >= _FOLD_AFTER_LINES else f"- {path}:\n\n{fence(text, info)}"


def _long(text: str, info: str, summary: str) -> str:
    if text.count("\n") < _FOLD_AFTER_LINES:
        return fence(text, info)
    return syntax.fold(f"{summary} · {syntax.line_count(text)}", fence(text, info))


@lru_cache(1024)
def _name(key: str) -> str:
    """A key as one step of a path. The empty key is a lone percent sign."""
    encoded = re.sub(r"[^\w-]", lambda found: "".join(f"%{b:02X}" for b in found[0].encode(errors="replace")), key)
    return encoded or "%"


def _shell(command: str | list[str]) -> tuple[str, str] | None:
    """The text of a shell fence, and the attributes that turn it back into a list where it was one."""
    if isinstance(command, str):
        return command, ""
    if (script := script_of(command)) is not None:
        return script, syntax.attributes(shell=command[0], flag=command[1])
    return None if any("'" in word for word in command) else (shlex.join(command), " argv")


def _diff(old: str, new: str) -> str:
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    if len(before) + len(after) > _DIFFED_LINES or set(before).isdisjoint(after):  # difflib is quadratic
        return "\n".join([*("-" + line for line in before), *("+" + line for line in after)])
    lines: list[str] = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        lines += ((" " if change == "equal" else "-") + line for line in before[start:end])
        if change != "equal":
            lines += ("+" + line for line in after[new_start:new_end])
    return "\n".join(lines)


def _read_fenced(fields: dict[str, Any], path: str, flags: syntax.Attributes, text: str) -> None:
    if "new" in flags:
        lines = text.split("\n") if text else []
        _place(fields, path, "\n".join(line[1:] for line in lines if not line.startswith("+")))
        sibling = path[: path.rfind(".") + 1] + flags["new"]
        _place(fields, sibling, "\n".join(line[1:] for line in lines if not line.startswith("-")))
    elif "shell" in flags:
        _place(fields, path, [flags["shell"], flags["flag"], text])
    else:
        _place(fields, path, json.loads(text) if "json" in flags else shlex.split(text) if "argv" in flags else text)


def _place(fields: dict[str, Any], path: str, value: Any) -> None:
    steps = [int(index) if index else "" if key == "%" else unquote(key) for index, key in _STEP.findall(path)]
    holder: Any = fields
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        inner = value if following is None else [] if isinstance(following, int) else {}
        if isinstance(step, str):
            holder = holder.setdefault(step, inner)
        else:
            if step == len(holder):
                holder.append(inner)
            holder = holder[step]
