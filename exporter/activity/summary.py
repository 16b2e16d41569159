"""A run of calls in one line: "Read 2 files, edited cart.py, ran 1 command"."""

from collections.abc import Iterable

from exporter.activity.actions import Action, Edit, Read, Script
from exporter.activity.paths import file_name

_VERBS = {
    "read": ("read", "read"),
    "edit": ("edited", "edit"),
    "write": ("wrote", "write"),
    "search": ("ran", "run"),
    "shell": ("ran", "run"),
    "web": ("made", "make"),
    "agent": ("started", "start"),
    "plan": ("proposed", "propose"),
    "todo": ("updated", "update"),
    "question": ("asked", "ask"),
    "other": ("used", "use"),
}
_COUNTED = {
    "search": ("search", "searches"),
    "shell": ("command", "commands"),
    "web": ("web request", "web requests"),
    "agent": ("sub-agent", "sub-agents"),
    "plan": ("plan", "plans"),
    "question": ("question", "questions"),
}


def what_was_done(actions: Iterable[Action]) -> str:
    groups: dict[tuple[str, bool], list[Action]] = {}
    actions = list(actions)
    for action in [one for one in actions if not isinstance(one, Script)] or actions:
        kind: str = "write" if isinstance(action, Edit) and action.writes_whole else action.kind
        groups.setdefault((kind, _only_tried(action)), []).append(action)
    phrases = []
    for (kind, tried), group in groups.items():
        done, do = _VERBS[kind]
        phrases.append(f"{'tried to ' + do if tried else done} {_what(kind, group)}")
    line = ", ".join(phrases)
    return line[:1].upper() + line[1:]


def _only_tried(action: Action) -> bool:
    """A command that fails has still run, and a plan that is sent back was still proposed."""
    if isinstance(action, Edit):
        return not action.took_effect
    return action.outcome == "refused" and action.kind not in ("plan", "question")


def _what(kind: str, group: list[Action]) -> str:
    if kind == "todo":
        return "the to-do list"
    if kind in _COUNTED:
        return f"{len(group):,} {_COUNTED[kind][len(group) > 1]}"
    if kind == "other":
        names = {action.name for action in group}
        return f"{len(names)} tools" if len(names) > 1 else names.pop() or "1 tool"
    paths = {path for action in group if isinstance(action, Read | Edit) for path in action.paths or [action.subject]}
    return f"{len(paths):,} files" if len(paths) > 1 else file_name(paths.pop()) or "1 file"
