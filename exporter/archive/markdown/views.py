"""Questions, to-do lists and the ends of a plan as a person reads them."""

from exporter.activity.actions import Asked, Task
from exporter.archive.markdown.syntax import label, marker

_BOXES = {"open": "[ ] {}", "doing": "[ ] **{}** (in progress)", "done": "[x] {}", "dropped": "[ ] ~~{}~~"}
_PLAN_TAGS = {"<proposed_plan>": "📋 **Proposed plan**", "</proposed_plan>": "📋 End of the plan"}  # Codex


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


def has_tagged_plan(text: str) -> bool:
    return "<proposed_plan>\n" in text and not any(words in text for words in _PLAN_TAGS.values())


def plan_tags_as_words(text: str) -> str:
    return "\n".join(_PLAN_TAGS.get(line, line) for line in text.split("\n"))


def plan_words_as_tags(text: str) -> str:
    tags = {words: tag for tag, words in _PLAN_TAGS.items()}
    return "\n".join(tags.get(line, line) for line in text.split("\n"))


def _view(lines: list[str]) -> str:
    """The call before it holds the data, so it is never read back."""
    return "\n".join([marker("view"), *(f"> {line}".rstrip() for line in lines)])
