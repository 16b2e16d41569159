"""The talk of a conversation as text: for a terminal or a model, and as Markdown to pass on."""

from msgspec.structs import replace

from exporter.activity.derived import Derived, derive
from exporter.activity.talk import Done, Said, story
from exporter.archive.markdown.syntax import label
from exporter.archive.markdown.writer import without_markers, write_prose
from exporter.model import Conversation

_REPEATED = "The plan above, handed over to a fresh context."
_OCCASIONS = {"refusal": "refusing a call", "answer": "answer", "question": "question"}


def story_of(conversation: Conversation, derived: Derived | None = None) -> list[Said | Done]:
    """`derived` is for a caller that has it already."""
    derived = derived or derive(conversation)
    said = [replace(one, text=_REPEATED) if one.repeated else one for one in derived.said]
    return story(said, derived.done)


def talk_line(one: Said | Done, conversation: Conversation) -> str:
    if isinstance(one, Done):
        return f"({one.text})"
    return f"{speaker_of(one, conversation)}: " + one.text.strip("\r\n").replace("\r\n", "\n")


def talk_markdown(conversation: Conversation, told: list[Said | Done]) -> str:
    pieces, heading = [], ""
    for one in told:
        speaker = "Assistant" if isinstance(one, Done) else speaker_of(one, conversation).capitalize()
        if speaker != heading:
            heading = speaker
            pieces.append(f"## {speaker}")
        if isinstance(one, Done):
            pieces.append(f"_{label(one.text)}_")
        else:
            typed = one.speaker == "user" and not conversation.parent
            pieces.append(without_markers(write_prose(one.text.strip("\n"), typed)))
    return "\n\n".join(pieces)


def speaker_of(said: Said, conversation: Conversation) -> str:
    who = "task from another agent" if conversation.parent and said.kind == "prompt" else said.speaker
    notes = [f"plan, {said.verdict}" if said.kind == "plan" else _OCCASIONS.get(said.kind)]
    message = conversation.messages[said.place.message]
    notes += ["rewound" if message.rewound else None, "no longer in the source" if message.gone else None]
    return ", ".join([who, *filter(None, notes)])
