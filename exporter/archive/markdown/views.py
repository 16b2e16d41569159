"""Questions and to-do lists as a person reads them. The call before holds the data, so these are never read back."""

from exporter.activity.actions import Asked, Task
from exporter.archive.markdown.syntax import label, marker

_BOXES = {"open": "[ ] {}", "doing": "[ ] **{}** (in progress)", "done": "[x] {}", "dropped": "[ ] ~~{}~~"}


def write_questions(questions: list[Asked]) -> str:
    lines = []
    for asked in questions:
        lines += ["", f"❓ **{label(asked.text)}**"]
        if asked.choices:
            lines.append("")
        for choice in asked.choices:
            lines.append(f"- {label(choice.label)}" + (f": {label(choice.detail)}" if choice.detail else ""))
    return _view(lines[1:])


def write_todos(tasks: list[Task]) -> str:
    return _view([f"- {_BOXES[task.state].format(label(task.text))}" for task in tasks])


def outside_view(content: str) -> str:
    """What a person has added."""
    return "\n".join(line for line in content.split("\n") if not line.startswith(">"))


def _view(lines: list[str]) -> str:
    return "\n".join([marker("view"), *(f"> {line}".rstrip() for line in lines)])
