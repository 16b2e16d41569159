"""Turns calls into actions. Every field of an input gets a role or stays in `rest`, so that none is lost from view."""

import json
import re
import shlex
from collections.abc import Container, Sequence
from typing import Any

from exporter.activity import diffs, fields
from exporter.activity.actions import (
    Action,
    Asked,
    Change,
    Choice,
    Edit,
    Outcome,
    Plan,
    Question,
    Read,
    Role,
    Script,
    Search,
    Shell,
    Stray,
    SubAgent,
    Todo,
    Web,
)
from exporter.activity.carry import Carry
from exporter.activity.fields import Input, first_key, listed, old_and_new, text_key
from exporter.activity.pairs import Pair, pairs
from exporter.activity.paths import full, relative
from exporter.activity.plan_files import with_changes
from exporter.activity.todos import TodoList
from exporter.activity.tools import KINDS, PROGRAMS, REFUSALS
from exporter.model import EXEC_PROGRAM, Message, ToolCall, ToolResult

_PLAIN = {"search": Search, "web": Web, "agent": SubAgent, "todo": Todo}
_DIFF_IN_RESULT = re.compile(r"(@@ .*)|Edited [^\n]*\n\n```diff\n(.+)```", re.S)
_PLAN_FILE = re.compile(r"[/\\]brain[/\\][\w-]+[/\\]implementation_plan\.md\Z")
_PATCH_SCRIPT = re.compile(
    r"\s*(?:cd (?P<folder>[^\s&]+) && )?apply_?patch <<-? ?['\"]?(?P<end>\w+)['\"]?\n(?P<patch>.*)\n(?P=end)\s*", re.S
)


def actions(
    messages: Sequence[Message], cwd: str | None = None, only: Container[str] | None = None, carry: Carry | None = None
) -> list[Action]:
    """In the order of the calls; with `only`, just those of these kinds. `carry` is of earlier messages."""
    found, carry = [], carry or Carry()
    tasks = TodoList(carry.todos)
    paired = pairs(messages)
    for number, pair in enumerate(paired):
        if only is not None and not (pair.call and _kind(pair.call) in only):
            continue
        action = recognise(pair.call, cwd) if pair.call else Stray(name="Result")
        if pair.call and takes_plan_from_file(pair.call):
            action = _plan_from_file(action, paired[:number], cwd, carry.plan_files)
        action.place, action.results, action.outcome = pair.place, pair.results, _outcome(list(pair.results.values()))
        if isinstance(action, Edit) and not action.changes and (diff := _DIFF_IN_RESULT.match(action.output)):
            # Cursor's edit_file_v2 and Zed's edit_file name only the file, and the diff is their result.
            action.changes = [Change(action.paths[0], "patch", diff[1] or diff[2])]
        tasks.follow(action)
        found.append(action)
    return found


def recognise(call: ToolCall, cwd: str | None = None) -> Action:
    """What the input alone says. One of an unexpected shape is "other"."""
    kind, given = _kind(call), call.input
    action: Action | None = None
    if kind == "shell" and given.keys() == {EXEC_PROGRAM}:
        action = Script(subject="A script of several calls")
    elif kind == "shell":
        action = _shell(call.name, given, cwd)
    elif kind == "read" or (kind == "edit" and given.get("command") == "view"):  # Anthropic's editor does both
        action = _read(given, cwd)
    elif kind == "edit":
        action = _edit(given, cwd)
    elif kind == "plan" and (key := text_key(given, ("plan", "summary", "CodeContent"))):
        action = Plan(text=given[key], subject=given[key].lstrip("# "), roles={key: "plan"})
    elif kind == "question":
        action = _question(given)
    elif kind in _PLAIN:
        action = _PLAIN[kind]()
    action = action or Action()
    action.name, action.call_id = call.name, call.call_id
    if program := fields.text(given, (EXEC_PROGRAM,)):
        action.program, action.roles[EXEC_PROGRAM] = program, "program"
    action.rest = {key: value for key, value in given.items() if key not in action.roles} | action.rest
    if isinstance(action, Read | Edit):
        action.subject = ", ".join(relative(path, cwd) for path in action.paths)
    if not action.subject:
        action.subject = relative(fields.text(action.rest, (*fields.SUBJECT, *fields.FILES, *action.rest)), cwd)
    return action


def takes_plan_from_file(call: ToolCall) -> bool:
    """Its text then stands in earlier edits, however far back."""
    return _kind(call) == "plan" and not isinstance(recognise(call), Plan)


def _plan_from_file(action: Action, earlier: list[Pair], cwd: str | None, files: dict[str, str]) -> Action:
    done = (pair for pair in earlier if _outcome(list(pair.results.values())) in ("succeeded", "unknown"))
    edits = (recognise(pair.call, cwd) for pair in done if pair.call and _kind(pair.call) == "edit")
    files = with_changes(files, (change for edit in edits if isinstance(edit, Edit) for change in edit.changes))
    text = next(reversed(files.values()), "")
    if not text:
        return action
    return Plan(name=action.name, call_id=action.call_id, rest=action.rest, text=text, subject=text.lstrip("# "))


def _kind(call: ToolCall) -> str:
    """Antigravity proposes a plan by writing a file of its own."""
    if call.name == "write_to_file" and _PLAN_FILE.search(fields.text(call.input, ("TargetFile",))):
        return "plan"
    return KINDS.get(call.name, "other")


def _outcome(results: list[ToolResult]) -> Outcome:
    if not results:
        return "unknown"
    if any(result.text.startswith(REFUSALS) for result in results):
        return "refused"
    return "failed" if any(result.is_error for result in results) else "succeeded"


def _shell(name: str, given: Input, cwd: str | None) -> Action:
    key = first_key(given, (*fields.COMMAND, *fields.PROGRAM)) or ""
    command, cwd = given.get(key), full(fields.text(given, ("workdir", "Cwd", "working_dir")), cwd) or cwd
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        if len(command) == 2 and command[0] in ("apply_patch", "applypatch"):  # Codex edits through its shell tool
            return _patch(command[1], "", cwd, {key: "patch"})
        command = "\n".join(command) if key == "commands" else script_of(command) or shlex.join(command)
    if not isinstance(command, str):
        return Shell(subject=json.dumps(given["chars"], ensure_ascii=False) if given.get("chars") else "")
    if script := _PATCH_SCRIPT.fullmatch(command):
        return _patch(script["patch"], "", full(script["folder"] or "", cwd) or cwd, {key: "command"})
    if key in fields.PROGRAM:
        return Shell(command=command, subject=command, language=PROGRAMS.get(name, ""), roles={key: "content"})
    return Shell(command=command, subject=command, roles={key: "command"})


def script_of(words: list[str]) -> str | None:
    """Of `["bash", "-lc", script]`, as Codex writes a command."""
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else None


def _files(given: Input, cwd: str | None) -> tuple[list[str], dict[str, Role]]:
    """A list of files may say more than their names, so only a single name counts as understood."""
    key = first_key(given, fields.FILES)
    if key is None:
        return [], {}
    names = (fields.text(file, fields.FILES) if isinstance(file, dict) else file for file in listed(given[key]))
    paths = [full(name, cwd) for name in names if name and isinstance(name, str)]
    return paths, {key: "file"} if isinstance(given[key], str) else {}


def _read(given: Input, cwd: str | None) -> Read | None:
    paths, roles = _files({"files": given["operations"]} if "operations" in given else given, cwd)  # Kiro
    return Read(paths=paths, roles=roles) if paths else None


def _patch(patch: str, path: str, cwd: str | None, roles: dict[str, Role]) -> Edit:
    changes = [Change(full(name, cwd) or path, "patch", text) for name, text in diffs.by_file(patch)]
    return Edit(paths=_paths_of(changes), changes=changes, roles=roles)


def _edit(given: Input, cwd: str | None) -> Edit | None:
    paths, roles = _files(given, cwd)
    path = paths[0] if paths else ""
    if key := text_key(given, (*fields.PATCH, "input")):
        return _patch(given[key], path, cwd, roles | {key: "patch"})
    if diffs.has_replacements(fields.text(given, ("content",))):  # Mistral Vibe's search_replace
        return _patch(given["content"], path, cwd, roles | {"content": "patch"})

    changes, rest = [], {}
    if pair := old_and_new(given):
        changes.append(Change(path, "replacement", given[pair[1]], given[pair[0]]))
        roles.update(dict.fromkeys(pair, "replacement"))
    if (key := first_key(given, fields.EDITS)) and all(map(old_and_new, listed(given[key]))):
        edits = [dict(edit) for edit in listed(given[key])]
        for edit in edits:
            old, new = (edit.pop(name) for name in old_and_new(edit) or ())
            changes.append(Change(full(fields.text(edit, fields.PATH), cwd) or path, "replacement", new, old))
        roles[key] = "replacement"
        if any(edits):
            rest[key] = edits
    if not changes and (key := text_key(given, (*fields.CONTENT, "new_text", "new_str"))):
        is_piece = given.keys() & fields.EXCERPT or given.get("command") in ("append", "insert")
        changes.append(Change(path, "excerpt" if is_piece else "content", given[key]))
        roles[key] = "content"
    if not changes and not paths:
        return None
    return Edit(paths=_paths_of(changes) or paths, changes=changes, roles=roles, rest=rest)


def _paths_of(changes: list[Change]) -> list[str]:
    return list(dict.fromkeys(change.path for change in changes if change.path))


def _question(given: Input) -> Question | None:
    """Most tools take a list of questions; some take one, with its choices beside it."""
    items = _questionnaire(fields.text(given, ("questionnaire",))) or listed(given.get("questions", given))
    asked = [_asked(item) for item in items if isinstance(item, dict)]
    if not asked or len(asked) < len(items) or not all(one.text for one in asked):
        return None
    keys = ["questions"] if "questions" in given else ["questionnaire", "question", "prompt", "options", "choices"]
    return Question(asked=asked, subject=asked[0].text, roles=dict.fromkeys(keys, "questions"))


def _questionnaire(text: str) -> list[Any]:
    """Factory Droid writes its questions as lines of `[question]`, `[topic]` and `[option]`."""
    return [
        {"question": asked.partition("\n")[0].strip(), "options": re.findall(r"\[option\] *(.+)", asked)}
        for asked in text.split("[question]")[1:]
    ]


def _asked(item: Input) -> Asked:
    options = listed(item.get("options") or item.get("choices") or [])
    return Asked(fields.text(item, ("question", "prompt")), list(map(_choice, options)))


def _choice(option: Any) -> Choice:
    if isinstance(option, dict):
        return Choice(fields.text(option, ("label", "text", "id")), fields.text(option, ("description",)))
    return Choice(str(option))
