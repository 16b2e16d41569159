"""A conversation's talk and actions, worked out once for all who need both."""

from msgspec import Struct
from msgspec.structs import replace

from exporter.activity.actions import Action, Edit
from exporter.activity.carry import Carry
from exporter.activity.facts import quiet_commits
from exporter.activity.pairs import Place
from exporter.activity.plan_files import with_changes
from exporter.activity.recognition import actions
from exporter.activity.talk import Said, talk
from exporter.activity.todos import list_after
from exporter.model import Conversation


class Derived(Struct):
    said: list[Said]
    done: list[Action]

    def before(self, message: int) -> "Derived":
        said = [one for one in self.said if one.place.message < message]
        return Derived(said, [action for action in self.done if action.place.message < message])

    def moved(self, by: int) -> "Derived":
        """With the places that they have when this many messages stand before them."""

        def later(place: Place) -> Place:
            return Place(place.message + by, place.block)

        if not by:
            return self
        done = [
            replace(
                one, place=later(one.place), results={later(place): result for place, result in one.results.items()}
            )
            for one in self.done
        ]
        return Derived([replace(one, place=later(one.place)) for one in self.said], done)


class Window(Struct):
    """Some messages in a row, as a conversation of their own. Places in `derived` count from the first of them."""

    conversation: Conversation
    carry: Carry
    derived: Derived

    def __post_init__(self) -> None:
        """The conversation takes the carry's time and model, and loses the totals of the whole."""
        carry = self.carry
        models = [carry.model] if carry.model else []
        self.conversation = replace(self.conversation, started=carry.time, updated=None, models=models, usage=None)

    def handed_on(self) -> Carry:
        from exporter.activity.statements import question_in  # slow to import

        carry, messages, done = self.carry, self.conversation.messages, self.derived.done
        changes = (change for one in done if isinstance(one, Edit) and one.took_effect for change in one.changes)
        said = [one for one in self.derived.said if not messages[one.place.message].rewound]
        return replace(
            carry,
            question=question_in(said[-1]) if said else carry.question,
            start=carry.start + len(messages),
            todos=list_after(done, carry.todos),
            plan_files=with_changes(carry.plan_files, changes),
            quiet_commits=quiet_commits(self.conversation, done, carry),
            time=next((message.time for message in reversed(messages) if message.time), carry.time),
            model=next((message.model for message in reversed(messages) if message.model), carry.model),
        )


def derive(conversation: Conversation, carry: Carry | None = None) -> Derived:
    """`carry` is needed where the conversation holds only its later messages."""
    done = actions(conversation.messages, conversation.cwd, carry=carry)
    return Derived(talk(conversation.messages, done), done)
