"""A conversation as the Markdown of `talk/`: what was said, with its notes and links to the full record."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from exporter.activity.derived import Window
from exporter.activity.talk import Done
from exporter.archive.entry import Entry
from exporter.archive.markdown import front_matter
from exporter.archive.markdown.syntax import encode, label, link
from exporter.archive.markdown.writer import without_markers, write_prose, write_time
from exporter.archive.names import part_path
from exporter.archive.notes import caption, message_of
from exporter.archive.reading import Reading
from exporter.archive.talk_files import with_checksum
from exporter.text.talk import speaker_of, story_of

_BODY_BYTES = 300_000
"""With the head, a file stays under the 350 kB past which GitHub's search skips it."""
_SURE_TO_FIT = 20_000
"""So many characters fit a file however they are encoded and fenced."""
_VALUE_LENGTH = 200
_LIST_BYTES = 10_000
_AGENT = "Assistant"


class _Piece(Struct, array_like=True):
    """One thing said, one run of calls, or one note."""

    message: int
    heading: str
    text: str


def talk_pages(entry: Entry, first_path: str, reading: Reading) -> dict[str, bytes]:
    """The files by their paths. A file ends where it is full, so growth changes only the first head and the end."""
    pieces = [piece for each in reading.stretches.each("talk", list[_Piece], _pieces) for piece in each]
    pieces = sorted([*pieces, *_notes(reading)], key=lambda piece: piece.message)
    bodies, pages = _bodies(pieces, entry), {}
    for number, body in enumerate(bodies, 1):
        if number < len(bodies):
            following = part_path(first_path, number + 1).rpartition("/")[2]
            body += encode(f"\n{link(f'Continued in part {number + 1}', following)}\n")
        head = _head(entry) if number == 1 else _later_head(entry, first_path, number)
        pages[part_path(first_path, number)] = with_checksum(encode(head) + body)
    return pages


def _pieces(window: Window) -> list[_Piece]:
    conversation, found = window.conversation, []
    for one in story_of(conversation, window.derived):
        number = window.carry.start + one.place.message
        if isinstance(one, Done):
            found.append(_Piece(number, _AGENT, f"_{label(one.text[:_SURE_TO_FIT])}_"))
            continue
        heading, typed = speaker_of(one, conversation).capitalize(), one.speaker == "user"
        if typed:
            heading += write_time(conversation.messages[one.place.message].time)
        found += (_Piece(number, heading, text) for text in _prose(one.text, typed))
    return found


def _notes(reading: Reading) -> Iterator[_Piece]:
    """A note on no message stands first."""
    conversation = reading.with_messages_for_notes()
    for note in conversation.notes:
        number = message_of(note, conversation)
        heading = label(caption(note, conversation)[:_VALUE_LENGTH])
        yield from (_Piece(-1 if number is None else number, heading, text) for text in _prose(note.text))


def _prose(text: str, typed: bool = False) -> list[str]:
    """One text, or several if it would not fit a file. Each is fenced where it needs to be."""
    text = text.replace("\r\n", "\n").strip("\n")
    whole = without_markers(write_prose(text, typed))
    if len(encode(whole)) <= _BODY_BYTES:
        return [whole]
    found, start = [], 0
    while start < len(text):
        limit = start + _SURE_TO_FIT
        stop = limit if limit >= len(text) else text.rfind("\n", start, limit) + 1 or limit
        found.append(without_markers(write_prose(text[start:stop].strip("\n"), typed)))
        start = stop
    return found


def _bodies(pieces: list[_Piece], entry: Entry) -> list[bytes]:
    starts = list(accumulate(part.messages for part in entry.parts[:-1]))
    bodies, heading, record = [bytearray()], "", 0
    for piece in pieces:
        text = encode(f"\n{piece.text}\n")
        if bodies[-1] and len(bodies[-1]) + len(text) > _BODY_BYTES:
            bodies.append(bytearray())
            heading = ""
        if piece.heading != heading:
            heading = piece.heading
            bodies[-1] += encode(f"\n## {heading}\n")
        if (reached := bisect_right(starts, piece.message)) > record:
            record = reached
            bodies[-1] += encode(f"\n{_record_link(f'Full record, part {record + 1}', entry.paths[record])}\n")
        bodies[-1] += text
    return list(map(bytes, bodies))


def _head(entry: Entry) -> str:
    title = entry.title[:_VALUE_LENGTH]
    facts = {"id": entry.id, "title": title, "project": entry.project, "source": entry.source, "day": entry.day}
    facts |= {"branch": entry.git_branch or ""}
    lists = {
        "tags": entry.tags,
        "commits": [commit.hash for commit in entry.commits],
        "pull_requests": [opened.url for opened in entry.pull_requests],
    }
    header: dict[str, str | list[str]] = {key: value[:_VALUE_LENGTH] for key, value in facts.items() if value}
    header |= {key: _that_fit(values) for key, values in lists.items() if values}
    record = _record_link("Full record, with commands and output", entry.paths[0])
    outcome = f"**Outcome:** {label(entry.outcome.text)}\n\n" if entry.outcome else ""
    return f"{front_matter.write(header)}\n# {label(title)}\n\n{outcome}{record}\n"


def _that_fit(values: list[str]) -> list[str]:
    """The first of a list that is too long for a head, and how many more the record has."""
    sizes = list(accumulate(len(ascii(value)) + 2 for value in values))
    fit = bisect_right(sizes, _LIST_BYTES)
    return values if fit == len(values) else [*values[:fit], f"and {len(values) - fit} more"]


def _later_head(entry: Entry, first_path: str, number: int) -> str:
    """It has no title or facts, so that it stays the same while they change."""
    start = link("Start of the conversation", first_path.rpartition("/")[2])
    return f"{front_matter.write({'id': entry.id, 'part': number})}\n# Part {number}\n\n{start}\n"


def _record_link(text: str, path: str) -> str:
    return link(text, f"../../{path}")
