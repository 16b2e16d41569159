"""A hand-over of bounded size, from which any agent can carry a conversation on."""

from exporter.activity import facts
from exporter.activity.actions import Action
from exporter.activity.recognition import actions
from exporter.activity.talk import Done, Said
from exporter.activity.title_words import has_content
from exporter.archive.markdown.syntax import label
from exporter.archive.markdown.writer import without_markers, write_prose
from exporter.archive.notes import caption
from exporter.model import Conversation
from exporter.text.talk import story_of, talk_line

_GOAL, _NOTES, _PLAN, _LIST, _TURN, _LAST_TURNS = 2000, 2000, 4000, 1200, 1500, 4000  # characters


def brief(conversation: Conversation) -> str:
    """Under 20,000 characters, however long the conversation is."""
    told, done = story_of(conversation), actions(conversation.messages, conversation.cwd)
    told = [one for one in told if not conversation.messages[one.place.message].rewound]
    said = [one for one in told if isinstance(one, Said)]
    goal = next((one for one in said if one.handed_over or (one.speaker == "user" and has_content(one.text))), None)
    plans = [one for one in said if one.kind == "plan" and not one.repeated]
    if goal and goal.kind == "plan":
        goal = None
    changed = facts.files_changed(facts.edits(conversation, done))
    notes = "\n\n".join(f"{caption(note, conversation)}: {note.text}" for note in conversation.notes)
    sections = {
        "Goal": _quoted(goal.text, _GOAL) if goal else "",
        "Notes": _quoted(notes, _NOTES),
        f"Plan ({plans[-1].verdict})" if plans else "Plan": _quoted(plans[-1].text, _PLAN) if plans else "",
        "Files changed": _list([f"{file.path} (+{file.added} −{file.removed})" for file in changed]),
        "Commits": _list([f"{commit.hash[:8]} {commit.subject}" for commit in facts.commits(conversation, done)]),
        "Open to-dos": _list(_open_todos(done)),
        "Last turns": _last_turns([one for one in told if one is not goal and one not in plans[-1:]], conversation),
    }
    return "\n\n".join(f"## {name}\n\n{text}" for name, text in sections.items() if text)


def clipped(text: str, room: int) -> str:
    """Its start and its end, which is where a reply tells its result."""
    text = text.strip()
    return text if len(text) <= room else f"{text[: room * 2 // 3]}\n[…]\n{text[-room // 3 + 5 :]}"


def _open_todos(done: list[Action]) -> list[str]:
    tasks = next((action.todos for action in reversed(done) if action.todos and action.took_effect), [])
    return [task.text for task in tasks if task.state in ("open", "doing")]


def _last_turns(told: list[Said | Done], conversation: Conversation) -> str:
    lines: list[str] = []
    for one in reversed(told):
        line = _quoted(talk_line(one, conversation), _TURN)
        if sum(map(len, lines)) + len(line) > _LAST_TURNS:
            break
        lines.append(line)
    return "\n\n".join(reversed(lines))


def _quoted(text: str, room: int) -> str:
    """As a quotation, so that its headings don't pass for those of the brief."""
    safe = without_markers(write_prose(clipped(text, room))).strip()
    return "\n".join(f"> {line}".rstrip() for line in safe.split("\n"))[: room * 5 // 4] if safe else ""


def _list(items: list[str]) -> str:
    lines: list[str] = []
    for item in items:
        if sum(map(len, lines)) > _LIST:
            return "\n".join([*lines, f"- and {len(items) - len(lines)} more"])
        lines.append(f"- {label(item[:200])}")
    return "\n".join(lines)
