"""A field that is added to the model or to a cache is not silently passed over."""

import msgspec
import pytest
from msgspec import inspect

from exporter.archive.cache import read_cache, write_cache
from exporter.model import Conversation, Memory
from exporter.redact.document import redact_document
from exporter.redact.redactor import Redactor
from exporter.settings import RedactSettings

SECRET = "zebrafish"
# Ids, times and words that convexport or a source's code chooses. A conversation's own text never reaches them.
NO_TEXT = {
    Conversation: {
        *("source", "started", "updated", "parent", "parent_call", "forked_from", "pinned_id"),
        *("Message.time", "Message.key", "Message.kind", "ToolCall.call_id", "ToolResult.call_id", "ToolResult.child"),
        *("Image.path", "Attachment.path", "Note.path", "Note.message", "Note.covers", "Expense.time", "hidden_by"),
    },
    Memory: {"source", "machine", "pinned_id", "hidden_by"},
}


def filled(kind, place):
    """Values of that type, one for each member of a union. Each text holds the secret and the name of its field."""
    match kind:
        case inspect.StrType() | inspect.AnyType():
            return [f"{SECRET} <{place}>"]
        case inspect.UnionType():
            return [value for member in kind.types for value in filled(member, place)]
        case inspect.ListType():
            return [filled(kind.item_type, place)]
        case inspect.DictType():
            return [{filled(kind.key_type, place)[0]: filled(kind.value_type, place)[0]}]
        case inspect.StructType():
            prefix = f"{kind.cls.__name__}." if place else ""
            return [kind.cls(**{field.name: filled(field.type, prefix + field.name)[0] for field in kind.fields})]
        case inspect.LiteralType():
            return [kind.values[0]]
        case inspect.IntType() | inspect.BoolType() | inspect.FloatType():
            return [1]
        case inspect.NoneType():
            return []
    raise AssertionError(f"teach this test to fill {kind}")


@pytest.mark.parametrize("kind", NO_TEXT)
def test_every_text_field_of_the_model_is_redacted(kind):
    (document,) = filled(inspect.type_info(kind), "")
    redact_document(document, Redactor(RedactSettings(literals=[SECRET])), None)
    pieces = msgspec.json.encode(document).decode().split(f"{SECRET} <")[1:]
    assert {piece.partition(">")[0] for piece in pieces} == NO_TEXT[kind]


def test_a_cache_that_lacks_a_field_at_any_depth_counts_as_empty(tmp_path):
    def schema(*fields):
        return dict[str, msgspec.defstruct("Outer", [("inner", msgspec.defstruct("Inner", fields))])]

    before, after = schema(("size", int)), schema(("size", int), ("tags", list[str], []))
    value = msgspec.convert({"a": {"inner": {"size": 1}}}, before)
    write_cache(tmp_path / "cache", before, value)
    assert read_cache(tmp_path / "cache", schema(("size", int)))["a"].inner.size == 1
    assert read_cache(tmp_path / "cache", after) == {}
