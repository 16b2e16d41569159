"""A message as plain text, for a terminal."""

import json
from textwrap import indent

from exporter.model import Attachment, Block, Image, Message, Text, Thinking, ToolCall, ToolResult


def plain_text(message: Message) -> str:
    marks = (message.kind, message.time, message.rewound and "rewound", message.gone and "no longer in the source")
    head = " · ".join([message.role, *(mark for mark in marks if mark)])
    return "\n".join([f"── {head}", *map(_block, message.blocks)]).replace("\r\n", "\n")


def _block(block: Block) -> str:
    match block:
        case Text():
            return block.text.strip("\n")
        case Thinking():
            return _under("[thinking]", block.text)
        case ToolCall():
            values = {k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in block.input.items()}
            lines = (_under(f"{k}:", v) if "\n" in v else f"{k}: {v}" for k, v in values.items())
            return _under(f"[{block.name}]", "\n".join(lines))
        case ToolResult():
            child = f", sub-agent {block.child}" if block.child else ""
            return _under(f"[{'error' if block.is_error else 'result'}{child}]", block.text)
        case Image() | Attachment():
            kind = "image" if isinstance(block, Image) else "attachment"
            return " ".join(filter(None, (f"[{kind}]", block.name, block.path)))


def _under(head: str, text: str) -> str:
    return f"{head}\n{indent(text, '  ')}".rstrip()
