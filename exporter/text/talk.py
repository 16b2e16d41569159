"""The talk of a conversation as text: for a terminal or a model, and as Markdown to pass on."""

from exporter.activity.recognition import actions
from exporter.activity.talk import Done, Said, story, talk
from exporter.archive.markdown.syntax import label
from exporter.archive.markdown.writer import without_markers, write_prose
from exporter.model import Conversation

_OCCASIONS = {"refusal": "refusing a call", "answer": "answer", "question": "question"}


def story_of(conversation: Conversation) -> list[Said | Done]:
    said = talk(conversation.messages)
    for one in said:
        if one.repeated:
            one.text = "The plan above, handed over to a fresh context."
    return story(said, actions(conversation.messages, conversation.cwd))


def talk_line(one: Said | Done, conversation: Conversation) -> str:
    if isinstance(one, Done):
        return f"({one.text})"
    return f"{_speaker(one, conversation)}: " + one.text.strip("\r\n").replace("\r\n", "\n")


def talk_markdown(conversation: Conversation, told: list[Said | Done]) -> str:
    pieces, heading = [], ""
    for one in told:
        speaker = "Assistant" if isinstance(one, Done) else _speaker(one, conversation).capitalize()
        if speaker != heading:
            heading = speaker
            pieces.append(f"## {speaker}")
        if isinstance(one, Done):
            pieces.append(f"_{label(one.text)}_")
        else:
            typed = one.speaker == "user" and not conversation.parent
            pieces.append(without_markers(write_prose(one.text.strip("\n"), typed)))
    return "\n\n".join(pieces)


def _speaker(said: Said, conversation: Conversation) -> str:
    who = "task from another agent" if conversation.parent and said.kind == "prompt" else said.speaker
    notes = [f"plan, {said.verdict}" if said.kind == "plan" else _OCCASIONS.get(said.kind)]
    if conversation.messages[said.place.message].rewound:
        notes.append("rewound")
    return ", ".join([who, *filter(None, notes)])
