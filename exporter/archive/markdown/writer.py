"""Messages as Markdown. Each starts with a blank line and ends with a line end, so that more can be appended."""

from urllib.parse import quote

from exporter.archive.markdown import prose, syntax
from exporter.archive.markdown.calls import write_call
from exporter.archive.markdown.syntax import fence, fits_inline, fold, hide, label, marker, span
from exporter.model import Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult

_SPEAKERS = {"user": "👤 User", "assistant": "🤖 Assistant"}
_VERBATIM_EVENTS = ("command", "output", "context", "error")


class MessageWriter:
    """Writes the messages of one file in order. `root` leads from that file to the top of the archive."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._speaker: tuple[str, str] | None = None
        self._tools: dict[str, str] = {}

    def write(self, message: Message) -> str:
        usage = message.usage
        opening = marker(
            message.role,
            kind=message.kind,
            key=message.key,
            time=message.time,
            model=message.model,
            tokens=f"{usage.input},{usage.output},{usage.cache_read},{usage.cache_write}" if usage else None,
            rewound=message.rewound,
            gone=message.gone,
        )
        blocks = "\n\n".join(self._block(block, message) for block in message.blocks)
        return f"\n{opening}\n{self._heading(message)}{blocks}" + "\n" * bool(blocks)

    def _heading(self, message: Message) -> str:
        """One for each prompt, and one for all the steps of an answer."""
        speaker = ("assistant" if message.role == "tool" else message.role, _marks(message))
        if message.role == "event" or (speaker == self._speaker and message.role != "user"):
            return ""
        self._speaker = speaker
        time = message.time or ""
        when = " · " + label(time[:16].replace("T", " ")) + " UTC" * time.endswith("Z") if time else ""
        return f"## {_SPEAKERS[speaker[0]]}{when}{speaker[1]}\n" + "\n" * bool(message.blocks)

    def _block(self, block: Block, message: Message) -> str:
        match block:
            case Text() if message.role == "event":
                return _event(block.text, message)
            case Text():
                return write_prose(block.text)
            case Thinking():
                return _folded_prose("thinking", "💭 Thinking", block.text)
            case ToolCall():
                self._tools[block.call_id] = block.name
                return write_call(block)
            case ToolResult():
                return _result(block, self._tools.get(block.call_id, ""))
            case Image():
                link = f"![{label(block.name) or 'Image'}]({self._root}{quote(block.path, errors='replace')})"
                return f"{marker('image', path=block.path, name=block.name or None)}\n{link}"
            case Attachment():
                name = label(block.name) or "Attachment"
                link = f"[{name}]({self._root}{quote(block.path, errors='replace')})" if block.path else name
                return f"{marker('attachment', path=block.path, name=block.name or None)}\n📎 {link}"


def write_title(title: str, part: int = 1) -> str:
    return f"\n# {label(title)}" + (f" (part {part})\n" if part > 1 else "\n")


def write_next(name: str, part: int) -> str:
    return f"\n{marker('next')}\n[Continued in part {part}]({quote(name)})\n"


def write_prose(text: str) -> str:
    if "\r\n" in text:
        return f"{marker('text', fenced=True)}\n{fence(text)}"
    return "\n\n".join(
        f"{marker('more' if index else 'text', fenced=not safe)}\n{stretch if safe else fence(syntax.reveal(stretch))}"
        for index, (stretch, safe) in enumerate(prose.stretches(hide(text)))
    )


def _marks(message: Message) -> str:
    return " · rewound" * message.rewound + " · no longer in the source" * message.gone


def _folded_prose(kind: str, summary: str, text: str, verbatim: bool = False) -> str:
    hidden = hide(text)
    fenced = verbatim or "\r\n" in text or not prose.is_safe(hidden)
    return f"{marker(kind, folded=True, fenced=fenced)}\n{fold(summary, fence(text) if fenced else hidden)}"


def _event(text: str, message: Message) -> str:
    name = "⚙️ " + (message.kind or "event").replace("`", "").capitalize() + _marks(message)
    if fits_inline(text):
        return f"{marker('text', inline=True)}\n> {label(name)}: {span(text)}"
    return _folded_prose("text", name, text, verbatim=message.kind in _VERBATIM_EVENTS)


def _result(result: ToolResult, tool: str) -> str:
    inline = not result.text or fits_inline(result.text)
    opening = marker("result", id=result.call_id, error=result.is_error, child=result.child, inline=inline)
    child = f"sub-agent {result.child.replace('`', '')[:8]}" if result.child else ""
    if inline:
        words = (
            "↳",
            "❌" * result.is_error,
            child and f"({label(child)})",
            span(result.text) if result.text else "no output",
        )
        return f"{opening}\n{' '.join(filter(None, words))}"
    name = f"❌ {tool or 'Tool'} error" if result.is_error else f"{tool or 'Tool'} output"
    summary = " · ".join(filter(None, (name, child, syntax.line_count(result.text))))
    return f"{opening}\n{fold(summary, fence(result.text))}"
