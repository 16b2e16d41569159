"""A conversation's talk and actions, worked out once for all who need both."""

from collections.abc import Sequence

from msgspec import Struct

from exporter.activity.actions import Action, Task
from exporter.activity.recognition import actions
from exporter.activity.talk import Said, talk
from exporter.model import Conversation


class Derived(Struct):
    said: list[Said]
    done: list[Action]


def derive(conversation: Conversation, todos: Sequence[Task] = ()) -> Derived:
    """`todos` is the list as it stood before the first message, where that is not the conversation's first."""
    done = actions(conversation.messages, conversation.cwd, todos=todos)
    return Derived(talk(conversation.messages, done), done)
