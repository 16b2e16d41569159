"""One conversation as one Markdown text for other people."""

from typing import Literal

from exporter.archive.markdown.syntax import label
from exporter.archive.markdown.writer import MessageWriter, without_markers, write_prose
from exporter.archive.notes import caption
from exporter.errors import ConvexportError
from exporter.model import Attachment, Conversation, Image
from exporter.share.gate import Gate
from exporter.text.brief import brief
from exporter.text.talk import story_of, talk_markdown


def export_markdown(gate: Gate, name: str, form: Literal["whole", "talk", "brief"]) -> str:
    """Masked. Images and attachments stand as their names."""
    entry = gate.find(name)
    conversation = gate.passed(entry, gate.read(entry), masked=True)
    if not isinstance(conversation, Conversation):
        raise ConvexportError(f"{name!r} is a memory, not a conversation. `convexport show` prints it.")
    facts = (conversation.source, conversation.project, conversation.git_branch, (conversation.started or "")[:10])
    head = f"# {label(conversation.title)}\n\n{label(' · '.join(filter(None, facts)))}"
    if form == "brief":
        return f"{head}\n\n{brief(conversation)}\n"
    notes = [
        f"## {label(caption(n, conversation))}\n\n{without_markers(write_prose(n.text))}" for n in conversation.notes
    ]
    body = talk_markdown(conversation, story_of(conversation)) if form == "talk" else _whole(conversation)
    return "\n\n".join([head, *notes, body.strip()]) + "\n"


def _whole(conversation: Conversation) -> str:
    for message in conversation.messages:
        for number, block in enumerate(message.blocks):
            if isinstance(block, Image | Attachment):
                message.blocks[number] = Attachment(None, block.name or type(block).__name__)
    writer = MessageWriter("", conversation)
    return without_markers("".join(map(writer.write, conversation.messages)))
