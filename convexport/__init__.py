"""Archive the history of AI coding agents. `__all__`, here and in `convexport.sources`, is the public interface."""

from exporter import __version__
from exporter.errors import ConvexportError
from exporter.ingest.report import Report
from exporter.library import Archive, Hit, build
from exporter.model import (
    Attachment,
    Block,
    Conversation,
    Expense,
    Image,
    Memory,
    Message,
    Note,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)

__all__ = [
    "Archive",
    "Attachment",
    "Block",
    "Conversation",
    "ConvexportError",
    "Expense",
    "Hit",
    "Image",
    "Memory",
    "Message",
    "Note",
    "Report",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "Usage",
    "__version__",
    "build",
]
