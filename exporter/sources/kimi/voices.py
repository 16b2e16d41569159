"""Separates what Kimi wrote in the user's role from the prompts around it.

This comes after the messages have their keys, which count from a prompt's whole text, so that no key moves.
"""

import re
from collections.abc import Collection, Iterator

from exporter.model import Block, Message, Text
from exporter.sources.common.builder import recast
from exporter.sources.common.prose import prose, text_of

_GIT_FACTS = re.compile(r"<git-context(?: [^<>\n]*/>|>(.*?)</git-context>)\s*", re.DOTALL)
_PROGRAM_PROMPT = re.compile(
    r"Your previous response was too brief\. Please provide a more comprehensive summary"
    r'|\[Imported context from .*\]\Z|<imported_context source="'
    r"|.*\nAvailable branches:\n.*\nReply with a choice using <choice>",
    re.DOTALL,
)


def separated(messages: list[Message], skills: Collection[str], *, is_agent: bool) -> Iterator[Message]:
    """`skills` are the texts that a record's origin names as skills sent along with a prompt."""
    for message in messages:
        if message.role == "user" and (message.kind or _PROGRAM_PROMPT.match(text_of(message.blocks))):
            recast(message, "context")
        elif message.role == "user":
            context: list[Block] = [b for b in message.blocks if isinstance(b, Text) and b.text in skills]
            own = [block for block in message.blocks if block not in context]
            if is_agent and own and isinstance(own[0], Text) and (facts := _GIT_FACTS.match(own[0].text)):
                context += prose(Text, (facts[1] or "").strip())
                own[:1] = prose(Text, own[0].text[facts.end() :])
            if own and context:
                yield Message(
                    "event", context, message.time, f"{message.key}:context", kind="context", rewound=message.rewound
                )
            message.blocks = own or message.blocks
        yield message
